//! How one checkpoint differs from the one before, and when each change was made.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Name;
use super::entry::{Entry, Nanos, SECOND, Why, are_alike, slack};
use super::index::Staged;
use super::listing::{Listing, Node, descend};

const MILLISECOND: Nanos = SECOND / 1000;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Difference {
    pub v: u32,
    /// When the checkpoint before was taken.
    pub since: Nanos,
    pub changes: Vec<Change>,
    pub staged: Vec<Staged>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub name: Name,
    pub from: Option<Entry>,
    pub to: Option<Entry>,
    pub when: When,
}

/// A file that is gone, or that came with its folder, has no time of its own. The folder around it
/// has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    At(Nanos),
    /// The last time that an entry left that folder, which was probably this one.
    WithFolder(Nanos),
    /// That folder has since got another entry.
    Before(Nanos),
}

impl When {
    pub fn time(self) -> Nanos {
        let (Self::At(time) | Self::WithFolder(time) | Self::Before(time)) = self;
        time
    }
}

struct Comparer {
    since: Nanos,
    name: Vec<u8>,
    changes: Vec<Change>,
}

/// `above` is when the folder around the project last changed.
pub fn changes(old: &Listing, new: &Listing, above: Nanos) -> Vec<Change> {
    let mut comparer = Comparer { since: old.taken, name: Vec::new(), changes: Vec::new() };
    comparer.node(old.top.as_ref(), new.top.as_ref(), When::Before(above));
    let mut changes = comparer.changes;
    // A file that was only renamed left its old place when it came to the new one.
    let arrivals = changes.iter().filter_map(|change| Some((change.to?.stat, change.when)));
    let arrivals: HashMap<_, _> =
        arrivals.map(|(stat, when)| (stat.identity(), (stat, when))).collect();
    for change in changes.iter_mut().filter(|change| change.to.is_none()) {
        let arrival =
            change.from.and_then(|from| Some((from.stat, *arrivals.get(&from.stat.identity())?)));
        change.when = match arrival {
            Some((old, (new, when))) if new.is_same_version(&old) => when,
            // It was edited as well, at its old place or its new one.
            Some((old, (_, when))) if old.born != 0 => When::Before(when.time()),
            _ => change.when,
        };
    }
    changes
}

fn is_same_file(old: Option<&Node>, new: &Node) -> bool {
    old.is_some_and(|old| old.entry.stat.identity() == new.entry.stat.identity())
}

/// In a container, a folder of the image keeps its number when it is first written, but not its
/// birth. A repository that was replaced is a loss, so it lasts only if the folder around it shows
/// that.
fn is_born_anew(from: &Entry, to: &Entry, around: When) -> bool {
    let may_be_lost = to.left_out == Some(Why::Repository) && around.time() >= to.stat.born;
    from.is_folder() && to.is_folder() && from.stat.number == to.stat.number && !may_be_lost
}

/// When an entry left a folder that is still there.
fn departure(old: &Node, new: &Node) -> When {
    let last = new.entry.stat.modified;
    let came_last = |node: &Node| {
        let stat = node.entry.stat;
        let was_born_then = (-MILLISECOND..=10 * MILLISECOND).contains(&(last - stat.born))
            && last <= stat.changed + MILLISECOND;
        (was_born_then || (stat.changed - last).abs() <= MILLISECOND)
            && !is_same_file(Node::find(&old.inner, &node.name), node)
    };
    let has_got_one = last != old.entry.stat.modified && new.inner.iter().any(came_last);
    if has_got_one { When::Before(last) } else { When::WithFolder(last) }
}

impl Comparer {
    /// `around` is the time that the nearest lasting folder gives.
    fn node(&mut self, old: Option<&Node>, new: Option<&Node>, around: When) {
        let (from, to) = (old.map(|old| &old.entry), new.map(|new| &new.entry));
        let lasts = new.is_some_and(|new| is_same_file(old, new))
            || from.zip(to).is_some_and(|(from, to)| is_born_anew(from, to, around));
        let is_listed = [from, to].into_iter().flatten().all(Entry::is_listed);
        let has_changed = match from.zip(to) {
            Some((from, to)) if !is_listed && from.kind == to.kind => {
                // What goes on inside a repository or another worktree is not this project's
                // business.
                let is_apart = matches!(to.left_out, Some(Why::Repository | Why::Worktree));
                !lasts || (!is_apart && from.stat.modified != to.stat.modified)
            }
            Some((_, to)) if to.left_out == Some(Why::Repository) => !lasts,
            _ => !are_alike(from.copied(), to.copied()),
        };
        if has_changed && !self.is_own_log(from.or(to)) {
            let is_recent = |time: &Nanos| time + slack(*time) >= self.since;
            // A new folder's own time moves with each entry that it gets.
            let born =
                to.filter(|to| to.is_folder() && !lasts).map(|to| to.stat.born).filter(is_recent);
            let changed = to.map(|to| to.stat.changed).filter(|time| lasts || is_recent(time));
            let is_moved_folder = to
                .is_some_and(|to| to.is_folder() && !lasts && to.stat.born != 0 && born.is_none());
            let when = born.or(changed.filter(|_| !is_moved_folder)).map_or(around, When::At);
            let name = Name(self.name.clone());
            self.changes.push(Change { name, from: from.copied(), to: to.copied(), when });
        }
        let [old_inner, new_inner] =
            [old, new].map(|node| node.map_or(&[][..], |node| &node.inner));
        if !is_listed || (old_inner.is_empty() && new_inner.is_empty()) {
            return;
        }
        let around =
            old.zip(new).filter(|_| lasts).map_or(around, |(old, new)| departure(old, new));
        for pair in old_inner.iter().merge_join_by(new_inner, |old, new| old.name.cmp(&new.name)) {
            let (old, new) = pair.left_and_right();
            if old.zip(new).is_none_or(|(old, new)| old.entry.is_folder() || old.entry != new.entry)
            {
                let length = descend(&mut self.name, old.or(new).map_or(&[], |node| &node.name));
                self.node(old, new, around);
                self.name.truncate(length);
            }
        }
    }

    /// Tenter's logs change at every event.
    fn is_own_log(&self, entry: Option<&Entry>) -> bool {
        let mut folders = self.name.rsplit(|byte| *byte == b'/').skip(1);
        let is_there = folders.any(|folder| matches!(folder, b".tenter" | b".scorpiox"));
        // Git ignores all that is in these, but not the folders themselves.
        let holds_logs =
            [&b"/sessions"[..], b"/hooks/logs"].iter().any(|it| self.name.ends_with(it));
        is_there && entry.is_some_and(|it| it.left_out.is_some() || (it.is_folder() && holds_logs))
    }
}
