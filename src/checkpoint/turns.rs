//! The list of a project's turns.

use std::fs;

use anyhow::{Context, Result, bail};
use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::entry::Nanos;
use super::{Account, Checkpoints};
use crate::event::Time;
use crate::os::files;
use crate::problem::Problem;
use crate::stored::{self, Unreadable};

pub const FILE: &str = "turns.json";
pub const VERSION: u64 = 2;

/// Where the project's repository stood.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
#[derive(Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

/// A session's time at work in one project. A turn has several if it enters a worktree, or goes
/// on after a stop.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    /// Tenter's id of it.
    pub session: String,
    /// Empty for a checkpoint that was taken by hand.
    pub agent: String,
    /// When its turn began, which tells that turn from the session's others.
    pub turn: Time,
    /// Its start.
    pub prompt: String,
    pub began: Time,
    pub ended: Option<Time>,
    /// Why it cannot be undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// At its start and at its end.
    pub heads: [Head; 2],
    /// The numbers of its first and last checkpoint, and the time of the first.
    pub(super) before: u64,
    pub(super) after: Option<u64>,
    pub(super) since: Nanos,
    pub(super) has_changes: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turns {
    pub(super) v: u64,
    /// For whoever looks into the folder.
    pub(super) project: String,
    /// Oldest first, of all sessions.
    pub parts: Vec<Part>,
    /// What a session's model has yet to be told of an undo or a redo, with the time of that undo.
    pub news: Vec<(String, Time, String)>,
    /// Turns were dropped before `keep` had ended.
    pub has_lost_some: bool,
    pub(super) has_told_of_that: bool,
}

impl Part {
    pub fn new(session: &str, agent: &str, turn: Time, prompt: &str) -> Self {
        let [session, agent, prompt] = [session, agent, prompt].map(str::to_owned);
        Self { session, agent, turn, prompt, began: Time::now(), ..Self::default() }
    }

    pub fn is_open(&self) -> bool {
        self.ended.is_none()
    }

    pub(super) fn last_time(&self) -> Time {
        self.ended.unwrap_or(self.began)
    }

    pub fn is_by_hand(&self) -> bool {
        self.agent.is_empty()
    }

    pub(super) fn file_name(&self) -> String {
        format!("owners-{}-{}-{}.json", self.session, self.began.0, self.before)
    }

    pub fn fail(&mut self, cause: &str) {
        (self.fault, self.ended, self.after) =
            (Some(cause.to_owned()), Some(Time::now()), Some(self.before));
    }
}

impl Turns {
    pub(super) fn last_number(&self) -> u64 {
        self.parts.iter().map(|part| part.after.unwrap_or(part.before)).max().unwrap_or(0)
    }
}

impl Checkpoints<'_> {
    pub(super) fn load_turns(&mut self) -> Result<()> {
        let path = self.folder.join(FILE);
        let bytes = files::if_present(fs::read(&path))
            .with_context(|| format!("cannot read {}", path.display()))?;
        let Some(bytes) = bytes else { return Ok(()) };
        match (stored::version(&bytes), serde_json::from_slice(&bytes)) {
            (Some(1), _) => self.migrate(&bytes)?,
            (Some(VERSION), Ok(turns)) => self.turns = turns,
            (Some(v), _) if v > VERSION => {
                let cause = format!("{} is left alone: {}", path.display(), Unreadable::Newer(v));
                bail!(Problem::new(cause, stored::UPDATE))
            }
            _ => self.store.set_aside(&path)?,
        }
        Ok(())
    }

    pub fn save(&mut self) -> Result<()> {
        (self.turns.v, self.turns.project) = (VERSION, self.root.to_string_lossy().into_owned());
        self.write(FILE, &self.turns)
    }

    /// Has `part` begin at the checkpoint that was just taken.
    pub fn begin(&mut self, part: Part) {
        if part.fault.is_some() {
            self.drop_old_failures();
        }
        let (before, since, head) = (self.listing.number, self.listing.taken, &self.listing.head);
        self.turns.parts.push(Part { before, since, heads: [head.clone(), head.clone()], ..part });
    }

    /// Has the open parts of `session` end there, and those of sessions that are gone.
    pub fn end(&mut self, session: &str) -> Result<()> {
        let is_gone = |id: &str| {
            self.store.get(id).is_none_or(|record| !record.is_live() || record.is_agent_gone())
        };
        let is_due = |part: &Part| {
            part.is_open()
                && (part.session == session || (!part.is_by_hand() && is_gone(&part.session)))
        };
        let due: Vec<usize> =
            (0..self.turns.parts.len()).filter(|place| is_due(&self.turns.parts[*place])).collect();
        for place in due {
            let mut part = self.turns.parts[place].clone();
            match self.judge(&part) {
                Ok(verdicts) => {
                    part.has_changes = !verdicts.owners.is_empty() || !verdicts.unseen.is_empty();
                    if part.has_changes {
                        self.write(&part.file_name(), &verdicts)?;
                    }
                    (part.ended, part.after, part.heads[1]) =
                        (Some(Time::now()), Some(self.listing.number), self.listing.head.clone());
                }
                Err(error) => part.fail(&format!("{error:#}")),
            }
            self.turns.parts[place] = part;
        }
        Ok(())
    }

    pub(super) fn fail_open_parts(&mut self, cause: &str) {
        self.turns.parts.iter_mut().filter(|part| part.is_open()).for_each(|part| part.fail(cause));
    }

    /// Those of these turns of a session that can be undone.
    pub fn parts_of<'s>(
        &'s self,
        session: &'s str,
        turns: &'s [Time],
    ) -> impl Iterator<Item = &'s Part> {
        self.turns.parts.iter().filter(move |part| {
            part.session == session && turns.contains(&part.turn) && part.fault.is_none()
        })
    }

    pub fn accounts(&self, session: &str, turns: &[Time]) -> Result<Vec<Account>> {
        self.parts_of(session, turns).map(|part| self.account(part)).collect()
    }

    pub fn has_open_part(&self, session: &str) -> bool {
        self.turns.parts.iter().any(|part| part.is_open() && part.session == session)
    }

    /// Where the repository stood at the last checkpoint.
    pub fn head_now(&self) -> &Head {
        &self.listing.head
    }
}
