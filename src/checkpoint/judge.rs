//! Works out whose one change is, from the times of the file and of each session's calls.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::calls::{Call, LINGER, Named, Reach};
use super::compare::{Change, When};
use super::entry::{Nanos, SECOND, Stat, slack};
use super::name::folded;
use super::{Name, Owner};
use crate::config::Repository;

/// How long after its last sign of life a call without a result still counts for the files that it
/// named.
const GRACE: Nanos = 2 * SECOND;

/// One call's word on one name.
#[derive(Clone, Copy)]
struct Mention<'a> {
    call: &'a Call,
    before: Option<&'a Named>,
    after: Option<&'a Named>,
}

pub struct Judge<'a> {
    session: &'a str,
    root: &'a Path,
    /// The calls that can change files which they do not name.
    broad: Vec<&'a Call>,
    pub own: Vec<&'a Call>,
    /// By folded name.
    mentions: HashMap<Vec<u8>, Vec<Mention<'a>>>,
    /// The agent has hooks of its own that run after a call.
    lingers: bool,
    /// When the checkpoint before the change at hand was taken.
    pub since: Nanos,
    owned: HashSet<Name>,
}

pub fn runs_at(call: &Call, time: Nanos, more: Nanos) -> bool {
    call.start <= time + slack(time) && time <= call.end + more
}

pub fn is_same(one: Option<Stat>, other: Option<Stat>) -> bool {
    one.zip(other).map_or(one == other, |(one, other)| one.is_same_version(&other))
}

impl Mention<'_> {
    /// Whether its call left the file as `stat` says, which is `None` for one that is gone.
    fn explains(&self, when: When, stat: Option<Stat>, is_exact: bool) -> bool {
        let (Self { call, before, after }, time) = (self, when.time());
        let was_there = !is_exact || before.is_none_or(|before| before.stat.is_some());
        match (after.filter(|_| is_exact), when) {
            (Some(after), _) if before.is_some_and(|before| is_same(before.stat, after.stat)) => {
                false
            }
            (Some(after), _) => {
                is_same(after.stat, stat)
                    || (stat.is_some()
                        && call.start <= time
                        && after.stat.is_some_and(|left| time < left.changed))
            }
            (None, When::WithFolder(_) | When::Before(_))
                if stat.is_some() || before.is_some_and(|before| before.is_deleted) =>
            {
                call.start <= time + slack(time) && (stat.is_some() || was_there)
            }
            (None, _) => runs_at(call, time, if call.result.is_some() { 0 } else { GRACE }),
        }
    }
}

impl<'a> Judge<'a> {
    pub fn new(session: &'a str, root: &'a Path, calls: &'a [Call], lingers: bool) -> Self {
        let mut mentions: HashMap<_, Vec<_>> = HashMap::new();
        for call in calls {
            let mut named: HashMap<&Name, Mention> = HashMap::new();
            let blank = Mention { call, before: None, after: None };
            for file in &call.before {
                named.entry(&file.path).or_insert(blank).before = Some(file);
            }
            for file in &call.after {
                named.entry(&file.path).or_insert(blank).after = Some(file);
            }
            for (path, mention) in named {
                // To name the whole project is to name nothing.
                let name = Name::of(root, path.as_path()).filter(|name| !name.0.is_empty());
                if let Some(name) = name {
                    mentions.entry(folded(&name.0)).or_default().push(mention);
                }
            }
        }
        // A command in the main worktree has no business in one that lies within it.
        let is_apart = Repository::containing(root)
            .is_some_and(|own| own.root == root && own.identity != root);
        let is_near =
            |folder: &Path| folder.starts_with(root) || (root.starts_with(folder) && !is_apart);
        let is_here = |call: &Call| {
            call.session == session
                || call.folder.as_ref().is_some_and(|folder| is_near(folder.as_path()))
        };
        let broad = calls
            .iter()
            .filter(|call| call.reach == Reach::Command && call.has_run() && is_here(call));
        let own = calls.iter().filter(|call| call.session == session).collect();
        Self {
            session,
            root,
            broad: broad.collect(),
            own,
            mentions,
            lingers,
            since: 0,
            owned: HashSet::new(),
        }
    }

    /// Those of the name itself, for which the flag is set, and of the folders that it is in.
    fn mentions_of(&self, name: &Name) -> Vec<(Mention<'a>, bool)> {
        let key = Name(if self.mentions.is_empty() { Vec::new() } else { folded(&name.0) });
        let keys =
            std::iter::once((&key.0[..], true)).chain(key.folders().map(|folder| (folder, false)));
        let all = keys.flat_map(|(key, is_exact)| {
            self.mentions.get(key).into_iter().flatten().map(move |mention| (*mention, is_exact))
        });
        all.filter(|(mention, _)| {
            mention.call.result.unwrap_or(mention.call.end) + LINGER >= self.since
        })
        .collect()
    }

    /// Who brought the file into one state.
    fn who(
        &self,
        change: &Change,
        mentions: &[(Mention, bool)],
        when: When,
        stat: Option<Stat>,
    ) -> Owner {
        let (time, is_own) = (when.time(), |call: &&Call| call.session == self.session);
        let explaining = mentions.iter().filter(|(mention, is_exact)| {
            mention.call.end + GRACE >= self.since && mention.explains(when, stat, *is_exact)
        });
        let (own, others): (Vec<_>, Vec<_>) =
            explaining.map(|(mention, _)| mention.call).partition(is_own);
        match (own.last(), others.first().map(|other| other.session.clone())) {
            (Some(call), None) if call.result.is_none() => return Owner::Probably,
            (Some(call), None) => {
                return if call.reach == Reach::Edit { Owner::Edited } else { Owner::Named };
            }
            (Some(_), other) => return Owner::Shared(other),
            (None, Some(other)) => return Owner::Other(Some(other)),
            (None, None) => {}
        }
        let in_any_call =
            self.own.iter().any(|call| call.reach != Reach::Gates && runs_at(call, time, 0));
        if change.to.is_some_and(|to| to.is_folder()) && in_any_call {
            return Owner::Named;
        }
        let path = change.name.below(self.root);
        let is_there = |call: &&Call| is_own(call) || call.is_around(&path);
        let running = |is_bound: bool| {
            let fits = |call: &&Call| {
                call.end >= self.since
                    && runs_at(call, time, if is_bound { Nanos::MAX / 4 } else { 0 })
            };
            self.broad.iter().copied().filter(fits).filter(is_there).partition::<Vec<_>, _>(is_own)
        };
        let (own, others) = match (running(false), when) {
            ((own, others), When::WithFolder(_))
                if own.is_empty() && others.is_empty() && in_any_call =>
            {
                running(true)
            }
            (_, When::Before(_)) => running(true),
            (found, _) => found,
        };
        let named_it = || {
            mentions
                .iter()
                .filter(|(mention, is_exact)| *is_exact && is_own(&mention.call))
                .map(|(mention, _)| mention.call)
        };
        let is_formatted = named_it().any(|call| {
            (call.lingers || self.lingers)
                && call.result.is_some_and(|heard| runs_at(call, time, heard - call.end + LINGER))
        }) || (self.owned.contains(&change.name)
            && self.own.iter().any(|call| call.reach == Reach::Gates && runs_at(call, time, 0)));
        match (own.is_empty(), others.first().map(|other| other.session.clone())) {
            (false, Some(other)) => Owner::Either(other),
            (true, other) if !is_formatted => Owner::Other(other),
            _ => Owner::Probably,
        }
    }

    /// The file's own time tells only of its last change. The calls that named it have seen earlier
    /// ones.
    pub fn owner(&mut self, change: &Change) -> Owner {
        let (mentions, [from, to]) =
            (self.mentions_of(&change.name), [change.from, change.to].map(|side| Some(side?.stat)));
        let last = self.who(change, &mentions, change.when, to);
        let mut earlier = Vec::new();
        let is_a_file = [change.from, change.to].iter().flatten().all(|entry| !entry.is_folder());
        for (Mention { call, before, after }, _) in mentions
            .iter()
            .filter(|(mention, is_exact)| *is_exact && is_a_file && mention.call.end >= self.since)
        {
            let is_between = |stat: &Stat| {
                !is_same(Some(*stat), from)
                    && !is_same(Some(*stat), to)
                    && stat.changed + slack(stat.changed) >= self.since
            };
            if let Some(found) = before.and_then(|before| before.stat).filter(is_between) {
                earlier.push(self.who(change, &mentions, When::At(found.changed), Some(found)));
            }
            let has_written = match after {
                Some(after) => {
                    !is_same(after.stat, from)
                        && before.is_none_or(|before| !is_same(before.stat, after.stat))
                }
                None => call.result.is_some() && call.start <= change.when.time(),
            };
            let writer = if call.session == self.session {
                Owner::Named
            } else {
                Owner::Other(Some(call.session.clone()))
            };
            earlier.extend(has_written.then_some(writer));
        }
        let strangers = earlier.iter().chain([&last]).filter_map(|owner| match owner {
            Owner::Other(other) | Owner::Shared(other) => Some(other.clone()),
            _ => None,
        });
        let is_known = last.is_own()
            || earlier.iter().any(|owner| matches!(owner, Owner::Edited | Owner::Named));
        let owner = strangers.max().filter(|_| is_known).map_or(last, Owner::Shared);
        self.owned.extend(owner.is_own().then(|| change.name.clone()));
        owner
    }
}
