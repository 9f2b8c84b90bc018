//! GitHub Copilot CLI: command hooks in a file of Tenter's own.
//!
//! Under Claude Code's names for the events it sends Claude Code's fields and tool names, with its
//! own arguments.

mod decode;

use std::path::Path;

use serde_json::Value;

use super::described::copilot as described;
use crate::adapter::Agent;
use crate::adapter::census::Census;
use crate::adapter::dialect::{self, Dialect};
use crate::adapter::paths;
use crate::config::Repository;
use crate::connect::Site;
use crate::connect::edits::read_json;
use crate::connect::formats::json::Syntax;
use crate::event::ToolKind;
use crate::problem::Problem;

const DIALECT: Dialect = Dialect {
    origin: decode::origin,
    tool: decode::tool,
    last_words: decode::last_words,
    result: decode::result,
    decode: decode::decode,
    answer: decode::answer,
    ..described::DIALECT
};

const CENSUS: Census = Census {
    clean_path: paths::literal,
    refine: |_, fields, tool| {
        if tool.name == "Edit" && fields.text("command") == "view" {
            tool.set_kind(ToolKind::Read);
        }
    },
    ..described::CENSUS
};

pub static AGENT: Agent = Agent {
    // A Claude Code that Copilot has started would inherit the variable, but sends no time.
    borrows: ("claude", |json, env| {
        json.has("timestamp") && env.var_os("COPILOT_PROJECT_DIR").is_some()
    }),
    obstacles,
    ..described::agent(&DIALECT, CENSUS)
};

fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let Ok(folder) = site.env.folder("COPILOT_HOME", ".copilot") else { return Vec::new() };
    let root = Repository::root_of(cwd);
    let settings = ["settings.json", "settings.local.json"]
        .map(|name| root.join(".github/copilot").join(name));
    let own = ["settings.json", "config.json"].map(|name| folder.join(name));
    let files = own.iter().cloned().chain(settings).chain(DIALECT.file(site.env, site.project));
    let mut problems = dialect::switched_off(site.env, "disableAllHooks", files);
    let trusts = |file: &Path| {
        let folders = &read_json(file, Syntax::WithComments)["trustedFolders"];
        let mut folders = folders.as_array().into_iter().flatten().filter_map(Value::as_str);
        folders.any(|trusted| cwd.starts_with(trusted))
    };
    if site.project.is_some() && !own.iter().any(|file| trusts(file)) {
        let cwd = site.env.pretty(cwd);
        let cause =
            format!("Copilot does not trust {cwd}, so it does not run this project's hooks");
        let hint = "start `copilot` there, and have it remember the folder";
        problems.push(Problem::new(cause, hint));
    }
    problems
}
