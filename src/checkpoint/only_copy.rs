//! Which files may be all that is left of something that no checkpoint has. An undo leaves those.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::Name;
use super::calls::{Call, Named, Reach};
use super::compare::{Change, Difference};
use super::entry::{Entry, Nanos, Stat, Why};
use super::owner::{Account, Owner, changes_in};
use crate::facts::made;

impl Change {
    /// What it has brought, if that is another file than the one before.
    pub(super) fn arrival(&self) -> Option<Entry> {
        self.to.filter(|to| self.from.is_none_or(|it| it.stat.identity() != to.stat.identity()))
    }
}

/// The files that are older than the checkpoint before them, and were not in it under any name.
pub fn moved_in(difference: &Difference) -> HashSet<Name> {
    let stored =
        difference.changes.iter().filter_map(|change| change.from).filter(|it| it.blob.is_some());
    let (identities, blobs): (HashSet<_>, HashSet<_>) =
        stored.map(|from| (from.stat.identity(), from.blob)).unzip();
    let is_moved_in = |change: &&Change| {
        change.arrival().is_some_and(|to| {
            let is_stored = identities.contains(&to.stat.identity()) || blobs.contains(&to.blob);
            !to.is_folder() && to.stat.is_older_than(difference.since) && !is_stored
        })
    };
    difference.changes.iter().filter(is_moved_in).map(|change| change.name.clone()).collect()
}

/// The commands that have removed something from outside the project, or from deep in an ignored
/// folder.
pub fn takers<'a>(
    root: &Path,
    since: Nanos,
    calls: &[&'a Call],
    differences: &[Difference],
) -> Vec<&'a Call> {
    let changes = differences.iter().flat_map(|difference| &difference.changes);
    let seen: HashSet<_> =
        changes.filter_map(|change| Some(change.from?.stat.identity())).collect();
    let is_taken = |Named { path, stat, is_deleted }: &Named| {
        let (path, is_scrap) = (path.as_path(), made::is_scrap(&path.0));
        let mut folders = path.ancestors().take_while(|folder| *folder != root);
        let is_made = folders.any(|folder| made::can_be_rebuilt(folder, folder.starts_with(root)));
        let is_unseen =
            stat.is_some_and(|stat| stat.is_older_than(since) && !seen.contains(&stat.identity()));
        *is_deleted && is_unseen && !is_scrap && !is_made && Stat::at(path).is_none()
    };
    let commands = calls.iter().copied().filter(|call| call.reach == Reach::Command);
    commands.filter(|call| call.before.iter().any(is_taken)).collect()
}

/// The new files that commands have made, up to a turn in which something that was left out went
/// missing.
fn after_a_loss(accounts: &[Account]) -> Vec<&Change> {
    let arrived = changes_in(accounts).filter_map(|(change, _)| change.arrival());
    let arrived: HashSet<_> = arrived.map(|to| to.stat.identity()).collect();
    let created =
        changes_in(accounts).filter_map(|(change, _)| change.to.filter(|_| change.from.is_none()));
    let sizes: HashSet<u64> = created.filter_map(|to| to.blob.and(Some(to.stat.size))).collect();
    let is_lost = |(Change { name, from, to, .. }, owner): &(Change, Owner)| {
        let Some((from, why)) = from.and_then(|from| Some((from, from.gap()?))) else {
            return false;
        };
        let is_gone = match (why, to) {
            (Why::Made | Why::Worktree | Why::Listed, _) => false,
            (Why::Ignored, _) if made::is_scrap(&name.0) => false,
            (Why::Ignored | Why::Unreadable, Some(to)) => {
                // A file that only grows, as a database does, is lost only where a copy of its
                // size has turned up.
                !from.is_folder()
                    && from.stat.size > 0
                    && (to.stat.size < from.stat.size || sizes.contains(&from.stat.size))
            }
            _ => true,
        };
        is_gone && !matches!(owner, Owner::Other(_)) && !arrived.contains(&from.stat.identity())
    };
    let last = accounts.iter().rposition(|account| account.changes.iter().any(is_lost));
    let firsts = changes_in(accounts).unique_by(|(change, _)| &change.name);
    let stored: HashSet<_> = firsts.filter_map(|(change, _)| change.from?.blob).collect();
    let is_a_candidate = |(change, owner): &&(Change, Owner)| {
        let blob =
            change.to.filter(|to| change.from.is_none() && to.stat.size > 0).and_then(|to| to.blob);
        blob.is_some_and(|blob| !stored.contains(&blob))
            && matches!(owner, Owner::Named | Owner::Probably)
    };
    let until_then = changes_in(&accounts[..last.map_or(0, |last| last + 1)]);
    until_then.filter(is_a_candidate).map(|(change, _)| change).collect()
}

/// All such files, also where a later change has renamed or copied one.
pub fn names(accounts: &[Account]) -> HashSet<&Name> {
    let known = changes_in(accounts)
        .filter(|(_, owner)| *owner == Owner::OnlyCopy)
        .map(|(change, _)| change);
    let first = known.chain(after_a_loss(accounts)).collect_vec();
    let mut names: HashSet<&Name> = first.iter().map(|change| &change.name).collect();
    let (mut identities, mut blobs) = (HashSet::new(), HashSet::new());
    for (Change { name, from, to, .. }, _) in changes_in(accounts).filter(|_| !first.is_empty()) {
        let Some(to) = to.filter(|to| !to.is_folder()) else { continue };
        let is_new_here = from.is_none_or(|from| from.blob != to.blob);
        let is_a_copy = to.blob.is_some_and(|blob| to.stat.size > 0 && blobs.contains(&blob));
        if names.contains(name)
            || (is_new_here && (is_a_copy || identities.contains(&to.stat.identity())))
        {
            names.insert(name);
            // Format 1 has no numbers.
            identities.extend((to.stat.number != 0).then(|| to.stat.identity()));
            blobs.extend(to.blob);
        }
    }
    names
}
