//! Asks Codex itself whether Tenter's hooks have been reviewed. It skips unreviewed ones in
//! silence.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{DIALECT, setup};
use crate::connect::edits::read_json;
use crate::connect::formats::json::Syntax;
use crate::connect::formats::toml;
use crate::connect::{Launch, Site};
use crate::os::child;
use crate::problem::Problem;

const TIMEOUT: Duration = Duration::from_secs(20);
const REVIEW: &str =
    "start `codex` and trust them in its \"Hooks need review\" dialog, or under /hooks";
const SWITCHED_OFF: (&str, &str) =
    ("some of the hooks are switched off in Codex", "switch them on under /hooks");

/// What keeps all hooks from running, and else the text of `config.toml`.
fn check_config(site: &Site) -> Result<String, Problem> {
    let unknown = |error| Problem::of(&error, "");
    let folder = DIALECT.config_dir(site.env).map_err(unknown)?;
    let hooks_file = DIALECT.file(site.env, site.project).map_err(unknown)?;
    let content = read_json(&hooks_file, Syntax::Strict);
    let mut keys = content.as_object().into_iter().flat_map(|top| top.keys());
    if let Some(key) = keys.find(|key| !matches!(key.as_str(), "hooks" | "description")) {
        let cause = format!("Codex drops {} for its key {key:?}", site.env.pretty(&hooks_file));
        return Err(Problem::new(cause, "remove that key"));
    }
    let config = std::fs::read_to_string(folder.join("config.toml")).unwrap_or_default();
    if toml::flag(&config, &["features", "hooks"]) == Some(false) {
        let cause = "`hooks = false` is set under [features] in Codex's config.toml";
        return Err(Problem::new(cause, "remove it"));
    }
    Ok(config)
}

/// The first thing that keeps the hooks from running.
pub fn obstacle(site: &Site, cwd: &Path) -> Option<Problem> {
    let config = match check_config(site) {
        Ok(config) => config,
        Err(problem) => return Some(problem),
    };
    let unreviewed = "Codex runs no hook until you have reviewed it";
    // Starting Codex writes to its folder, which is not worth it while nothing was ever reviewed.
    if !config.contains("trusted_hash") {
        return Some(Problem::new(unreviewed, REVIEW));
    }
    let Some(listed) = list_hooks(site, cwd, &[]) else {
        return Some(Problem::new("Codex did not say whether the hooks are reviewed", REVIEW));
    };
    let is_ours = |hook: &&Value| {
        let command = hook["command"].as_str().unwrap_or_default();
        command.contains(" hook codex") && command.contains("--via local") == site.project.is_some()
    };
    let ours: Vec<&Value> = listed.iter().filter(is_ours).collect();
    let is_reviewed =
        |it: &&Value| matches!(it["trustStatus"].as_str(), Some("trusted" | "managed"));
    let (cause, hint) = if ours.is_empty() {
        ("Codex does not load the hooks in this folder", "start `codex` here and trust the folder")
    } else if !ours.iter().all(is_reviewed) {
        (unreviewed, REVIEW)
    } else if ours.iter().any(|hook| hook["enabled"] == false) {
        SWITCHED_OFF
    } else {
        return None;
    };
    Some(Problem::new(cause, hint))
}

/// Gives `launch` the approval that Codex's dialog would store, for Tenter's entries alone.
pub fn approve(site: &Site, cwd: &Path, launch: &mut Launch) -> Result<(), Problem> {
    check_config(site)?;
    let listed = list_hooks(site, cwd, &overrides(&launch.args)).ok_or_else(|| {
        Problem::new("Codex did not list its hooks", "check that `codex app-server` starts here")
    })?;
    let (attached, connected) = (setup::launch_command(site), site.connected_to().ok().flatten());
    // A project may have a hook that only looks like Tenter's.
    let is_ours = |hook: &&Value| match (hook["source"].as_str(), hook["command"].as_str()) {
        (Some("sessionFlags"), Some(command)) => command == attached,
        (Some("user"), Some(command)) => {
            connected.is_some() && site.binary_in(command) == connected
        }
        _ => false,
    };
    let ours: Vec<&Value> = listed.iter().filter(is_ours).collect();
    if !ours.iter().any(|hook| hook["eventName"] == "preToolUse") {
        let hint = "check whether its arguments or its config switch hooks off";
        return Err(Problem::new("Codex does not load Tenter's hooks", hint));
    }
    if ours.iter().any(|hook| hook["enabled"] == false) {
        return Err(Problem::new(SWITCHED_OFF.0, SWITCHED_OFF.1));
    }
    // A string of JSON is one of TOML too.
    let state = |it: &&Value| format!("{}={{trusted_hash={}}}", it["key"], it["currentHash"]);
    let states = format!("hooks.state={{{}}}", ours.iter().map(state).join(","));
    launch.args.splice(..0, ["-c".into(), states.into()]);
    launch.note = None;
    Ok(())
}

/// The arguments that change Codex's config.
fn overrides(args: &[OsString]) -> Vec<&OsString> {
    let (mut words, mut found) = (args.iter().take_while(|word| *word != "--"), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        if matches!(&*text, "-c" | "--config" | "--enable" | "--disable") {
            found.extend([word].into_iter().chain(words.next()));
        } else if ["-c", "--config=", "--enable=", "--disable="]
            .iter()
            .any(|it| text.starts_with(it))
        {
            found.push(word);
        }
    }
    found
}

fn list_hooks(site: &Site, cwd: &Path, overrides: &[&OsString]) -> Option<Vec<Value>> {
    let (requests_end, mut input) = io::pipe().ok()?;
    let client = json!({"name": "tenter", "version": env!("CARGO_PKG_VERSION")});
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [cwd.to_string_lossy()]}}),
    ];
    for request in requests {
        let _ = writeln!(input, "{request}");
    }
    let reply = |printed: &[u8]| {
        let lines = printed.split(|byte| *byte == b'\n');
        lines.flat_map(serde_json::from_slice::<Value>).find(|reply| reply["id"] == 2)
    };
    let mut command = Command::new(site.env.which(site.name)?);
    command.args(overrides).arg("app-server").stdin(requests_end);
    let printed = child::output_until(&mut command, TIMEOUT, |printed| reply(printed).is_some())?;
    let reply = reply(printed.stdout.as_bytes())?;
    let folders = reply["result"]["data"].as_array()?.iter();
    Some(folders.filter_map(|folder| folder["hooks"].as_array()).flatten().cloned().collect())
}
