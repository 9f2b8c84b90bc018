//! What `tenter trust` puts before the user, and their approval.

use anyhow::Result;
use itertools::Itertools;

use crate::config::Env;
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::{Access, Tree};
use crate::problem::Problem;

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
            Problem::new(cause, "mend or remove that file")
        })?;
        Ok(Self { tree, files, is_live: live.unwrap_or(tree.is_live()) })
    }

    /// The diff from the last approved version. `None` if there is nothing to approve.
    pub fn news(&self) -> Option<String> {
        let wanted = if self.is_live { Access::Live } else { Access::Pinned };
        (*self.tree.access() != wanted).then(|| {
            let approved = self.tree.last_copy().and_then(|copy| Snapshot::read(&copy).ok());
            self.files.diff_from(&approved.unwrap_or_default())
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
