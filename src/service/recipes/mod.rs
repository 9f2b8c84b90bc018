//! Copies recipes into a tree, and brings the copies up to date.

mod bases;
pub mod built_in;
mod mark;
mod origin;
mod update;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::Env;
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::{Tree, edit};
use crate::os::paths;
use crate::problem::Problem;
pub use mark::Mark;
use origin::Origin;
pub use update::updates;

/// Files that are laid out like a tree.
#[derive(Clone)]
pub struct Recipe {
    pub name: String,
    pub files: Snapshot,
    /// The last line of each copy, if the recipe is from a folder or a git URL.
    pub mark: Option<Mark>,
}

/// `guard` for `tool_use/sync-guard.sh`.
pub fn script_name(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default().trim_start_matches("sync-")
}

impl Recipe {
    /// A built-in recipe, else a folder or a git URL.
    pub fn find(env: &Env, word: &str) -> Result<Self> {
        built_in::find(word)
            .or_else(|unknown| Origin::named(env, word)?.ok_or(unknown)?.fetch(None))
    }

    /// The script that is named after the recipe; of several, the longest.
    pub fn main(&self) -> Option<(&Path, &[u8])> {
        let named = self.files.files().filter(|(path, ..)| script_name(path) == self.name);
        named.map(|(path, script, _)| (path, script)).max_by_key(|(_, script)| script.len())
    }

    /// Its paths inside a tree, the main one first.
    pub fn paths(&self) -> Vec<String> {
        let mut all: Vec<&Path> = self.files.files().map(|(path, ..)| path).collect();
        all.sort_by_key(|path| self.main().is_none_or(|(main, _)| main != *path));
        all.into_iter().map(paths::text).collect()
    }

    pub fn is_in(&self, tree: &Tree) -> bool {
        self.main().is_some_and(|(path, _)| tree.dir.join(path).exists())
    }

    /// The same, even if it has been switched off since.
    pub fn was_added_to(&self, tree: &Tree) -> bool {
        let off = |path: &Path| {
            let name = format!("_{}", path.file_name().unwrap_or_default().display());
            tree.dir.join(path).with_file_name(name)
        };
        self.is_in(tree) || self.main().is_some_and(|(path, _)| off(path).exists())
    }

    fn comments(&self) -> impl Iterator<Item = &str> {
        let script = self.main().and_then(|(_, script)| str::from_utf8(script).ok());
        script.unwrap_or_default().lines().filter_map(|line| line.strip_prefix("# "))
    }

    pub fn summary(&self) -> &str {
        self.comments().next().unwrap_or_default()
    }

    /// What the user must still do.
    pub fn next_step(&self) -> Option<&str> {
        self.comments().find(|line| line.starts_with("Next:"))
    }
}

/// What adding or updating one recipe does to one tree.
pub struct Change {
    pub tree: Tree,
    pub recipe: Recipe,
    /// The copies to write.
    pub files: Snapshot,
    /// Unedited scripts that the recipe no longer has, by their path in the tree.
    pub dropped: Vec<PathBuf>,
    /// Why some copies stay as they are.
    pub left: Vec<Problem>,
    /// How those of them that have no base differ from the new version.
    pub differences: String,
    /// The recipe's files whose copies still stem from an older version.
    behind: Vec<PathBuf>,
}

impl Change {
    fn empty(tree: &Tree, recipe: &Recipe) -> Self {
        Self {
            tree: tree.clone(),
            recipe: recipe.clone(),
            files: Snapshot::default(),
            dropped: Vec::new(),
            left: Vec::new(),
            differences: String::new(),
            behind: Vec::new(),
        }
    }

    /// Fails if a copy could not be written, or would replace another without `overwrite`.
    pub fn adding(tree: &Tree, recipe: &Recipe, overwrite: bool) -> Result<Self> {
        let mut change = Self::empty(tree, recipe);
        for (path, content, is_executable) in recipe.files.files() {
            change.copy(path, content, is_executable);
        }
        for (path, copy, _) in change.files.files() {
            edit::check_script(tree, path, copy, overwrite)?;
        }
        Ok(change)
    }

    fn copy(&mut self, path: &Path, content: &[u8], is_executable: bool) {
        let marked = self.recipe.mark.as_ref().map(|mark| mark.append_to(path, content));
        self.files.insert(path, marked.unwrap_or_else(|| content.to_vec()), is_executable);
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.dropped.is_empty()
    }

    pub fn diff(&self) -> String {
        let mut old = Snapshot::default();
        for (path, _, is_executable) in self.files.files() {
            if let Ok(copy) = std::fs::read(self.tree.dir.join(path)) {
                old.insert(path, copy, is_executable);
            }
        }
        self.files.diff_from(&old)
    }

    /// Returns the paths of the copies.
    pub fn write(&self, env: &Env) -> Result<Vec<PathBuf>> {
        let write = |(path, copy, is_executable)| {
            let mode = if is_executable { 0o755 } else { 0o644 };
            edit::add_script(&self.tree.anew(env)?, path, copy, true, mode)
        };
        let written = self.files.files().map(write).collect::<Result<_>>()?;
        // Without its base, an edited copy is only compared, and not merged.
        let _ = bases::keep(env, self);
        Ok(written)
    }

    /// Switches the dropped scripts off, and returns their new paths.
    pub fn retire(&self, env: &Env) -> Result<Vec<PathBuf>> {
        let retire = |path| edit::switch(&self.tree.anew(env)?, &self.tree.dir.join(path), false);
        self.dropped.iter().map(retire).collect()
    }
}
