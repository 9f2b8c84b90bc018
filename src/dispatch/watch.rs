//! The signs of an unguarded session that its own messages give.

use super::Dispatcher;
use crate::adapter::{Agent, has_words};
use crate::event::{Failure, Report, Time};
use crate::hooks::tree::{self, Tree};
use crate::os::process::Process;
use crate::problem::Problem;
use crate::session::Cause;
use crate::store::Record;

const CALL_EVENTS: [&str; 3] = ["tool_use", "mcp_call", "permission_request"];

/// The arguments of a session's agent, if its process is known.
pub fn args_of(record: &Record) -> Option<Vec<String>> {
    Some(Process::of(record.own_process()?.pid)?.args())
}

impl Dispatcher<'_> {
    /// Before the report's gates run. `is_unattended` tells whether a notice would have no reader.
    pub(super) fn watch(
        &mut self,
        agent: &Agent,
        report: &Report,
        is_unattended: &dyn Fn(&Record) -> bool,
    ) {
        let cause = self.open.record.session.watch.hear(report);
        self.has_run_despite_block = cause == Some(Cause::BlockedCallRan);
        match (report, cause) {
            (Report::ToolDone { tool, .. }, Some(cause @ Cause::BlockedCallRan)) => {
                let why = format!(
                    "a call of {} ran although a gate had blocked it; `tenter history --blocked` \
                     shows it",
                    tool.name
                );
                self.raise(cause, &why);
            }
            (Report::ToolDone { tool, .. }, Some(cause)) if self.has_gates(agent, &CALL_EVENTS) => {
                self.raise(cause, &format!("a call of {} ran that no gate had seen", tool.name));
            }
            (Report::Prompt { .. }, _) => self.watch_mode(agent),
            _ => {}
        }
        let is_prompt = matches!(report, Report::Prompt { .. });
        if is_prompt
            || matches!(report, Report::Started { .. })
            || self.open.record.session.watch.shows(Cause::Untrusted)
        {
            match tree::awaiting_trust(self.runner.env, self.runner.trees(), agent) {
                Some(problem) => {
                    self.raise(Cause::Untrusted, &problem.sentence());
                    self.refusal =
                        (is_prompt && is_unattended(&self.open.record)).then(|| refusal(&problem));
                }
                None => self.open.record.session.watch.withdraw(Cause::Untrusted),
            }
        }
    }

    /// The agent's `notify` program has told of a turn.
    pub(super) fn watch_notification(&mut self, agent: &Agent) {
        if !self.open.record.guarded && self.has_gates(agent, &agent.events()) {
            self.open.record.note_missing_hooks();
        }
    }

    fn watch_mode(&mut self, agent: &Agent) {
        let record = &self.open.record;
        if !agent.ungated_words.is_empty()
            && !record.session.watch.has_had_a_call
            && args_of(record).is_some_and(|args| has_words(&args, agent.ungated_words))
            && self.has_gates(agent, &CALL_EVENTS)
        {
            let title = agent.title;
            let why = format!("{title} shows no call to a gate while an editor drives it");
            self.raise(Cause::NoCallHooks, &why);
        }
    }

    fn has_gates(&self, agent: &Agent, events: &[&str]) -> bool {
        let has = |tree: &Tree| tree.count_gates(agent.name, events) > 0;
        self.runner.trees().iter().any(has)
    }

    fn raise(&mut self, cause: Cause, why: &str) {
        self.open.record.session.watch.raise(cause, why, Time::now());
    }
}

fn refusal(problem: &Problem) -> Failure {
    let reason = format!("Tenter refuses a prompt without a UI here: {}.", problem.sentence());
    Failure { hook: "trust".to_owned(), exit_code: None, reason, gate: None }
}
