//! The scripts that ship with Tenter, and where in a tree each belongs.

use crate::problem::Problem;
use crate::text;

pub struct Recipe {
    pub name: &'static str,
    /// Each with its path in a tree. The first is the main one.
    pub scripts: &'static [(&'static str, &'static str)],
}

macro_rules! recipe {
    ($name:literal; $($folder:literal $script:literal),+) => {
        Recipe {
            name: $name,
            scripts: &[$((concat!($folder, $script, ".sh"), include_str!(concat!("../../../recipes/", $script, ".sh")))),+],
        }
    };
}

pub const ALL: &[Recipe] = &[
    recipe!("guard-commands"; "tool_use/shell/sync-" "guard-commands",
        "tool_use/shell/sync-" "guard-commands-git", "user_message/sync-" "guard-commands-note"),
    recipe!("guard-services"; "tool_use/shell/sync-" "guard-services"),
    recipe!("protect-secrets"; "tool_use/sync-" "protect-secrets",
        "tool_use/sync-" "protect-secrets-hooks", "tool_use/sync-" "protect-secrets-marks",
        "tool_result/sync-" "protect-secrets-output"),
    recipe!("allow-read-only"; "tool_use/shell/sync-" "allow-read-only"),
    recipe!("format"; "tool_result/edit/sync-" "format"),
    recipe!("lint"; "tool_result/edit/sync-" "lint"),
    recipe!("tests"; "agent_complete/sync-" "tests"),
    recipe!("review"; "agent_complete/sync-" "review"),
    recipe!("git-context"; "session_start/sync-" "git-context", "compact/sync-" "git-context"),
    recipe!("collisions"; "tool_use/edit/sync-" "collisions", "session_end/sync-" "collisions"),
    recipe!("audit"; "all/" "audit"),
    recipe!("webhook"; "alert/" "webhook"),
    recipe!("phone"; "alert/" "phone"),
];

/// A recipe's main script, or one of its others by its own name.
pub fn script(name: &str) -> Result<&'static str, Problem> {
    let is_named = |(path, _): &&(&str, &str)| path.ends_with(&format!("/sync-{name}.sh"));
    let part = ALL.iter().flat_map(|recipe| recipe.scripts).find(is_named);
    part.map_or_else(|| find(name).map(Recipe::main), |(_, script)| Ok(script))
}

pub fn find(name: &str) -> Result<&'static Recipe, Problem> {
    ALL.iter().find(|recipe| recipe.name == name).ok_or_else(|| {
        let names = || ALL.iter().map(|recipe| recipe.name);
        let by_part = || names().find(|known| known.split('-').any(|part| part == name));
        let hint = match text::closest(name, names()).or_else(by_part) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`tenter recipe list` shows them all".to_owned(),
        };
        Problem::usage(format!("there is no recipe `{}`", text::one_line(name, 80)), hint)
    })
}

impl Recipe {
    /// The comment under the shebang.
    pub fn summary(&self) -> &'static str {
        self.main().lines().nth(1).unwrap_or_default().trim_start_matches("# ")
    }

    /// What the user must still do, where its script has a `Next:` comment.
    pub fn next_step(&self) -> Option<&'static str> {
        self.main()
            .lines()
            .filter_map(|line| line.strip_prefix("# "))
            .find(|line| line.starts_with("Next:"))
    }

    pub fn main(&self) -> &'static str {
        self.scripts[0].1
    }

    /// Its paths inside a tree.
    pub fn files(&self) -> Vec<&'static str> {
        self.scripts.iter().map(|(path, _)| *path).collect()
    }
}
