//! Makes a tree, and copies a file into one.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, Result};

use super::Survey;
use crate::config::Env;
use crate::event::{self, CATALOG};
use crate::hooks::tree::script::is_off_name;
use crate::hooks::tree::{Tree, edit};
use crate::os::files;
use crate::problem::Problem;

const README: &str = "\
# Hooks

A script in an event's folder runs whenever a coding agent reaches that event.

- `sync-NAME` is a gate: if it exits non-zero the action is blocked, and its stderr says why.
- Any other script runs in the background.
- A name that starts with `_` is off. Helpers go in `_lib/`.

`tenter events` lists the events, `tenter test EVENT` rehearses one, and `tenter list` shows what
would run. After a clone, review the scripts and approve them with `tenter trust`.
";

/// Gives the tree a folder for each event. Returns whether it is new.
pub fn init(env: &Env, tree: &Tree) -> Result<bool> {
    let is_new = edit::create(tree)?;
    let folders = CATALOG.iter().map(|event| tree.dir.join(event.name));
    for folder in folders.filter(|folder| folder.symlink_metadata().is_err()) {
        fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    if is_new {
        edit::add_script(&tree.anew(env)?, Path::new("README.md"), README.as_bytes(), true, 0o644)?;
    }
    Ok(is_new)
}

pub fn is_a_gate(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"sync-"))
}

/// The path in a tree for a copy of `file`. `folder` is an event, or a sub-folder of one.
pub fn place_of(file: &Path, folder: &str, as_a_gate: bool) -> Result<PathBuf, Problem> {
    let folder = folder.trim_end_matches(is_separator);
    for (depth, name) in folder.split(is_separator).enumerate() {
        if depth > 0 || name != "all" {
            event::check_name(name)?;
        }
    }
    let mut name = OsString::from(if as_a_gate && !is_a_gate(file) { "sync-" } else { "" });
    name.push(file.file_name().unwrap_or_default());
    Ok(Path::new(folder).join(name))
}

/// Returns the path of the copy.
pub fn install(tree: &Tree, file: &Path, inside: &Path, overwrite: bool) -> Result<PathBuf> {
    let content = files::read_regular(file, u64::MAX).map_err(|error| {
        Problem::new(format!("cannot read {}: {error}", file.display()), "name a script file")
    })?;
    edit::add_script(tree, inside, &content, overwrite, 0o755)
}

/// What would keep the file at `path` in that tree from running.
pub fn problems_of(env: &Env, tree: &Tree, path: &Path) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for Survey { tree, items, .. } in super::trees(env)?.iter().filter(|it| it.tree.dir == tree.dir)
    {
        let own = items.iter().find(|item| item.script.path == path);
        problems.extend(own.iter().flat_map(|item| item.problems.clone()));
        if own.is_none() || path.file_name().is_some_and(is_off_name) {
            let cause = "Tenter ignores files with such a name, so it never runs";
            problems.push(Problem::new(cause, "rename it"));
        }
        problems.extend(tree.obstacle(env));
    }
    Ok(problems)
}
