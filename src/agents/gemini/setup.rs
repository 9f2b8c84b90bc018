use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::agents::edits::{CommandHooks, Hook, read_json};
use crate::agents::{Entry, Site};
use crate::config::Env;
use crate::config_edit::json::Dialect;
use crate::event::Takes;
use crate::files;
use crate::problem::Problem;

pub const EVENTS: [&str; 9] = [
    "SessionStart",
    "SessionEnd",
    "BeforeAgent",
    "AfterAgent",
    "AfterModel",
    "BeforeTool",
    "AfterTool",
    "PreCompress",
    "Notification",
];
const NAME: &str = "tenter";

fn config_dir(env: &Env) -> Result<PathBuf> {
    Ok(env.folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

fn hooks(site: &Site) -> Vec<Hook> {
    // Gemini replaces `$NAME` even inside single quotes; an empty pair of them hides the name.
    let command = site.shell_command(&[]).replace('$', "$''");
    let handler = json!({"type": "command", "name": NAME, "command": command, "timeout": Takes::PATIENCE.as_secs() * 1000});
    // An automatic `PreCompress` comes before every model call, with nothing compressed.
    let matcher = |event| (event == "PreCompress").then_some("manual");
    EVENTS.map(|event| Hook { event, matcher: matcher(event), handler: handler.clone() }).into()
}

pub fn entries(site: &Site) -> Result<Vec<Entry>> {
    let folder = site.project.map_or_else(|| config_dir(site.env), |project| Ok(project.join(".gemini")))?;
    Ok(vec![Entry::new(
        folder.join("settings.json"),
        CommandHooks { dialect: Dialect::WithComments, hooks, approved_by_position: false },
    )])
}

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let Ok(folder) = config_dir(site.env) else { return Vec::new() };
    let mut problems = Vec::new();
    let user_settings = folder.join("settings.json");
    for path in [&user_settings, &cwd.join(".gemini/settings.json")] {
        let switches = &read_json(path, Dialect::WithComments)["hooksConfig"];
        if switches["enabled"] == false
            || switches["disabled"].as_array().is_some_and(|names| names.contains(&json!(NAME)))
        {
            problems.push(Problem::new(
                format!("`hooksConfig` in {} switches them off", site.env.pretty(path)),
                "remove that setting",
            ));
        }
    }
    problems.dedup();
    let asks_for_trust =
        read_json(&user_settings, Dialect::WithComments)["security"]["folderTrust"]["enabled"] != false;
    if asks_for_trust && !is_trusted(site.env, &folder, cwd) {
        problems.push(Problem::new(
            format!(
                "Gemini does not trust {}, and runs no hook in an untrusted folder",
                site.env.pretty(cwd)
            ),
            "start `gemini` there and trust the folder, or use its /permissions",
        ));
    }
    problems
}

/// The longest rule that covers the folder decides.
fn is_trusted(env: &Env, config: &Path, cwd: &Path) -> bool {
    if env.var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() == Some("true") {
        return true;
    }
    let list = env
        .var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .map_or_else(|| config.join("trustedFolders.json"), PathBuf::from);
    let rules = read_json(&list, Dialect::WithComments);
    let covering = rules.as_object().into_iter().flatten().filter(|(path, level)| {
        let path = files::resolve(Path::new(path));
        cwd.starts_with(path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(&path))
    });
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
