//! The scripts that ship with Tenter, and where in a tree each belongs.

use crate::problem::Problem;
use crate::text;

pub struct Recipe {
    pub name: &'static str,
    pub script: &'static str,
    folders: &'static [&'static str],
    prefix: &'static str,
}

macro_rules! recipe {
    ($prefix:literal, $name:literal, $($folder:literal),+) => {
        Recipe {
            name: $name,
            script: include_str!(concat!("../../../recipes/", $name, ".sh")),
            folders: &[$($folder),+],
            prefix: $prefix,
        }
    };
}

pub const ALL: &[Recipe] = &[
    recipe!("sync-", "guard-commands", "tool_use/shell"),
    recipe!("sync-", "protect-secrets", "tool_use"),
    recipe!("sync-", "allow-read-only", "tool_use/shell"),
    recipe!("sync-", "format", "tool_result/edit"),
    recipe!("sync-", "lint", "tool_result/edit"),
    recipe!("sync-", "tests", "agent_complete", "user_message"),
    recipe!("sync-", "review", "agent_complete"),
    recipe!("sync-", "git-context", "session_start", "compact"),
    recipe!("sync-", "collisions", "tool_use/edit", "session_end"),
    recipe!("", "audit", "all"),
    recipe!("", "webhook", "alert"),
];

pub fn find(name: &str) -> Result<&'static Recipe, Problem> {
    ALL.iter().find(|recipe| recipe.name == name).ok_or_else(|| {
        let names = || ALL.iter().map(|recipe| recipe.name);
        let by_part = || names().find(|known| known.split('-').any(|part| part == name));
        let mend = match text::closest(name, names()).or_else(by_part) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`tenter recipe list` shows them all".to_owned(),
        };
        Problem::usage(format!("there is no recipe `{}`", text::one_line(name, 80)), mend)
    })
}

impl Recipe {
    /// The comment under the shebang.
    pub fn summary(&self) -> &'static str {
        self.script.lines().nth(1).unwrap_or_default().trim_start_matches("# ")
    }

    /// What the user must still do, where its script has a `Next:` comment.
    pub fn next_step(&self) -> Option<&'static str> {
        self.script.lines().filter_map(|line| line.strip_prefix("# ")).find(|line| line.starts_with("Next:"))
    }

    /// Its paths inside a tree.
    pub fn files(&self) -> Vec<String> {
        self.folders.iter().map(|folder| format!("{folder}/{}{}.sh", self.prefix, self.name)).collect()
    }
}
