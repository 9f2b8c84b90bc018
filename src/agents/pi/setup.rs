use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;

use crate::adapter::plugin;
use crate::config::Env;
use crate::connect::edits::{OwnFile, read_json};
use crate::connect::formats::json::Syntax;
use crate::connect::{Entry, Launch, Site};
use crate::problem::Problem;

/// Pi knows these only as its first argument, and they start no session.
const COMMANDS: [&str; 8] =
    ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

fn extension() -> OwnFile {
    static SOURCE: LazyLock<String> = LazyLock::new(|| {
        plugin::bundle(&[plugin::CARRIER, plugin::EXTENSION], include_str!("plugin.js"))
    });
    OwnFile { template: &SOURCE }
}

fn config_dir(env: &Env) -> Result<PathBuf> {
    env.folder("PI_CODING_AGENT_DIR", ".pi/agent")
}

pub fn entries(site: &Site) -> Result<Vec<Entry>> {
    let folder =
        site.project.map_or_else(|| config_dir(site.env), |project| Ok(project.join(".pi")))?;
    // Oh-My-Pi may share this folder, so the name tells the two apart.
    Ok(vec![Entry::new(folder.join("extensions/tenter-pi.js"), extension())])
}

pub fn launch(site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
    plugin::launch_with_extension(site, &extension(), args, &COMMANDS)
}

/// A project's extensions load only in a trusted folder. The nearest decision counts.
pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let (Some(_), Ok(folder)) = (site.project, config_dir(site.env)) else { return Vec::new() };
    let decisions = read_json(&folder.join("trust.json"), Syntax::Strict);
    let decided = cwd.ancestors().find_map(|folder| decisions[folder.to_str()?].as_bool());
    let settings = read_json(&folder.join("settings.json"), Syntax::Strict);
    if decided.unwrap_or(settings["defaultProjectTrust"] == "always") {
        return Vec::new();
    }
    let cwd = site.env.pretty(cwd);
    let cause =
        format!("Pi does not trust {cwd}, and loads no extension from an untrusted project");
    vec![Problem::new(cause, "start `pi` there and trust the folder")]
}
