//! Whose each change of a turn is.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::calls::{self, Named};
use super::compare::Change;
use super::entry::{Stat, Why};
use super::judge::{Judge, is_same, runs_at};
use super::{Checkpoints, Name, Part, only_copy};
use crate::{agents, stored};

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

pub fn changes_in(accounts: &[Account]) -> impl Iterator<Item = &(Change, Owner)> {
    accounts.iter().flat_map(|account| &account.changes)
}

impl Checkpoints<'_> {
    /// Works out the owners for a part that reaches up to the last checkpoint.
    pub(super) fn judge(&self, part: &Part) -> Result<Verdicts> {
        let differences = self.differences(part.before, self.listing.number)?;
        let all =
            differences.iter().flat_map(|one| one.changes.iter().map(|change| (one.since, change)));
        if part.is_by_hand() {
            return Ok(Verdicts {
                v: stored::VERSION,
                owners: all.map(|_| Owner::Named).collect(),
                unseen: Vec::new(),
            });
        }
        let calls = calls::since(&self.store, part.since);
        let lingers = agents::find(&part.agent).is_ok_and(|agent| {
            !differences.is_empty() && (agent.has_result_hooks)(self.env, &self.root)
        });
        let mut judge = Judge::new(&part.session, &self.root, &calls, lingers);
        let takers = only_copy::takers(&self.root, part.since, &judge.own, &differences);
        let owners = all.map(|(since, change)| {
            judge.since = since;
            let owner = judge.owner(change);
            let is_taken = change.arrival().is_some_and(|to| !to.is_folder())
                && takers.iter().any(|call| runs_at(call, change.when.time(), 0));
            if owner.is_own() && is_taken { Owner::OnlyCopy } else { owner }
        });
        let owners = owners.collect();
        let named =
            judge.own.iter().filter(|call| call.start >= part.since).flat_map(|call| &call.before);
        let unseen = named.filter_map(|Named { path, stat, .. }| {
            let name = Name::of(&self.root, path.as_path())?;
            let why =
                self.listing.get(&name.0).err().filter(|why| {
                    *why != Why::Worktree && !is_same(*stat, Stat::at(path.as_path()))
                })?;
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
            for (change, owner) in difference.changes.into_iter().zip(&mut owners) {
                let is_only_copy = owner.is_own() && moved_in.contains(&change.name);
                account.changes.push((change, if is_only_copy { Owner::OnlyCopy } else { owner }));
            }
        }
        Ok(account)
    }
}
