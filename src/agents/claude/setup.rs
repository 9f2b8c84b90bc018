use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::DIALECT;
use crate::config::{Env, Repository};
use crate::connect::edits::read_json;
use crate::connect::formats::Leftovers;
use crate::connect::formats::json::{self, Syntax};
use crate::connect::{Launch, Site};
use crate::problem::Problem;

/// Only the last `--settings` counts, so the user's own is merged into Tenter's.
pub fn launch(site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
    let (mut others, mut given, mut words) = (Vec::new(), None, args.iter());
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("--") => others.extend(std::iter::once(word).chain(words.by_ref()).cloned()),
            Some("--settings") if words.len() > 0 => given = words.next().cloned(),
            Some(text) if text.starts_with("--settings=") => {
                given = Some(text["--settings=".len()..].into());
            }
            _ => others.push(word.clone()),
        }
    }
    let mut text = match &given {
        Some(inline) if inline.to_string_lossy().trim_start().starts_with('{') => {
            inline.to_string_lossy().into_owned()
        }
        Some(path) => std::fs::read_to_string(path)
            .with_context(|| format!("cannot read --settings {}", path.display()))?,
        None => String::new(),
    };
    let flawed =
        |flaw| Problem::new(format!("--settings does not parse: {flaw}"), "correct that line");
    for hook in DIALECT.hooks(site) {
        let path = ["hooks", hook.event];
        text = json::append(&text, Syntax::Strict, &path, &hook.group(), &mut Leftovers::new())
            .map_err(flawed)?;
    }
    // A file, since settings may contain secrets and a command line is public.
    let file = site.launch_file("settings.json", &text)?;
    let args = [vec!["--settings".into(), file.into()], others].concat();
    Ok(Some(Launch { args, ..Launch::default() }))
}

/// From the strongest file to the weakest.
fn settings(env: &Env, cwd: &Path) -> Vec<(Value, PathBuf)> {
    let managed = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"]
        .map(|dir| Path::new(dir).join("managed-settings.json"));
    let local = [cwd, &Repository::root_of(cwd)].map(|dir| dir.join(".claude/settings.local.json"));
    let shared = [cwd.join(".claude/settings.json")].into_iter().chain(DIALECT.file(env, None));
    let files = managed.into_iter().chain(local).chain(shared);
    files.map(|path| (read_json(&path, Syntax::Strict), path)).collect()
}

pub fn has_result_hooks(env: &Env, project: &Path) -> bool {
    let all = settings(env, project);
    let groups =
        all.iter().filter_map(|(values, _)| values["hooks"]["PostToolUse"].as_array()).flatten();
    let mut hooks = groups.filter_map(|group| group["hooks"].as_array()).flatten();
    hooks.any(|hook| hook["command"].as_str().is_some_and(|line| !line.contains(" hook claude")))
}

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let settings = settings(site.env, cwd);
    // The first file that sets a switch decides.
    let is_set = |switch: &str| {
        let (values, path) = settings.iter().find(|(values, _)| values[switch].is_boolean())?;
        let cause = format!("`{switch}` is set in {}", site.env.pretty(path));
        (values[switch] == true).then(|| Problem::new(cause, "remove it"))
    };
    ["disableAllHooks", "allowManagedHooksOnly"].into_iter().filter_map(is_set).collect()
}
