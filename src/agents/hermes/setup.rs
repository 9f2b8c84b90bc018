use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::Env;
use crate::connect::edits::{Edit, OwnFile, read_text};
use crate::connect::formats::{Edited, Flaw, Leftovers, yaml};
use crate::connect::{Entry, Site};
use crate::problem::Problem;
use crate::text;

const PLUGIN: OwnFile = OwnFile { template: include_str!("plugin.py") };
const MANIFEST: OwnFile = OwnFile { template: include_str!("plugin.yaml") };
const ENABLED: [&str; 2] = ["plugins", "enabled"];
const PROJECT_SWITCH: &str = "HERMES_ENABLE_PROJECT_PLUGINS";

/// `hermes profile use NAME` moves the folder too.
fn config_dir(env: &Env) -> Result<PathBuf> {
    let root = if cfg!(windows) && env.var_os("HERMES_HOME").is_none() {
        env.folder("LOCALAPPDATA", "AppData/Local")?.join("hermes")
    } else {
        env.folder("HERMES_HOME", ".hermes")?
    };
    Ok(match read_text(&root.join("active_profile")).trim() {
        "" | "default" => root,
        profile => root.join("profiles").join(profile),
    })
}

/// A project's plugin is switched on in the user's config too, so each has a name of its own.
fn plugin_name(site: &Site) -> String {
    let suffix = site.project.map(|project| format!("-{}", text::digest_of_path(project, 8)));
    format!("tenter{}", suffix.unwrap_or_default())
}

pub fn entries(site: &Site) -> Result<Vec<Entry>> {
    let config = config_dir(site.env)?;
    let base = site.project.map_or_else(|| config.clone(), |project| project.join(".hermes"));
    let folder = base.join("plugins").join(plugin_name(site));
    Ok(vec![
        Entry::new(folder.join("__init__.py"), PLUGIN),
        Entry::new(folder.join("plugin.yaml"), MANIFEST),
        Entry::new(config.join("config.yaml"), Enabled),
    ])
}

/// The plugin's name in `plugins.enabled`.
struct Enabled;

impl Edit for Enabled {
    fn add(&self, text: &str, site: &Site, leftovers: &mut Leftovers) -> Edited {
        yaml::add(text, &ENABLED, &plugin_name(site), leftovers)
    }

    fn remove(&self, text: &str, site: &Site, leftovers: &Leftovers) -> Edited {
        yaml::remove(text, &ENABLED, &plugin_name(site), leftovers)
    }

    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw> {
        Ok(yaml::contains(text, &ENABLED, &plugin_name(site))?.then(|| site.binary.to_owned()))
    }
}

pub fn obstacles(site: &Site, _: &Path) -> Vec<Problem> {
    let is_on = |name| {
        site.env.var(name).is_some_and(|it| text::lists("1 true yes on", &it.to_lowercase()))
    };
    let (name, mut problems) = (plugin_name(site), Vec::new());
    if let Ok(config) = config_dir(site.env).map(|folder| folder.join("config.yaml"))
        && yaml::contains(&read_text(&config), &["plugins", "disabled"], &name) == Ok(true)
    {
        let cause = format!("`plugins.disabled` in {} names the plugin", site.env.pretty(&config));
        problems.push(Problem::new(cause, format!("run `hermes plugins enable {name}`")));
    }
    if site.project.is_some() && !is_on(PROJECT_SWITCH) {
        let cause = "Hermes does not load a project's plugins by default";
        problems.push(Problem::new(cause, format!("set {PROJECT_SWITCH}=1")));
    }
    if is_on("HERMES_SAFE_MODE") {
        problems
            .push(Problem::new("HERMES_SAFE_MODE keeps Hermes from loading plugins", "unset it"));
    }
    problems
}
