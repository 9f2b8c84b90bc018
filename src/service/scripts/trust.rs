//! What `tenter trust` puts before the user, and their approval.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::config::Env;
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::{Access, Tree};
use crate::problem::Problem;
use crate::service::recipes::built_in;
use crate::text;

/// A tree's files as the user is shown them. A later change is not approved with them.
pub struct Review<'a> {
    tree: &'a Tree,
    files: Snapshot,
    pub is_live: bool,
}

impl<'a> Review<'a> {
    /// Without a wish for `live`, the tree stays live or pinned as it is.
    pub fn new(env: &Env, tree: &'a Tree, live: Option<bool>) -> Result<Self, Problem> {
        tree.trust()?.check_version()?;
        if let Some(problem) = tree.flaw(env) {
            return Err(problem);
        }
        let files = Snapshot::read(&tree.dir).map_err(|error| {
            let cause = format!("cannot read {}: {error}", tree.dir.display());
            Problem::new(cause, "make that file readable, or remove it")
        })?;
        Ok(Self { tree, files, is_live: live.unwrap_or(tree.is_live()) })
    }

    /// The diff from the last approved version, with one line for what is a built-in recipe's, byte
    /// for byte. `None` if there is nothing to approve.
    pub fn news(&self) -> Option<String> {
        let wanted = if self.is_live { Access::Live } else { Access::Pinned };
        (*self.tree.access() != wanted).then(|| {
            let approved = self.tree.last_copy().and_then(|copy| Snapshot::read(&copy).ok());
            let (mut approved, mut text) = (approved.unwrap_or_default(), String::new());
            for recipe in built_in::ALL.iter() {
                let is_new_copy = |(path, content, _): &(&Path, &[u8], bool)| {
                    self.files.get(path) == Some(*content) && approved.get(path) != Some(*content)
                };
                let copies = recipe.files.files().filter(is_new_copy).collect_vec();
                for (path, ..) in &copies {
                    approved.take_over(path, &self.files);
                }
                if !copies.is_empty() {
                    let (name, files) = (&recipe.name, text::count(copies.len(), "file"));
                    let _ = writeln!(text, "=== the built-in recipe {name} ({files}, unchanged)");
                }
            }
            text + &self.files.diff_from(&approved)
        })
    }

    pub fn approve(&self) -> Result<()> {
        match (self.is_live, self.tree.access()) {
            (true, Access::Live) => Ok(()),
            (true, _) => self.tree.trust()?.make_live(self.tree.site(), &self.files),
            (false, _) => self.tree.trust()?.pin(&self.tree.dir, &self.files),
        }
    }
}

/// The names of the user's own scripts that run a project's code.
pub fn own_runners(env: &Env) -> Result<Vec<String>> {
    let own = super::items(env, &Tree::user(env, &env.cwd()?)?);
    let runners = own.iter().filter(|item| item.enabled && item.script.options().needs_trust);
    Ok(runners.map(|item| item.script.name()).unique().collect())
}
