//! One session's state machine. Pure: inputs and the time go in, events and an answer come out.

mod calls;
mod derive;
mod evidence;
mod flow;
mod mailbox;
mod standing;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use derive::Owed;
pub use evidence::weigh;
pub use flow::{Flow, MAX_TRIES, Outcome};
pub use mailbox::Mailbox;
pub use standing::{Change, Standing};

use crate::event::{Answer, Decision, Event, Report, Takes, Time, Verdict, merge_fields};

/// The circumstances of one message from the agent.
#[derive(Debug, Clone, Copy)]
pub struct Moment<'a> {
    pub now: Time,
    pub subagent: Option<&'a str>,
    pub takes: Takes,
    /// Whether hooks may speak about status (the `reports` setting).
    pub reports: bool,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub flow: Flow,
    pub standing: Standing,
    pub mailbox: Mailbox,
    /// Events that the agent left out, for the daemon to fire.
    pub owed: Vec<(Owed, Time)>,
}

impl Session {
    /// Takes a report and returns the events that follow from it, in order.
    pub fn hear(&mut self, report: &Report, moment: &Moment) -> Vec<Event> {
        if self.flow.is_echo(report) {
            return Vec::new();
        }
        if moment.reports {
            self.standing.hear(report, moment);
        }
        self.flow.events(report, moment.subagent)
    }

    /// Notes that process `runner` is about to run `event`'s gates.
    pub fn check(&mut self, event: &Event, gate: &str, runner: u32, moment: &Moment) {
        if moment.reports && event.steers_agent() {
            self.standing.begin_check(runner, gate, moment.now);
        }
    }

    /// Takes the verdict on an event, and adds what follows from it to the agent's answer.
    pub fn judge(
        &mut self,
        event: &Event,
        verdict: &Verdict,
        runner: u32,
        moment: &Moment,
        answer: &mut Answer,
    ) {
        let outcome = self.flow.judge(event, verdict, moment);
        if moment.reports {
            self.standing.judge(event, verdict, &outcome, runner, moment);
        }
        for text in &verdict.context {
            self.mailbox.post_context(moment.subagent, text);
        }
        for text in &verdict.notices {
            self.mailbox.post_notice(text);
        }
        match outcome {
            Outcome::Decided(decision) => {
                answer.decision = decision.max(std::mem::take(&mut answer.decision));
            }
            Outcome::Unheeded(notice) | Outcome::GaveUp(notice) => self.mailbox.post_notice(&notice),
        }
        if moment.takes.output && verdict.output.is_some() {
            answer.output.clone_from(&verdict.output);
        }
        merge_fields(&mut answer.claude_fields, verdict.claude_fields.clone());
        if answer.block_reason().is_some() {
            answer.rewritten = None;
        } else if verdict.rewritten.is_some() {
            answer.rewritten.clone_from(&verdict.rewritten);
        }
    }

    /// Adds the waiting context and notices that this message can carry.
    pub fn deliver(&mut self, moment: &Moment, answer: &mut Answer) {
        // Agents drop the context that comes with a block, so it waits for the next chance.
        if moment.takes.context && !matches!(answer.decision, Decision::Block(_)) {
            answer.context = self.mailbox.take_context(moment.subagent);
        }
        if moment.takes.notice && moment.subagent.is_none() {
            answer.notice = self.mailbox.take_notices();
        }
    }
}
