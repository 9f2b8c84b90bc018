//! Watches whether Tenter has its effect on a session, and keeps the sign that it has not.
//!
//! A false alarm would teach the user to pass over the true ones, so any doubt counts for the
//! agent.

use serde::{Deserialize, Serialize};

use crate::event::{Report, Time, Tool, ToolKind};
use crate::text::{fingerprint, one_line};

const MAX_CALLS: usize = 32;

/// Ordered by weight. A sign gives way only to a weightier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Untrusted,
    /// The agent works, and calls no hook.
    NoHooks,
    /// It was started in a mode in which it calls none for its tools.
    NoCallHooks,
    UnseenCall,
    BlockedCallRan,
}

/// It quotes no call, since it outlasts the texts of its session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sign {
    pub cause: Cause,
    pub why: String,
    pub at: Time,
    /// It has had its alert.
    pub is_told: bool,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign: Option<Sign>,
    /// The gate that failed at the last end of a turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing_gate: Option<String>,
    pub has_had_a_call: bool,
    /// It has started, and has had no prompt yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_unprompted: bool,
    /// No call can have begun before this record did.
    is_complete: bool,
    /// The calls that have a verdict and no result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    passed: Vec<Call>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    blocked: Vec<Call>,
    /// How many passed calls had to make room. Each excuses one result.
    dropped: u32,
    /// The key of the last result, until the next call or prompt. An agent may run two equal calls
    /// as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    last: Option<u64>,
}

/// Its id, its kind and its key.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Call(Option<u64>, ToolKind, u64);

impl Call {
    fn of(tool: &Tool) -> Self {
        Self(tool.id.as_ref().map(fingerprint), tool.kind, tool.key())
    }

    fn has_id_of(self, other: Self) -> bool {
        self.0.is_some() && self.0 == other.0
    }

    fn is(self, other: Self) -> bool {
        if self.0.is_some() && other.0.is_some() { self.0 == other.0 } else { self.2 == other.2 }
    }
}

/// Removes the latest call that fits.
fn take(calls: &mut Vec<Call>, fits: impl Fn(Call) -> bool) -> bool {
    calls.iter().rposition(|call| fits(*call)).map(|index| calls.remove(index)).is_some()
}

/// Returns whether the oldest had to make room.
fn push(calls: &mut Vec<Call>, call: Call) -> bool {
    calls.push(call);
    calls.drain(..calls.len().saturating_sub(MAX_CALLS)).count() > 0
}

impl Watch {
    pub(super) fn without_calls(&self) -> Self {
        Self { sign: self.sign.clone(), failing_gate: self.failing_gate.clone(), ..Self::default() }
    }

    /// Some of its calls may be missing, so a result proves nothing until the next prompt.
    pub fn lose_track(&mut self) {
        self.is_complete = false;
    }

    pub fn raise(&mut self, cause: Cause, why: &str, now: Time) {
        if self.sign.as_ref().is_none_or(|sign| sign.cause < cause) {
            self.sign = Some(Sign { cause, why: one_line(why, 600), at: now, is_told: false });
        }
    }

    pub fn shows(&self, cause: Cause) -> bool {
        self.sign.as_ref().is_some_and(|sign| sign.cause == cause)
    }

    pub fn withdraw(&mut self, cause: Cause) {
        self.sign.take_if(|sign| sign.cause == cause);
    }

    pub fn awaits_a_prompt(&self) -> bool {
        self.is_unprompted
    }

    pub fn awaits_alert(&self) -> bool {
        self.sign.as_ref().is_some_and(|sign| !sign.is_told)
    }

    /// Takes a report before its gates run. Returns what is wrong with it, if it is a result.
    pub fn hear(&mut self, report: &Report) -> Option<Cause> {
        match report {
            // A session that is resumed has a new process, perhaps with its settings mended.
            Report::Started { source } => {
                self.is_unprompted = source == "startup" && !self.is_complete;
                self.sign.take_if(|sign| sign.cause != Cause::Untrusted);
            }
            Report::Prompt { .. } => {
                (self.is_complete, self.is_unprompted, self.last) = (true, false, None);
            }
            Report::ToolDone { tool, ok, output } if !tool.is_told_again => {
                // Agents also report a call as failed that was denied, or was not even valid.
                let has_run = *ok != Some(false) || output.starts_with("Exit code ");
                return self.result(Call::of(tool), has_run);
            }
            _ => {}
        }
        None
    }

    fn result(&mut self, done: Call, has_run: bool) -> Option<Cause> {
        let is_twin = self.last.replace(done.2) == Some(done.2);
        if take(&mut self.passed, |call| call.is(done)) || !has_run {
            return None;
        }
        if take(&mut self.blocked, |call| call.has_id_of(done)) {
            return Some(Cause::BlockedCallRan);
        }
        // The agent, or a hook of another's, may have changed the call since its gates.
        if is_twin || take(&mut self.passed, |call| call.1 == done.1) {
            return None;
        }
        if self.dropped > 0 {
            self.dropped -= 1;
            return None;
        }
        if take(&mut self.blocked, |call| call.is(done)) {
            return Some(Cause::BlockedCallRan);
        }
        self.is_complete.then_some(Cause::UnseenCall)
    }

    /// Takes a report once the agent's answer stands. `rewritten` is the call in that answer.
    pub fn note_answer(&mut self, report: &Report, rewritten: Option<&Tool>, is_blocked: bool) {
        match report {
            Report::ToolCall(tool) => {
                self.last = None;
                if !tool.is_relayed {
                    self.has_had_a_call = true;
                    self.withdraw(Cause::NoCallHooks);
                }
                let call = Call::of(rewritten.unwrap_or(tool));
                if is_blocked {
                    push(&mut self.blocked, call);
                } else {
                    // The user may have allowed it since, and some models use an id again.
                    self.blocked.retain(|earlier| !earlier.is(call));
                    self.dropped += u32::from(push(&mut self.passed, call));
                }
            }
            // A request for approval may have no id, and then fits either of two equal calls.
            Report::Permission(tool) if is_blocked => {
                let asked = Call::of(tool);
                let fitting: Vec<_> = self.passed.iter().filter(|call| call.is(asked)).collect();
                if let [&call] = fitting[..] {
                    self.passed.retain(|other| *other != call);
                    push(&mut self.blocked, call);
                }
            }
            _ => {}
        }
    }
}
