use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::agents::edits::{CommandHooks, Hook, read_json};
use crate::agents::{Entry, Launch, Site, Version};
use crate::config::{Env, Repository};
use crate::config_edit::Leftovers;
use crate::config_edit::json::{self, Dialect};
use crate::event::Takes;
use crate::problem::Problem;

/// Each event with a version taken to have it. An event that Claude does not know opens a dialog
/// at every start. `WorktreeCreate` must never be here: a hook on it replaces the creation.
const EVENTS: [(&str, Version); 16] = [
    ("SessionStart", Version(1, 0, 62)),
    ("SessionEnd", Version(1, 0, 85)),
    ("UserPromptSubmit", Version(1, 0, 54)),
    ("PreToolUse", Version(1, 0, 38)),
    ("PreSkillShellCommand", Version(2, 1, 358)),
    ("PermissionRequest", Version(2, 0, 45)),
    ("PostToolUse", Version(1, 0, 38)),
    ("PostToolUseFailure", Version(2, 1, 78)),
    ("Elicitation", Version(2, 1, 76)),
    ("ElicitationResult", Version(2, 1, 76)),
    ("PreCompact", Version(1, 0, 48)),
    ("SubagentStart", Version(2, 0, 43)),
    ("SubagentStop", Version(1, 0, 41)),
    ("Stop", Version(1, 0, 38)),
    ("StopFailure", Version(2, 1, 78)),
    ("Interrupt", Version(2, 1, 358)),
];
/// Assumed of a Claude that is installed but does not tell its version.
const OLDEST: Version = Version(2, 0, 0);

pub fn config_dir(env: &Env) -> Result<PathBuf> {
    env.folder("CLAUDE_CONFIG_DIR", ".claude")
}

fn hooks(site: &Site) -> Vec<Hook> {
    let unknown = if site.agent.is_installed(site.env) { OLDEST } else { site.agent.tested };
    let version = site.version().unwrap_or(unknown);
    // The same command in several settings files runs once, so every entry has the same one.
    let handler =
        json!({"type": "command", "command": site.shell_command(&[]), "timeout": Takes::PATIENCE.as_secs()});
    EVENTS
        .iter()
        .filter(|(_, since)| version >= *since)
        .map(|(event, _)| Hook { event, matcher: None, handler: handler.clone() })
        .collect()
}

pub fn entries(site: &Site) -> Result<Vec<Entry>> {
    let path = match site.project {
        Some(project) => project.join(".claude/settings.local.json"),
        None => config_dir(site.env)?.join("settings.json"),
    };
    Ok(vec![Entry::new(path, CommandHooks { dialect: Dialect::Strict, hooks, approved_by_position: false })])
}

/// Only the last `--settings` counts, so the user's own is merged into Tenter's.
pub fn launch(site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
    let (mut others, mut given, mut words) = (Vec::new(), None, args.iter());
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("--") => others.extend(std::iter::once(word).chain(words.by_ref()).cloned()),
            Some("--settings") if words.len() > 0 => given = words.next().cloned(),
            Some(text) if text.starts_with("--settings=") => given = Some(text["--settings=".len()..].into()),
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
    for hook in hooks(site) {
        text = json::append(
            &text,
            Dialect::Strict,
            &["hooks", hook.event],
            &hook.group(),
            &mut Leftovers::new(),
        )
        .map_err(|flaw| Problem::new(format!("--settings does not parse: {flaw}"), "mend that line"))?;
    }
    // A file, since settings may hold secrets and a command line is public.
    let args = ["--settings".into(), site.launch_file("settings.json", &text)?.into()]
        .into_iter()
        .chain(others)
        .collect();
    Ok(Some(Launch { args, ..Launch::default() }))
}

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let managed = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"]
        .map(|dir| Path::new(dir).join("managed-settings.json"));
    let local = [cwd, &Repository::root_of(cwd)].map(|dir| dir.join(".claude/settings.local.json"));
    let shared = [cwd.join(".claude/settings.json")]
        .into_iter()
        .chain(config_dir(site.env).map(|dir| dir.join("settings.json")));
    // From the strongest file to the weakest: the first that sets a switch decides.
    let settings: Vec<(PathBuf, Value)> = managed
        .into_iter()
        .chain(local)
        .chain(shared)
        .map(|path| (path.clone(), read_json(&path, Dialect::Strict)))
        .collect();
    ["disableAllHooks", "allowManagedHooksOnly"]
        .into_iter()
        .filter_map(|switch| {
            let (path, _) = settings
                .iter()
                .find(|(_, values)| values[switch].is_boolean())
                .filter(|(_, values)| values[switch] == true)?;
            Some(Problem::new(format!("`{switch}` is set in {}", site.env.pretty(path)), "remove it"))
        })
        .collect()
}
