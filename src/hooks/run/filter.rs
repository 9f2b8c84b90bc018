//! Whether a script's options let it see an event, and in what form.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::command_line::CommandLine;
use super::{Payload, Runner};
use crate::config::Repository;
use crate::event::{Event, RunResult, ToolKind};
use crate::facts::filter::{self, Cover, Matched, Pattern, Place};
use crate::facts::secrets;
use crate::hooks::claude::Input;
use crate::hooks::tree::options::Format;
use crate::hooks::tree::script::Script;

/// The runs that a script gets for one event.
pub struct Inputs {
    /// One for each run: its stdin, where that is not the payload.
    pub each: Vec<Option<Input>>,
    /// How many runs it takes to see the whole call, such as each file of a patch.
    pub parts: usize,
    /// What its approval counts for: nothing where it starts on a guess.
    pub cover: Cover,
    /// What its filters matched.
    pub variables: Vec<(String, String)>,
}

fn with_place<T>(
    runner: &Runner,
    script: &Script,
    payload: &Payload,
    act: impl FnOnce(&Place) -> T,
) -> T {
    // As paths are, where it is not UTF-8.
    let workdir = PathBuf::from(script.workdir.to_string_lossy().as_ref());
    act(&Place {
        workdir: &workdir,
        cwd: payload.cwd,
        places: &runner.places,
        record: &*runner.record,
        secret_files: payload.secrets.files(),
    })
}

/// Fails with why the script does not run.
pub fn inputs(runner: &Runner, script: &Script, payload: &Payload) -> Result<Inputs, RunResult> {
    with_place(runner, script, payload, |place| {
        let (mut inputs, filters) = (by_match(script, payload, place)?, &script.options().filters);
        if filters.is_empty() {
            return Ok(inputs);
        }
        let of_the_call = || filters.find(&runner.describe(payload.tool()?, payload.cwd), place);
        let matched =
            filters.has_secret.then(|| secrets_in(runner, payload)).flatten().or_else(of_the_call);
        let mut matched = matched.ok_or_else(|| RunResult::FilteredOut("its filters".into()))?;
        if matched.values.iter().any(|value| value.len() > CommandLine::ALL[0].max_bytes()) {
            matched = Matched {
                unsure: Some("the list of matches is too long to pass to the script".into()),
                ..Matched::default()
            };
        }
        if inputs.cover == Cover::All {
            inputs.cover = matched.cover;
        }
        inputs.variables =
            filter::VARIABLES.map(str::to_owned).into_iter().zip(matched.values).collect();
        inputs.variables.extend(matched.unsure.map(|why| ("TENTER_UNSURE".to_owned(), why)));
        Ok(inputs)
    })
}

/// For a gate with `only-reads`, where a line only reads in part: what it could approve of that.
pub fn inputs_for_a_part(runner: &Runner, script: &Script, payload: &Payload) -> Option<Inputs> {
    let (tool, filters) = (payload.tool()?, &script.options().filters);
    let cover = with_place(runner, script, payload, |place| {
        let is_let_in = by_match(script, payload, place).is_ok_and(|it| it.cover == Cover::All);
        is_let_in.then(|| filters.cover_by_reading(tool, place))
    })?;
    let variables = vec![(filter::VARIABLES[0].to_owned(), tool.summary())];
    matches!(cover, Cover::Commands(_)).then(|| Inputs {
        each: vec![None],
        parts: 1,
        cover,
        variables,
    })
}

/// The names of the secrets in a prompt or an output. A file that cannot be read may hold more.
fn secrets_in(runner: &Runner, payload: &Payload) -> Option<Matched> {
    let text: &str = match payload.event {
        Event::UserMessage { prompt } => prompt,
        Event::ToolResult { output, .. } => output,
        _ => return None,
    };
    // The call may have made a secret file, at any depth.
    let (env, mut secrets) = (runner.env, Cow::Borrowed(&**payload.secrets));
    if payload.tool().is_some() && !text.is_empty() {
        let state = env.state_dir().ok().map(|state| (state, !payload.is_rehearsal));
        let start = Some(payload.start).filter(|start| !start.starts_with(&runner.project));
        let start = start.map_or(runner.project.clone(), |it| Repository::project_of(env, it));
        let found = secrets::search(&[&start, &runner.project], env.home().ok(), state).files;
        if !found.iter().all(|file| secrets.files().contains(file)) {
            secrets = Cow::Owned(secrets.into_owned().with_files(found));
        }
    }
    let (names, mut matched) = (secrets.names_in(text), Matched::default());
    matched.unsure = secrets.unread().first().filter(|_| names.is_empty()).cloned();
    matched.values[0] = names.join("\n");
    (!names.is_empty() || matched.unsure.is_some()).then_some(matched)
}

fn by_match(script: &Script, payload: &Payload, place: &Place) -> Result<Inputs, RunResult> {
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
                .any(|path| fits_path(path) || fits_path(&place.places.real.of(path)))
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
    let mut each = match (options.format, payload.event) {
        (Format::Claude(named), _) => payload.claude_inputs(named).into_iter().map(Some).collect(),
        // Claude Code asks its hooks about a question too. An approval would skip it unanswered.
        (_, Event::PermissionRequest { tool }) if tool.kind == ToolKind::Ask => {
            return Err(RunResult::Skipped("a question needs no approval".into()));
        }
        _ => vec![None],
    };
    let parts = each.len();
    if parts == 0 {
        return Err(RunResult::Skipped("Claude Code would not run it for this".into()));
    }
    each.retain(|input| input.as_ref().is_none_or(|input| input.fits(&options.matchers)));
    if each.is_empty() {
        return Err(RunResult::FilteredOut("its `matcher`".into()));
    }
    let fits = |input: &Option<Input>| {
        let names = [name, input.as_ref().and_then(Input::subject)];
        match input.as_ref().and_then(Input::path) {
            Some(path) => matches(&names, &[path]),
            None => matches(&names, &paths),
        }
    };
    let is_a_guess = !each.iter().any(fits);
    if is_a_guess && !may_hide_a_match(&options.patterns, payload, place) {
        return Err(RunResult::FilteredOut("its `match`".into()));
    }
    if !is_a_guess && each.len() > 1 {
        each.retain(fits);
    }
    let cover = if is_a_guess { Cover::Nothing } else { Cover::All };
    Ok(Inputs { each, parts, cover, variables: Vec::new() })
}

fn may_hide_a_match(patterns: &[Pattern], payload: &Payload, place: &Place) -> bool {
    let Some(tool) = payload.tool().filter(|tool| tool.unsure.is_some()) else {
        return matches!(payload.event, Event::AgentComplete { unsure: Some(_), .. });
    };
    let text = filter::text_of(tool, place);
    tool.has_unseen_paths || patterns.iter().any(|pattern| pattern.may_hide_in(&text))
}
