use std::path::Path;

use itertools::iproduct;

use crate::config::SELF_NAME;
use crate::connect::Site;
use crate::connect::edits::read_text;
use crate::connect::formats::toml;
use crate::problem::Problem;

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let Ok(folder) = site.env.folder("GROK_HOME", ".grok") else { return Vec::new() };
    let flag = |file: &Path, keys: &[&str]| toml::flag(&read_text(file), keys);
    let mut problems = Vec::new();
    let disabled = folder.join("disabled-hooks");
    if read_text(&disabled).lines().any(|name| name.contains(&format!("/{SELF_NAME}:"))) {
        let cause = format!("{} switches some of Tenter's hooks off", site.env.pretty(&disabled));
        problems.push(Problem::new(cause, "switch them on in Grok's /hooks"));
    }
    let policies = ["requirements.toml", "managed_config.toml"];
    for (folder, name) in iproduct!([&folder, Path::new("/etc/grok")], policies) {
        let file = folder.join(name);
        if flag(&file, &["allow_managed_hooks_only"]) == Some(true) {
            let cause = format!("`allow_managed_hooks_only` is set in {}", site.env.pretty(&file));
            problems
                .push(Problem::new(cause, "ask whoever manages it to add Tenter's hooks there"));
        }
    }
    let trusts = |project: &Path| {
        let keys = ["folders", &project.to_string_lossy(), "trusted"];
        flag(&folder.join("trusted_folders.toml"), &keys) == Some(true)
            || flag(&folder.join("config.toml"), &["folder_trust", "enabled"]) == Some(false)
            || site.env.var("GROK_FOLDER_TRUST").is_some_and(|value| value == "0")
    };
    if site.project.is_some_and(|project| !trusts(project)) {
        let cwd = site.env.pretty(cwd);
        let cause = format!("Grok does not trust {cwd}, so it does not run this project's hooks");
        problems.push(Problem::new(cause, "start `grok --trust` there once"));
    }
    problems
}
