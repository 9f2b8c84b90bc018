//! Removes all that Tenter has stored, in its state folder and beside it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::config::{Env, Repository};
use crate::connect::binary::private_copy;
use crate::connect::{Receipt, alarm};
use crate::daemon;
use crate::hooks::tree::trust;
use crate::os::files;

#[derive(Default)]
pub struct Leftovers {
    /// Files that still have Tenter's entry, as they were connected under another value of a
    /// variable such as `CLAUDE_CONFIG_DIR`.
    pub unreached: Vec<PathBuf>,
    /// Private copies that could not be removed while they run.
    pub running: Vec<PathBuf>,
}

/// The state folder, and those in which copies of recipes from before 0.2.0 keep their files.
pub fn folders(env: &Env) -> Result<Vec<PathBuf>> {
    let state = env.state_dir()?;
    // The scripts take this one on Windows too.
    let bases =
        [state.parent().map(Path::to_owned), env.folder("XDG_STATE_HOME", ".local/state").ok()];
    let beside = |base: &PathBuf| ["tenter-audit", "tenter-collisions"].map(|name| base.join(name));
    let beside = bases.iter().flatten().flat_map(beside);
    let beside: BTreeSet<_> = beside.filter(|folder| folder.is_dir()).collect();
    Ok([state.to_owned()].into_iter().chain(beside).collect())
}

pub fn purge(env: &Env) -> Result<Leftovers> {
    let connected = Receipt::all(env).into_iter().map(|receipt| receipt.file);
    let unreached = connected.filter(|file| file.exists()).collect();
    daemon::stop(env)?;
    let running = private_copy::remove(env)?;
    for tree in approved_trees(env.state_dir()?) {
        trust::remove_copies(&tree, |_| true);
        remove_logs(&tree);
        if let Some(git) = Repository::containing(&tree).and_then(|it| it.common_dir) {
            let _ = fs::remove_file(git.join(trust::TOKEN_FILE));
        }
    }
    for marker in files::paths_in(&std::env::temp_dir()) {
        if marker.file_name().is_some_and(|name| name.to_string_lossy().starts_with(alarm::TOLD)) {
            let _ = fs::remove_dir(marker);
        }
    }
    for folder in folders(env)? {
        files::if_present(fs::remove_dir_all(&folder))
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(Leftovers { unreached, running })
}

/// Each tree that may have run, in every worktree of its repository.
fn approved_trees(state: &Path) -> Vec<PathBuf> {
    let named = |folder: PathBuf| {
        let approval: Value =
            serde_json::from_slice(&fs::read(folder.join("approval.json")).ok()?).ok()?;
        approval["tree"].as_str().map(PathBuf::from)
    };
    let in_worktrees = |tree: &Path| {
        let Repository { root, common_dir, .. } = Repository::containing(tree)?;
        let inside = tree.strip_prefix(root).ok()?;
        let place = |admin: PathBuf| {
            let link = fs::read_to_string(admin.join("gitdir")).ok()?;
            Some(admin.join(link.trim_end()).parent()?.join(inside))
        };
        Some(files::paths_in(&common_dir?.join("worktrees")).filter_map(place).collect::<Vec<_>>())
    };
    let trees = files::paths_in(&state.join("trust")).filter_map(named);
    trees.flat_map(|tree| in_worktrees(&tree).into_iter().flatten().chain([tree])).collect()
}

/// Only Tenter's own files, since scripts and other programs keep theirs in these folders too.
fn remove_logs(tree: &Path) {
    let sessions = tree.with_file_name("sessions");
    let is_plain = |folder: &PathBuf| !folder.ancestors().take(3).any(Path::is_symlink);
    let folders = files::paths_in(&sessions)
        .collect::<Vec<_>>()
        .into_iter()
        .chain([sessions, tree.join("logs")]);
    for folder in folders.filter(is_plain) {
        for name in ["hooks.log", "hooks.log.1", "hook.log", "hook.log.1"] {
            let _ = fs::remove_file(folder.join(name));
        }
        let ignore = folder.join(".gitignore");
        if files::paths_in(&folder).count() == 1
            && files::read_regular(&ignore, 8).is_ok_and(|text| text == b"*\n")
        {
            let _ = fs::remove_file(ignore);
        }
        let _ = fs::remove_dir(folder);
    }
}
