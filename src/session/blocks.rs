//! The calls that gates have blocked, and those that the user has then allowed.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Session;
use super::calls::exact;
use super::mailbox::push_bounded;
use super::requests::new_id;
use crate::event::{Failure, GateId, Time, Tool};
use crate::text::{self, fingerprint};

/// How long an allowed call may take to come again.
pub const PASS_LASTS: Duration = Duration::from_mins(10);
const MAX_KEPT: usize = 8;
const MAX_RESTING: usize = 64;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Blocks {
    /// In this turn.
    pub count: u32,
    recent: Vec<Blocked>,
    passes: Vec<Pass>,
    /// The gates that no call of this session meets any more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resting: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blocked {
    pub id: String,
    pub at: Time,
    pub summary: String,
    /// The gate's file name.
    pub hook: String,
    pub reason: String,
    pub gate: Option<GateId>,
    /// The user has allowed it, which works once.
    pub is_allowed: bool,
    call: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Pass {
    call: u64,
    gate: String,
    given: Time,
    /// The call is on its way, and gets the pass back if another gate stops it.
    is_spent: bool,
}

impl Pass {
    fn is_for(&self, blocked: &Blocked) -> bool {
        self.call == blocked.call
            && blocked.gate.as_ref().is_some_and(|gate| gate.identity == self.gate)
    }
}

/// The same command or input in the same folder.
fn call_key(tool: &Tool, cwd: &Path) -> u64 {
    fingerprint(&(&tool.name, exact(tool, None), tool.workdir.as_deref().map_or(cwd, Path::new)))
}

impl Blocks {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Blocked {
    pub fn can_be_allowed(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| !gate.is_final)
    }

    /// Whether the user has yet to allow it, and can.
    fn is_open(&self) -> bool {
        self.can_be_allowed() && !self.is_allowed
    }

    /// How the user lets it through. `session` is the record's id.
    pub fn way_through(&self, session: &str) -> String {
        match &self.gate {
            _ if self.can_be_allowed() => {
                format!("`tenter allow {}` lets this call through once", self.id)
            }
            Some(_) => format!("{} is final; {}", self.hook, way_past_all_gates(session)),
            None => way_past_all_gates(session),
        }
    }
}

pub fn way_past_all_gates(session: &str) -> String {
    format!("`tenter off --session {session} --for 5m` lifts all gates of this session")
}

impl Session {
    pub fn blocked_in_turn(&self) -> u32 {
        self.blocks.count
    }

    /// The latest first.
    pub fn blocked_calls(&self) -> impl Iterator<Item = &Blocked> {
        self.blocks.recent.iter().rev()
    }

    /// A call that has waited as a request keeps that `id`.
    pub fn note_block(
        &mut self,
        (tool, cwd): (&Tool, &Path),
        failure: &Failure,
        (id, runner): (Option<String>, u32),
        now: Time,
    ) -> Blocked {
        let (call, gate) = (call_key(tool, cwd), failure.gate.clone());
        for pass in self.blocks.passes.iter_mut().filter(|pass| pass.call == call) {
            pass.is_spent &= gate.as_ref().is_some_and(|gate| gate.identity == pass.gate);
        }
        let blocked = Blocked {
            id: id.unwrap_or_else(|| new_id(tool, runner, now)),
            at: now,
            summary: tool.summary(),
            hook: failure.hook.clone(),
            reason: text::one_line(&failure.reason, 300),
            gate,
            is_allowed: false,
            call,
        };
        self.blocks.count += 1;
        push_bounded(&mut self.blocks.recent, blocked.clone(), MAX_KEPT);
        blocked
    }

    /// Lets a blocked call past the gate that blocked it, when it comes again. False if that cannot
    /// be, or was done.
    pub fn allow(&mut self, id: &str, now: Time) -> bool {
        let found = self.blocks.recent.iter().find(|blocked| blocked.id == id && blocked.is_open());
        let Some(Blocked { call, gate: Some(gate), .. }) = found.cloned() else { return false };
        // A model that tried several times has one call to be allowed, not several.
        for alike in self.blocks.recent.iter_mut().filter(|other| other.call == call) {
            alike.is_allowed |= alike.gate.as_ref() == Some(&gate);
        }
        self.blocks.passes.retain(|pass| pass.call != call || pass.gate != gate.identity);
        let pass = Pass { call, gate: gate.identity, given: now, is_spent: false };
        push_bounded(&mut self.blocks.passes, pass, MAX_KEPT);
        true
    }

    /// Lets all calls past the gate that blocked this one, until the session ends. False if that
    /// cannot be.
    pub fn rest_gate(&mut self, id: &str) -> bool {
        let found = self.blocked_calls().find(|it| it.id == id && it.can_be_allowed());
        let Some(gate) = found.and_then(|blocked| blocked.gate.clone()) else { return false };
        for alike in &mut self.blocks.recent {
            alike.is_allowed |= alike.gate.as_ref() == Some(&gate);
        }
        push_bounded(&mut self.blocks.resting, gate.identity, MAX_RESTING);
        true
    }

    /// Ends the rest of the gate that blocked this call, or of all. Returns how many rested.
    pub fn wake_gates(&mut self, id: Option<&str>) -> usize {
        let named =
            self.blocked_calls().find(|it| Some(&*it.id) == id).and_then(|it| it.gate.clone());
        let is_meant = |gate: &mut String| {
            id.is_none() || named.as_ref().is_some_and(|it| it.identity == *gate)
        };
        self.blocks.resting.extract_if(.., is_meant).count()
    }

    /// The blocked calls that the user could allow, each once. The latest first.
    pub fn allowable_calls(&self) -> impl Iterator<Item = &Blocked> {
        self.blocked_calls().filter(|blocked| blocked.is_open()).unique_by(|blocked| blocked.call)
    }

    /// Whether `blocked` was allowed, and its pass can still be used.
    pub fn has_pass(&self, blocked: &Blocked, now: Time) -> bool {
        let is_good = |pass: &Pass| !pass.is_spent && now.since(pass.given) < PASS_LASTS;
        blocked.is_allowed
            && self.blocks.passes.iter().any(|pass| pass.is_for(blocked) && is_good(pass))
    }

    /// Takes back the pass of a blocked call, which can then be allowed again. False if it has
    /// none.
    pub fn revoke(&mut self, id: &str, now: Time) -> bool {
        let is_it = |blocked: &&Blocked| blocked.id == id && self.has_pass(blocked, now);
        let Some(blocked) = self.blocked_calls().find(is_it).cloned() else { return false };
        self.blocks.passes.retain(|pass| !pass.is_for(&blocked));
        for alike in self.blocks.recent.iter_mut().filter(|other| other.call == blocked.call) {
            alike.is_allowed &= alike.gate != blocked.gate;
        }
        true
    }

    /// Uses up the call's passes for those of `gates` that it has one for, and returns these with
    /// those that rest.
    /// `is_new` says that this is the call's first event.
    pub fn spend_passes(
        &mut self,
        (tool, cwd): (&Tool, &Path),
        gates: impl Fn(&str) -> bool,
        is_new: bool,
        now: Time,
    ) -> Vec<String> {
        let passes = &mut self.blocks.passes;
        passes.retain(|pass| now.since(pass.given) < PASS_LASTS);
        let resting = self.blocks.resting.iter().filter(|gate| gates(gate)).cloned();
        if passes.is_empty() {
            return resting.collect();
        }
        let call = call_key(tool, cwd);
        passes.retain(|pass| !(is_new && pass.is_spent && pass.call == call));
        let due = passes.iter_mut().filter(|it| it.call == call && !it.is_spent && gates(&it.gate));
        due.update(|pass| pass.is_spent = true)
            .map(|pass| pass.gate.clone())
            .chain(resting)
            .collect()
    }
}
