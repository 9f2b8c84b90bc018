//! Whether a script's options let it see an event, and in what form.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Payload, claude_script, facts, matching};
use crate::config::Env;
use crate::event::{Event, Run, RunResult, Tool, ToolKind};
use crate::hooks::claude::Input;
use crate::hooks::tree::options::Format;
use crate::hooks::tree::pattern::{Pattern, Place};
use crate::hooks::tree::script::Script;
use crate::os::real_paths::RealPaths;

const NO_MATCH: &str = "nothing fits its `match`";

impl Run {
    /// Whether the script was left out only because the event is none of its business.
    pub fn is_filtered_out(&self) -> bool {
        matches!(&self.result, RunResult::Skipped(why) if why.starts_with("nothing fits"))
    }
}

/// The runs that a script gets for one event.
pub struct Inputs {
    /// One for each run: its stdin, where that is not the payload.
    pub each: Vec<Option<Input>>,
    /// How many runs it takes to see the whole call, such as each file of a patch.
    pub parts: usize,
    /// False where it starts on a guess, or its filters match only a part of the call.
    pub may_approve: bool,
    /// What its filters matched.
    pub variables: Vec<(String, String)>,
}

/// Fails with the reason why the script is skipped.
pub fn inputs(env: &Env, script: &Script, payload: &Payload) -> Result<Inputs, &'static str> {
    // As paths are, where it is not UTF-8.
    let workdir = PathBuf::from(script.workdir.to_string_lossy().as_ref());
    let place = Place { workdir: &workdir, home: env.home().ok(), real: RealPaths::default() };
    let (mut inputs, filters) = (by_match(script, payload, &place)?, &script.options().filters);
    if !filters.is_empty() {
        let tool = payload.tool().ok_or("it has filters, and the event has no tool")?;
        let described = tool.facts.is_none().then(|| facts::describe(env, tool, payload.cwd));
        let text = || text_of(tool, payload.cwd, &workdir);
        let matched =
            matching::find(env, filters, described.as_ref().unwrap_or(tool), &place, &text)
                .ok_or("nothing fits its filters")?;
        inputs.may_approve &= matched.covers_the_call;
        inputs.variables =
            matching::VARIABLES.map(str::to_owned).into_iter().zip(matched.values).collect();
    }
    Ok(inputs)
}

fn by_match(script: &Script, payload: &Payload, place: &Place) -> Result<Inputs, &'static str> {
    let options = script.options();
    let matches = |names: &[Option<&str>], paths: &[&str]| {
        let fits_path =
            |path: &Path| options.patterns.iter().any(|pattern| pattern.matches_path(path, place));
        options.patterns.is_empty()
            || names
                .iter()
                .flatten()
                .any(|name| options.patterns.iter().any(|each| each.matches_name(name)))
            || paths
                .iter()
                .map(Path::new)
                .any(|path| fits_path(path) || fits_path(&place.real.of(path)))
    };
    let name = payload.tool().map(|tool| tool.name.as_str());
    let paths: Vec<&str> = match (payload.event, payload.tool()) {
        (Event::AgentComplete { paths, .. }, _) => paths.iter().map(String::as_str).collect(),
        (_, tool) => tool
            .iter()
            .flat_map(|tool| tool.paths.iter().chain(&tool.cut_paths))
            .map(String::as_str)
            .collect(),
    };
    let Format::Claude(named) = options.format else {
        // Claude Code asks its hooks about a question too. An approval would skip it unanswered.
        if matches!(payload.event, Event::PermissionRequest { tool } if tool.kind == ToolKind::Ask)
        {
            return Err("a question needs no approval");
        }
        let is_a_guess = !matches(&[name], &paths);
        if is_a_guess && !may_hide_a_match(&options.patterns, payload, &script.workdir) {
            return Err(NO_MATCH);
        }
        return Ok(Inputs {
            each: vec![None],
            parts: 1,
            may_approve: !is_a_guess,
            variables: Vec::new(),
        });
    };

    let mut inputs = claude_script::inputs(named, payload);
    let parts = inputs.len();
    if parts == 0 {
        return Err("Claude Code would not run it for this");
    }
    inputs.retain(|input| input.fits(&options.matchers));
    if inputs.is_empty() {
        return Err("nothing fits its `matcher`");
    }
    let fits = |input: &Input| match input.path() {
        Some(path) => matches(&[name, input.subject()], &[path]),
        None => matches(&[name, input.subject()], &paths),
    };
    let is_a_guess = !inputs.iter().any(fits);
    if is_a_guess && !may_hide_a_match(&options.patterns, payload, &script.workdir) {
        return Err(NO_MATCH);
    }
    inputs.retain(|input| is_a_guess || fits(input));
    Ok(Inputs {
        each: inputs.into_iter().map(Some).collect(),
        parts,
        may_approve: !is_a_guess,
        variables: Vec::new(),
    })
}

fn may_hide_a_match(patterns: &[Pattern], payload: &Payload, workdir: &Path) -> bool {
    let Some(tool) = payload.tool().filter(|tool| tool.unsure.is_some()) else {
        return matches!(payload.event, Event::AgentComplete { unsure: Some(_), .. });
    };
    let text = text_of(tool, payload.cwd, workdir);
    tool.has_unseen_paths || patterns.iter().any(|pattern| pattern.may_hide_in(&text))
}

/// All that a call spells out, with the folder that it runs in.
fn text_of(tool: &Tool, cwd: &Path, workdir: &Path) -> String {
    let folder = tool.workdir.as_ref().map_or(cwd, Path::new);
    let folder = folder.strip_prefix(workdir).unwrap_or(folder).to_string_lossy();
    let input = tool.raw_input().filter(|_| tool.command.is_none() || tool.unknown.is_some());
    let parts = [
        Some(folder.as_ref()),
        tool.command.as_deref(),
        input.map(serde_json::value::RawValue::get),
    ];
    // Quotes may stand anywhere in a word.
    parts.into_iter().flatten().join("\n").replace(['"', '\'', '\\'], "")
}
