//! Writes the files of a checkpoint into another folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::plan::{Plan, Step};
use super::{Checkpoints, Entry, Name, Part};
use crate::config::Repository;

impl Checkpoints<'_> {
    /// Those of the repository that `cwd` is in, as they were when `part` began. `folder` must be
    /// empty. Returns the place of `cwd` in there.
    pub fn write_out(&mut self, part: &Part, cwd: &Path, folder: &Path) -> Result<PathBuf> {
        self.read_listing();
        if self.listing.taken == 0 || self.listing.number < part.before {
            return Err(super::missing("its list of files is gone").into());
        }
        let mut entries = BTreeMap::new();
        self.listing.each(|name, entry| _ = entries.insert(Name(name.to_vec()), Some(*entry)));
        let differences = self.differences(part.before, self.listing.number)?;
        let changes = differences.into_iter().rev().flat_map(|one| one.changes);
        entries.extend(changes.map(|change| (change.name, change.from)));
        let own = Repository::containing(cwd).and_then(|found| Name::of(&self.root, &found.root));
        let own = own.unwrap_or_default();
        let step = |(name, entry): (Name, Option<Entry>)| {
            let (name, entry) = (Name(name.within(&own)?.to_vec()), entry?);
            // A worktree's `.git` would lead to the real repository.
            let is_due = !name.0.is_empty() && name.last_part() != b".git" && entry.gap().is_none();
            is_due.then(|| (name, Step::new(None, Some(entry))))
        };
        let steps = entries.into_iter().filter_map(step).collect();
        self.restore(folder, &mut Plan { steps, ..Plan::default() })?;
        Ok(folder.join(cwd.strip_prefix(own.below(&self.root))?).components().collect())
    }
}
