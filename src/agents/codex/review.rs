//! Asks Codex itself whether Tenter's hooks have been reviewed. It skips unreviewed ones in silence.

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

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let (Ok(folder), Ok(hooks_file)) =
        (DIALECT.config_dir(site.env), DIALECT.file(site.env, site.project))
    else {
        return Vec::new();
    };
    let content = read_json(&hooks_file, Syntax::Strict);
    if let Some(key) = content
        .as_object()
        .and_then(|top| top.keys().find(|key| !matches!(key.as_str(), "hooks" | "description")))
    {
        return vec![Problem::new(
            format!("Codex drops {} for its key {key:?}", site.env.pretty(&hooks_file)),
            "remove that key",
        )];
    }
    let config = std::fs::read_to_string(folder.join("config.toml")).unwrap_or_default();
    if toml::parse(&config).is_ok_and(|config| {
        config.get("features").and_then(|table| table.get("hooks")?.as_bool()) == Some(false)
    }) {
        return vec![Problem::new(
            "`hooks = false` is set under [features] in Codex's config.toml",
            "remove it",
        )];
    }
    let unreviewed = || Problem::new("Codex runs no hook until you have reviewed it", REVIEW);
    // Starting Codex writes to its folder, which is not worth it while nothing was ever reviewed.
    if !config.contains("trusted_hash") {
        return vec![unreviewed()];
    }
    let Some(listed) = list_hooks(site, cwd) else {
        return vec![Problem::new("Codex did not say whether the hooks are reviewed", REVIEW)];
    };
    let folders = listed["data"].as_array().into_iter().flatten();
    let hooks = folders.filter_map(|folder| folder["hooks"].as_array()).flatten();
    let is_ours = |hook: &&Value| {
        let command = hook["command"].as_str().unwrap_or_default();
        command.contains(" hook codex") && command.contains("--via local") == site.project.is_some()
    };
    let ours: Vec<&Value> = hooks.filter(is_ours).collect();
    if ours.is_empty() {
        vec![Problem::new(
            "Codex does not load the hooks in this folder",
            "start `codex` here and trust the folder",
        )]
    } else if ours
        .iter()
        .any(|hook| !matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed")))
    {
        vec![unreviewed()]
    } else if ours.iter().any(|hook| hook["enabled"] == false) {
        vec![Problem::new(
            "some of the hooks are switched off in Codex",
            "switch them on under /hooks",
        )]
    } else {
        Vec::new()
    }
}

fn list_hooks(site: &Site, cwd: &Path) -> Option<Value> {
    let (requests_end, mut input) = io::pipe().ok()?;
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tenter", "version": env!("CARGO_PKG_VERSION")}}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [cwd.to_string_lossy()]}}),
    ];
    for request in requests {
        let _ = writeln!(input, "{request}");
    }
    let reply = |printed: &[u8]| {
        let lines = printed.split(|byte| *byte == b'\n');
        lines
            .filter_map(|line| serde_json::from_slice::<Value>(line).ok())
            .find(|reply| reply["id"] == 2)
    };
    let mut command = Command::new(site.env.which(site.name)?);
    let printed =
        child::output_until(command.arg("app-server").stdin(requests_end), TIMEOUT, |printed| {
            reply(printed).is_some()
        })?;
    reply(printed.stdout.as_bytes())?.get_mut("result").map(Value::take)
}
