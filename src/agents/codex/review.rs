//! Asks Codex itself whether Tenter's hooks have been reviewed. It skips unreviewed ones in
//! silence.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::DIALECT;
use crate::connect::Site;
use crate::connect::edits::read_json;
use crate::connect::formats::json::Syntax;
use crate::connect::formats::toml;
use crate::os::child;
use crate::problem::Problem;

const TIMEOUT: Duration = Duration::from_secs(20);
const REVIEW: &str =
    "start `codex` and trust them in its \"Hooks need review\" dialog, or under /hooks";

/// The first thing that keeps the hooks from running.
pub fn obstacle(site: &Site, cwd: &Path) -> Option<Problem> {
    let folder = DIALECT.config_dir(site.env).ok()?;
    let hooks_file = DIALECT.file(site.env, site.project).ok()?;
    let content = read_json(&hooks_file, Syntax::Strict);
    let mut keys = content.as_object().into_iter().flat_map(|top| top.keys());
    if let Some(key) = keys.find(|key| !matches!(key.as_str(), "hooks" | "description")) {
        let cause = format!("Codex drops {} for its key {key:?}", site.env.pretty(&hooks_file));
        return Some(Problem::new(cause, "remove that key"));
    }
    let config = std::fs::read_to_string(folder.join("config.toml")).unwrap_or_default();
    if toml::flag(&config, &["features", "hooks"]) == Some(false) {
        let cause = "`hooks = false` is set under [features] in Codex's config.toml";
        return Some(Problem::new(cause, "remove it"));
    }
    let unreviewed = "Codex runs no hook until you have reviewed it";
    // Starting Codex writes to its folder, which is not worth it while nothing was ever reviewed.
    if !config.contains("trusted_hash") {
        return Some(Problem::new(unreviewed, REVIEW));
    }
    let Some(listed) = list_hooks(site, cwd) else {
        return Some(Problem::new("Codex did not say whether the hooks are reviewed", REVIEW));
    };
    let folders = listed["data"].as_array().into_iter().flatten();
    let hooks = folders.filter_map(|folder| folder["hooks"].as_array()).flatten();
    let is_ours = |hook: &&Value| {
        let command = hook["command"].as_str().unwrap_or_default();
        command.contains(" hook codex") && command.contains("--via local") == site.project.is_some()
    };
    let ours: Vec<&Value> = hooks.filter(is_ours).collect();
    let is_reviewed =
        |it: &&Value| matches!(it["trustStatus"].as_str(), Some("trusted" | "managed"));
    let (cause, hint) = if ours.is_empty() {
        ("Codex does not load the hooks in this folder", "start `codex` here and trust the folder")
    } else if !ours.iter().all(is_reviewed) {
        (unreviewed, REVIEW)
    } else if ours.iter().any(|hook| hook["enabled"] == false) {
        ("some of the hooks are switched off in Codex", "switch them on under /hooks")
    } else {
        return None;
    };
    Some(Problem::new(cause, hint))
}

fn list_hooks(site: &Site, cwd: &Path) -> Option<Value> {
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
    command.arg("app-server").stdin(requests_end);
    let printed = child::output_until(&mut command, TIMEOUT, |printed| reply(printed).is_some())?;
    reply(printed.stdout.as_bytes())?.get_mut("result").map(Value::take)
}
