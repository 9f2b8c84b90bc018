//! Whether a script's options let it see an event, and in what form.

use std::path::Path;

use super::options::{Format, Options};
use super::{Occasion, Script, claude_script};
use crate::claude_format::Input;
use crate::config::Env;
use crate::event::{Event, ToolKind};
use crate::files;

/// The runs that a script gets for one event.
pub struct Fit {
    /// One for each run: its stdin, where that is not the payload.
    pub inputs: Vec<Option<Input>>,
    /// How many runs it takes to see the whole call, such as each file of a patch.
    pub parts: usize,
}

/// Fails with the reason why the script is skipped.
pub fn fit(env: &Env, script: &Script, options: &Options, occasion: &Occasion) -> Result<Fit, &'static str> {
    const NO_MATCH: &str = "nothing fits its `match`";
    let matches = |names: &[Option<&str>], paths: &[&str]| {
        let fits_path = |path: &Path| {
            options
                .patterns
                .iter()
                .any(|pattern| pattern.matches_path(path, &script.workdir, env.home().ok()))
        };
        options.patterns.is_empty()
            || names.iter().flatten().any(|name| options.patterns.iter().any(|each| each.matches_name(name)))
            || paths.iter().map(Path::new).any(|path| fits_path(path) || fits_path(&files::resolve(path)))
    };
    let name = occasion.tool().map(|tool| tool.name.as_str());
    let paths: Vec<&str> = match (occasion.event, occasion.tool()) {
        (Event::AgentComplete { paths, .. }, _) => paths.iter().map(String::as_str).collect(),
        (_, tool) => tool.iter().flat_map(|tool| &tool.paths).map(String::as_str).collect(),
    };
    let Format::Claude(named) = options.format else {
        // Claude Code asks its hooks about a question too. An approval would skip it unanswered.
        if matches!(occasion.event, Event::PermissionRequest { tool } if tool.kind == ToolKind::Ask) {
            return Err("a question needs no approval");
        }
        return if matches(&[name], &paths) {
            Ok(Fit { inputs: vec![None], parts: 1 })
        } else {
            Err(NO_MATCH)
        };
    };

    let mut inputs = claude_script::inputs(named, occasion);
    let parts = inputs.len();
    if parts == 0 {
        return Err("Claude Code would not run it for this");
    }
    inputs.retain(|input| input.fits(&options.matchers));
    if inputs.is_empty() {
        return Err("nothing fits its `matcher`");
    }
    inputs.retain(|input| match input.path() {
        Some(path) => matches(&[name, input.subject()], &[path]),
        None => matches(&[name, input.subject()], &paths),
    });
    if inputs.is_empty() {
        Err(NO_MATCH)
    } else {
        Ok(Fit { inputs: inputs.into_iter().map(Some).collect(), parts })
    }
}
