//! Asks Codex itself whether Tenter's hooks have been reviewed. It skips unreviewed ones in silence.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::setup::config_dir;
use crate::agents::Site;
use crate::agents::edits::read_json;
use crate::config_edit::json::Dialect;
use crate::config_edit::toml;
use crate::problem::Problem;

const PATIENCE: Duration = Duration::from_secs(20);
const REVIEW: &str = "start `codex` and trust them in its \"Hooks need review\" dialog, or under /hooks";

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let Ok(folder) = config_dir(site.env) else { return Vec::new() };
    let hooks_file =
        site.project.map_or_else(|| folder.clone(), |project| project.join(".codex")).join("hooks.json");
    let content = read_json(&hooks_file, Dialect::Strict);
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
    let hooks = listed["data"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|folder| folder["hooks"].as_array())
        .flatten();
    let is_ours = |hook: &&Value| {
        let is_local = hook["command"]
            .as_str()
            .filter(|command| command.contains(" hook codex"))
            .map(|command| command.contains("--via local"));
        is_local == Some(site.project.is_some())
    };
    let ours: Vec<&Value> = hooks.filter(is_ours).collect();
    if ours.is_empty() {
        vec![Problem::new(
            "Codex does not load the hooks in this folder",
            "start `codex` here and trust the folder",
        )]
    } else if ours.iter().any(|hook| !matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"))) {
        vec![unreviewed()]
    } else if ours.iter().any(|hook| hook["enabled"] == false) {
        vec![Problem::new("some of the hooks are switched off in Codex", "switch them on under /hooks")]
    } else {
        Vec::new()
    }
}

fn list_hooks(site: &Site, cwd: &Path) -> Option<Value> {
    let mut command = Command::new(site.env.which(site.agent.name)?);
    command
        .arg("app-server")
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut server = command.process_group(0).spawn().ok()?;
    let (mut input, output) = (server.stdin.take()?, server.stdout.take()?);
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tenter", "version": env!("CARGO_PKG_VERSION")}}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [cwd.to_string_lossy()]}}),
    ];
    for request in requests {
        let _ = writeln!(input, "{request}");
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut replies = BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        sender.send(replies.find(|reply| reply["id"] == 2))
    });
    let reply = receiver.recv_timeout(PATIENCE).ok().flatten();
    let _ = kill_process_group(Pid::from_child(&server), Signal::KILL);
    let _ = server.wait();
    reply?.get_mut("result").map(Value::take)
}
