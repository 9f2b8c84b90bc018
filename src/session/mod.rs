//! One session's state machine. Pure: inputs and the time go in, events and an answer come out.

mod access;
mod blocks;
mod calls;
mod derive;
mod dialogs;
mod evidence;
mod mailbox;
mod requests;
mod status;
#[cfg(test)]
mod tests;
mod turns;
mod watch;

use serde::{Deserialize, Serialize};

use crate::event::{Accepts, Answer, Decision, Event, Report, Route, Time, Verdict, merge_fields};
use crate::text::one_line;
use blocks::Blocks;
use derive::Derived;
use mailbox::Mailbox;
use status::Tracker;
use turns::{Effect, Turns};

pub use blocks::{Blocked, PASS_LASTS, way_past_all_gates};
pub use evidence::weigh;
pub use requests::Pending;
pub use watch::{Cause, Watch};

/// How much of a call a notice shows.
pub const CALL_CHARS: usize = 60;

/// What the session needs to know of the message that a report came in.
#[derive(Debug, Clone, Copy)]
pub struct MessageInfo<'a> {
    pub now: Time,
    pub subagent: Option<&'a str>,
    pub accepts: Accepts,
    /// Whether hooks may speak about status (the `reports` setting).
    pub reports: bool,
}

impl MessageInfo<'_> {
    /// For an event that says nothing of the status.
    pub fn silent(accepts: Accepts) -> Self {
        Self { now: Time::now(), subagent: None, accepts, reports: false }
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    #[serde(rename = "flow")]
    turns: Turns,
    #[serde(rename = "standing")]
    status: Tracker,
    mailbox: Mailbox,
    /// Events that the agent left out, for the daemon to fire.
    #[serde(rename = "owed")]
    derived: Vec<(Derived, Time)>,
    #[serde(skip_serializing_if = "Blocks::is_empty")]
    blocks: Blocks,
    /// The start of the last stop that the user has seen.
    looked: Time,
    pub watch: Watch,
}

impl Session {
    /// Takes a report and returns the events that follow from it, in order.
    pub fn hear(&mut self, report: &Report, info: &MessageInfo) -> Vec<Event> {
        if self.turns.is_echo(report) {
            return Vec::new();
        }
        match report {
            Report::Prompt { .. } if !self.status.turn.state.is_running() => self.blocks.count = 0,
            Report::Started { .. } | Report::Ended { .. } => self.blocks.resting.clear(),
            Report::RequestClosed { request } => drop(self.close_request(request, info.now)),
            _ => {}
        }
        if info.reports {
            self.status.hear(report, info);
        }
        self.turns.events(report, info.subagent)
    }

    /// Notes that process `runner` is about to run `event`'s gates.
    pub fn begin_gates(&mut self, event: &Event, gate: &str, runner: u32, info: &MessageInfo) {
        if info.reports && event.steers_agent() {
            self.status.begin_check(runner, gate, info.now);
        }
    }

    /// Takes the verdict on an event, and adds what follows from it to the agent's answer.
    /// Returns the id of the call, if a request for it has opened.
    pub fn apply_verdict(
        &mut self,
        event: &Event,
        verdict: &Verdict,
        runner: u32,
        info: &MessageInfo,
        answer: &mut Answer,
    ) -> Option<String> {
        let effect = self.turns.decide(event, verdict, info);
        if let Event::AgentComplete { .. } = event {
            self.watch.failing_gate = verdict.failure.as_ref().map(|failure| failure.hook.clone());
        }
        let mut opened = None;
        if info.reports {
            let request = self.request_after((event, verdict, &effect), runner, info);
            opened = self.status.on_verdict((event, verdict, &effect), request, runner, info);
        }
        if opened.is_some() && info.accepts.route != Route::Keys {
            answer.request.clone_from(&opened);
        }
        for text in &verdict.context {
            self.post_context(info.subagent, text);
        }
        // A notice may be shown long after its call, or beside another.
        let about = |text: &str| match event.tool() {
            Some(tool) => format!("{text} (about `{}`)", one_line(&tool.summary(), CALL_CHARS)),
            None => text.to_owned(),
        };
        for text in &verdict.notices {
            self.post_notice(&about(text));
        }
        match effect {
            Effect::Decided(decision) => {
                answer.decision = decision.max(std::mem::take(&mut answer.decision));
            }
            Effect::Unheeded(notice) | Effect::GaveUp(notice) => self.post_notice(&about(&notice)),
        }
        if info.accepts.output && verdict.output.is_some() {
            answer.output.clone_from(&verdict.output);
        }
        merge_fields(&mut answer.claude_fields, verdict.claude_fields.clone());
        if answer.block_reason().is_some() {
            answer.rewritten = None;
            answer.request.take().and_then(|id| self.close_request(&id, info.now));
        } else if verdict.rewritten.is_some() {
            answer.rewritten.clone_from(&verdict.rewritten);
        }
        opened
    }

    /// Says whether this state will be lost, so that nothing can be counted or remembered.
    pub fn set_unsaved(&mut self, is_unsaved: bool) {
        self.turns.is_unsaved = is_unsaved;
    }

    /// An ended session without its prompts, commands and messages.
    pub fn without_texts(&self) -> Self {
        let (turns, status) = (self.turns.without_texts(), self.status.without_texts());
        let (derived, watch) = (self.derived.clone(), self.watch.without_calls());
        Self { turns, status, derived, watch, ..Self::default() }
    }

    /// Adds the waiting context and notices that this message can carry.
    pub fn deliver(&mut self, info: &MessageInfo, answer: &mut Answer) {
        // Agents drop the context that comes with a block, so it waits for the next chance.
        if info.accepts.context && !matches!(answer.decision, Decision::Block(_)) {
            answer.context = self.mailbox.take_context(info.subagent);
        }
        match &mut answer.decision {
            _ if info.subagent.is_some() => {}
            Decision::Block(reason) if info.accepts.notice_in_reason => {
                reason.extend(self.mailbox.take_notices().map(|notices| format!("\n{notices}")));
            }
            _ if info.accepts.notice => answer.notice = self.mailbox.take_notices(),
            _ => {}
        }
    }
}
