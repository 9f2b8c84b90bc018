use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;

use crate::adapter::plugin;
use crate::config::Env;
use crate::connect::edits::OwnFile;
use crate::connect::{Entry, Launch, Site};

fn extension() -> OwnFile {
    static SOURCE: LazyLock<String> = LazyLock::new(|| {
        plugin::bundle(&[plugin::CARRIER, plugin::EXTENSION], include_str!("plugin.js"))
    });
    OwnFile { template: &SOURCE }
}

/// A named profile wins over `PI_CODING_AGENT_DIR`.
fn config_dir(env: &Env) -> Result<PathBuf> {
    let root = env.var("PI_CONFIG_DIR").unwrap_or_else(|| ".omp".to_owned());
    let root = root.trim_start_matches('/');
    let profile = env.var("OMP_PROFILE").or_else(|| env.var("PI_PROFILE"));
    match profile.filter(|profile| profile != "default") {
        Some(profile) => Ok(env.home()?.join(root).join("profiles").join(profile).join("agent")),
        None => env.folder("PI_CODING_AGENT_DIR", &format!("{root}/agent")),
    }
}

pub fn entries(site: &Site) -> Result<Vec<Entry>> {
    let folder =
        site.project.map_or_else(|| config_dir(site.env), |project| Ok(project.join(".omp")))?;
    // In `extensions/`, Oh-My-Pi skips what git ignores. But Pi, which may share the folder that
    // the variable names, stops at every start to complain of a `hooks/`.
    let may_be_shared =
        site.env.var_os("PI_CODING_AGENT_DIR").is_some_and(|shared| folder == shared);
    let file = if may_be_shared { "extensions/tenter-omp.js" } else { "hooks/pre/tenter.js" };
    Ok(vec![Entry::new(folder.join(file), extension())])
}

/// Oh-My-Pi finds a command such as `omp update` behind the flag too.
pub fn launch(site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
    plugin::launch_with_extension(site, &extension(), args, &[])
}
