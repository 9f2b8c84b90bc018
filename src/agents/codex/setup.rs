use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::agents::edits::{CommandHooks, Edit, Hook};
use crate::agents::{Entry, Launch, Site};
use crate::config::Env;
use crate::config_edit::json::Dialect;
use crate::config_edit::{Flaw, Leftovers, toml};
use crate::event::Takes;

pub const EVENTS: [&str; 11] = [
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostCompact",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "Interrupt",
];
/// Codex appends its message to these arguments.
const NOTIFY_ARGS: [&str; 3] = ["hook", "codex", "--message"];

pub fn config_dir(env: &Env) -> Result<PathBuf> {
    env.folder("CODEX_HOME", ".codex")
}

fn timeout(event: &str) -> u64 {
    if matches!(event, "SessionEnd" | "Interrupt") {
        super::HURRIED_SECONDS
    } else {
        Takes::PATIENCE.as_secs()
    }
}

fn hooks(site: &Site) -> Vec<Hook> {
    let command = site.shell_command(if site.project.is_some() { &["--via", "local"] } else { &[] });
    EVENTS
        .map(|event| Hook {
            event,
            matcher: None,
            handler: json!({"type": "command", "command": command, "timeout": timeout(event)}),
        })
        .into()
}

pub fn entries(site: &Site) -> Result<Vec<Entry>> {
    let hooks = CommandHooks { dialect: Dialect::Strict, hooks, approved_by_position: true };
    if let Some(project) = site.project {
        return Ok(vec![Entry::new(project.join(".codex/hooks.json"), hooks)]);
    }
    let folder = config_dir(site.env)?;
    Ok(vec![
        Entry::new(folder.join("hooks.json"), hooks),
        Entry::new(folder.join("config.toml"), Notify).optional(),
    ])
}

/// The one `notify` slot, taken only where it is free. It needs no review.
struct Notify;

impl Edit for Notify {
    fn add(&self, text: &str, site: &Site, _: &mut Leftovers) -> Result<String, Flaw> {
        let binary = site.binary.to_string_lossy();
        match (toml::list(text, "notify")?, self.binary(text, site)?) {
            (Some(_), ours) if ours.as_deref().is_none_or(|ours| ours == site.binary) => Ok(text.to_owned()),
            _ => toml::set_list(text, "notify", &[&[binary.as_ref()], &NOTIFY_ARGS[..]].concat()),
        }
    }

    fn remove(&self, text: &str, site: &Site, _: &Leftovers) -> Result<String, Flaw> {
        if self.binary(text, site)?.is_some() { toml::remove(text, "notify") } else { Ok(text.to_owned()) }
    }

    fn binary(&self, text: &str, _: &Site) -> Result<Option<PathBuf>, Flaw> {
        let words = toml::list(text, "notify")?.unwrap_or_default();
        Ok(words.split_first().filter(|(_, args)| *args == NOTIFY_ARGS).map(|(binary, _)| binary.into()))
    }
}

/// A later `-c` replaces an earlier one of the same key, so the user's own hooks are merged in.
#[expect(clippy::unnecessary_wraps, reason = "the signature is the table's")]
pub fn launch(site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
    let command = toml_edit::Value::from(site.shell_command(&["--via", "run"]));
    let (mut ours, mut theirs) = (Vec::new(), args.to_vec());
    for event in EVENTS {
        let group = format!(r#"{{hooks=[{{type="command",command={command},timeout={}}}]}}"#, timeout(event));
        let key = format!("hooks.{event}=");
        let is_given = |word: &&mut OsString| {
            word.to_str().is_some_and(|text| {
                ["", "-c", "--config="].iter().any(|flag| text.starts_with(&format!("{flag}{key}")))
            })
        };
        match theirs.iter_mut().rfind(is_given) {
            Some(given) => {
                let text = given.to_string_lossy().into_owned();
                let open =
                    text.trim_end().strip_suffix(']').unwrap_or(&text).trim_end().trim_end_matches(',');
                *given = format!("{open}{}{group}]", if open.ends_with('[') { "" } else { "," }).into();
            }
            None => ours.extend(["-c".into(), format!("{key}[{group}]").into()]),
        }
    }
    ours.extend(theirs);
    let bypassed = args.iter().any(|word| word == "--dangerously-bypass-hook-trust");
    let note = "Codex runs these hooks only once you have trusted them in its \"Hooks need review\" dialog";
    Ok(Some(Launch { args: ours, note: (!bypassed).then(|| note.to_owned()), ..Launch::default() }))
}
