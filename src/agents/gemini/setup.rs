use std::path::{Path, PathBuf};

use serde_json::json;

use super::DIALECT;
use crate::config::{Env, SELF_NAME};
use crate::connect::Site;
use crate::connect::edits::read_json;
use crate::connect::formats::json::Syntax;
use crate::os::files;
use crate::problem::Problem;

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let Ok(folder) = DIALECT.config_dir(site.env) else { return Vec::new() };
    let mut problems = Vec::new();
    let user_settings = folder.join("settings.json");
    for path in [&user_settings, &cwd.join(".gemini/settings.json")] {
        let switches = &read_json(path, Syntax::WithComments)["hooksConfig"];
        let disabled = switches["disabled"].as_array();
        if switches["enabled"] == false || disabled.is_some_and(|it| it.contains(&json!(SELF_NAME)))
        {
            let cause = format!("`hooksConfig` in {} switches them off", site.env.pretty(path));
            problems.push(Problem::new(cause, "remove that setting"));
        }
    }
    problems.dedup();
    let security = &read_json(&user_settings, Syntax::WithComments)["security"];
    if security["folderTrust"]["enabled"] != false && !is_trusted(site.env, &folder, cwd) {
        let cwd = site.env.pretty(cwd);
        let cause = format!("Gemini does not trust {cwd}, and runs no hook in an untrusted folder");
        let hint = "start `gemini` there and trust the folder, or use its /permissions";
        problems.push(Problem::new(cause, hint));
    }
    problems
}

/// The longest rule that covers the folder decides.
fn is_trusted(env: &Env, config: &Path, cwd: &Path) -> bool {
    if env.var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() == Some("true") {
        return true;
    }
    let named = env.var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let list = named.map_or_else(|| config.join("trustedFolders.json"), PathBuf::from);
    let rules = read_json(&list, Syntax::WithComments);
    let covering = rules.as_object().into_iter().flatten().filter(|(path, level)| {
        let path = files::resolve(Path::new(path));
        cwd.starts_with(path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(&path))
    });
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
