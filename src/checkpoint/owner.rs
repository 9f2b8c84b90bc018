//! Whose each change of a turn is.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::calls::{self, Call, Named, Reach};
use super::compare::{Change, When};
use super::entry::{Nanos, SECOND, Stat, Why, slack};
use super::name::folded;
use super::{Checkpoints, Name, Part, only_copy};
use crate::config::Repository;
use crate::os::files;
use crate::{agents, stored};

/// How long after its last sign of life a call without a result still counts for the files that it named.
const GRACE: Nanos = 2 * SECOND;
/// How long a formatter that a hook has started may take.
const LINGER: Nanos = 10 * SECOND;

/// As one session sees it. An id is that of another session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    /// Its edit tool wrote the file.
    Edited,
    /// Its command named the file.
    Named,
    /// It changed while one of its commands ran.
    Probably,
    /// Its own, but the file may be all that is left of something that no checkpoint holds.
    OnlyCopy,
    /// Someone else has changed it too.
    Shared(Option<String>),
    /// A command of each was running.
    Either(String),
    Other(Option<String>),
}

impl Owner {
    pub fn is_own(&self) -> bool {
        matches!(self, Self::Edited | Self::Named | Self::Probably | Self::OnlyCopy)
    }
}

/// What is stored of a part besides its differences.
#[derive(Default, Serialize, Deserialize)]
pub struct Verdicts {
    pub v: u32,
    /// One for each change, in order.
    pub owners: Vec<Owner>,
    pub unseen: Vec<(Name, Why)>,
}

/// All that changed in one part of a turn.
#[derive(Debug, Default)]
pub struct Account {
    /// Oldest first.
    pub(super) changes: Vec<(Change, Owner)>,
    /// The files that its calls changed in folders that are not looked into.
    pub(super) unseen: Vec<(Name, Why)>,
}

/// One call's word on one name.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub call: &'a Call,
    pub before: Option<&'a Named>,
    after: Option<&'a Named>,
}

struct Judge<'a> {
    session: &'a str,
    root: &'a Path,
    /// The calls that can change files which they do not name.
    broad: Vec<&'a Call>,
    own: Vec<&'a Call>,
    /// By folded name.
    mentions: HashMap<Vec<u8>, Vec<Mention<'a>>>,
    /// The agent has hooks of its own that run after a call.
    lingers: bool,
    /// When the checkpoint before the change at hand was taken.
    since: Nanos,
    owned: HashSet<Name>,
}

pub fn runs_at(call: &Call, time: Nanos, more: Nanos) -> bool {
    call.start <= time + slack(time) && time <= call.end + more
}

fn is_same(one: Option<Stat>, other: Option<Stat>) -> bool {
    one.zip(other).map_or(one == other, |(one, other)| one.is_same_version(&other))
}

impl Mention<'_> {
    /// Whether its call left the file as `stat` says, which is `None` for one that is gone.
    fn explains(&self, when: When, stat: Option<Stat>, is_exact: bool) -> bool {
        let (Self { call, before, after }, time) = (self, when.time());
        let was_there = !is_exact || before.is_none_or(|before| before.stat.is_some());
        match (after.filter(|_| is_exact), when) {
            (Some(after), _) if before.is_some_and(|before| is_same(before.stat, after.stat)) => false,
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
    fn new(session: &'a str, root: &'a Path, calls: &'a [Call], lingers: bool) -> Self {
        let mut mentions: HashMap<_, Vec<_>> = HashMap::new();
        for call in calls {
            let mut named: HashMap<&Name, Mention> = HashMap::new();
            let blank = Mention { call, before: None, after: None };
            call.before.iter().for_each(|file| named.entry(&file.path).or_insert(blank).before = Some(file));
            call.after.iter().for_each(|file| named.entry(&file.path).or_insert(blank).after = Some(file));
            for (path, mention) in named {
                // To name the whole project is to name nothing.
                let name = Name::of(root, files::path_of(&path.0)).filter(|name| !name.0.is_empty());
                if let Some(name) = name {
                    mentions.entry(folded(&name.0)).or_default().push(mention);
                }
            }
        }
        // A command in the main worktree has no business in one that lies within it.
        let is_apart =
            Repository::containing(root).is_some_and(|own| own.root == root && own.identity != root);
        let is_near = |folder: &Path| folder.starts_with(root) || (root.starts_with(folder) && !is_apart);
        let is_here = |call: &Call| {
            call.session == session
                || call.folder.as_ref().is_some_and(|folder| is_near(files::path_of(&folder.0)))
        };
        // One that was left at its dialog may never have run.
        let broad = calls.iter().filter(|call| {
            call.reach == Reach::Command && (call.result.is_some() || !call.had_dialog) && is_here(call)
        });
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
        let keys = std::iter::once((&key.0[..], true)).chain(key.folders().map(|folder| (folder, false)));
        let all = keys.flat_map(|(key, is_exact)| {
            self.mentions.get(key).into_iter().flatten().map(move |mention| (*mention, is_exact))
        });
        all.filter(|(mention, _)| mention.call.result.unwrap_or(mention.call.end) + LINGER >= self.since)
            .collect()
    }

    /// Who brought the file into one state.
    fn who(&self, change: &Change, mentions: &[(Mention, bool)], when: When, stat: Option<Stat>) -> Owner {
        let (time, is_own) = (when.time(), |call: &&Call| call.session == self.session);
        let explaining = mentions.iter().filter(|(mention, is_exact)| {
            mention.call.end + GRACE >= self.since && mention.explains(when, stat, *is_exact)
        });
        let (own, others): (Vec<_>, Vec<_>) = explaining.map(|(mention, _)| mention.call).partition(is_own);
        match (own.last(), others.first().map(|other| other.session.clone())) {
            (Some(call), None) if call.result.is_none() => return Owner::Probably,
            (Some(call), None) => {
                return if call.reach == Reach::Edit { Owner::Edited } else { Owner::Named };
            }
            (Some(_), other) => return Owner::Shared(other),
            (None, Some(other)) => return Owner::Other(Some(other)),
            (None, None) => {}
        }
        let in_any_call = self.own.iter().any(|call| call.reach != Reach::Gates && runs_at(call, time, 0));
        if change.to.is_some_and(|to| to.is_folder()) && in_any_call {
            return Owner::Named;
        }
        let path = change.name.below(self.root);
        let is_there = |call: &&Call| {
            is_own(call)
                || call.folder.as_ref().is_some_and(|folder| path.starts_with(files::path_of(&folder.0)))
        };
        let running = |is_bound: bool| {
            let fits = |call: &&Call| {
                call.end >= self.since && runs_at(call, time, if is_bound { Nanos::MAX / 4 } else { 0 })
            };
            self.broad.iter().copied().filter(fits).filter(is_there).partition::<Vec<_>, _>(is_own)
        };
        let (own, others) = match (running(false), when) {
            ((own, others), When::WithFolder(_)) if own.is_empty() && others.is_empty() && in_any_call => {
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

    /// The file's own time tells only of its last change. The calls that named it have seen earlier ones.
    fn owner(&mut self, change: &Change) -> Owner {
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
        let is_known =
            last.is_own() || earlier.iter().any(|owner| matches!(owner, Owner::Edited | Owner::Named));
        let owner = strangers.max().filter(|_| is_known).map_or(last, Owner::Shared);
        self.owned.extend(owner.is_own().then(|| change.name.clone()));
        owner
    }
}

impl Checkpoints<'_> {
    /// Works out the owners for a part that reaches up to the last checkpoint.
    pub(super) fn judge(&self, part: &Part) -> Result<Verdicts> {
        let differences = self.differences(part.before, self.listing.number)?;
        let all = differences.iter().flat_map(|one| one.changes.iter().map(|change| (one.since, change)));
        if part.is_by_hand() {
            return Ok(Verdicts {
                v: stored::VERSION,
                owners: all.map(|_| Owner::Named).collect(),
                unseen: Vec::new(),
            });
        }
        let calls = calls::since(&self.store, part.since);
        let lingers = agents::find(&part.agent)
            .is_ok_and(|agent| !differences.is_empty() && (agent.has_result_hooks)(self.env, &self.root));
        let mut judge = Judge::new(&part.session, &self.root, &calls, lingers);
        let takers = only_copy::takers(&self.root, part.since, &judge.own, &differences);
        let owners = all.map(|(since, change)| {
            judge.since = since;
            let owner = judge.owner(change);
            let is_new = |to: &Stat| change.from.is_none_or(|from| from.stat.identity() != to.identity());
            let is_taken = change.to.is_some_and(|to| !to.is_folder() && is_new(&to.stat))
                && takers.iter().any(|call| runs_at(call, change.when.time(), 0));
            if owner.is_own() && is_taken { Owner::OnlyCopy } else { owner }
        });
        let owners = owners.collect();
        let named = judge.own.iter().filter(|call| call.start >= part.since).flat_map(|call| &call.before);
        let unseen = named.filter_map(|Named { path, stat, .. }| {
            let (path, name) = (files::path_of(&path.0), Name::of(&self.root, files::path_of(&path.0))?);
            let why = self
                .listing
                .get(&name.0)
                .err()
                .filter(|why| *why != Why::Worktree && !is_same(*stat, Stat::at(path)))?;
            Some((name, why))
        });
        Ok(Verdicts { v: stored::VERSION, owners, unseen: unseen.collect() })
    }

    /// For a part that has not ended, as far as the last checkpoint.
    pub fn account(&self, part: &Part) -> Result<Account> {
        let Verdicts { owners, unseen, .. } = match part.after {
            None => self.judge(part)?,
            Some(_) if part.has_changes => self.read(&part.file_name())?,
            Some(_) => Verdicts::default(),
        };
        let differences = if owners.is_empty() {
            Vec::new()
        } else {
            self.differences(part.before, part.after.unwrap_or(self.listing.number))?
        };
        let mut account = Account { changes: Vec::new(), unseen };
        let mut owners = owners.into_iter();
        for difference in differences {
            let moved_in = only_copy::moved_in(&difference);
            account.changes.extend(difference.changes.into_iter().zip(&mut owners).map(|(change, owner)| {
                let owner =
                    if owner.is_own() && moved_in.contains(&change.name) { Owner::OnlyCopy } else { owner };
                (change, owner)
            }));
        }
        Ok(account)
    }
}
