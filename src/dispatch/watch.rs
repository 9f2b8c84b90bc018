//! The signs of an unguarded session that its own messages give.

use super::Dispatcher;
use crate::adapter::Agent;
use crate::event::{Failure, Report, Route, Time};
use crate::hooks::tree::{self, Gates, Tree};
use crate::problem::Problem;
use crate::session::Cause;

const CALL_EVENTS: [&str; 3] = ["tool_use", "mcp_call", "permission_request"];

impl Dispatcher<'_> {
    /// Before the report's gates run. `is_unattended` tells whether a notice would have no reader.
    pub(super) fn watch(
        &mut self,
        agent: &Agent,
        report: &Report,
        is_unattended: &dyn Fn() -> bool,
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
                self.raise(
                    cause,
                    &format!("a call of {} ran without passing through the gates", tool.name),
                );
            }
            (Report::Prompt { .. }, _) => self.watch_mode(agent),
            (Report::ToolCall(_) | Report::Stop { .. }, _) => self.watch_prompts(agent),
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
                    self.refusal = (is_prompt && is_unattended()).then(|| refusal(&problem));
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
        if agent.is_ungated_in_editors
            && !record.session.watch.has_had_a_call
            && record.is_in_editor()
            && self.has_gates(agent, &CALL_EVENTS)
        {
            let title = agent.title;
            let why = if self.info.accepts.route == Route::Relay {
                format!("in an editor, the gates see only the calls that {title} asks you about")
            } else {
                format!(
                    "{title} shows no call to a gate while an editor drives it; under `tenter run` \
                     they see those that it asks you about"
                )
            };
            self.raise(Cause::NoCallHooks, &why);
        }
    }

    fn watch_prompts(&mut self, agent: &Agent) {
        let record = &self.open.record;
        if record.is_in_editor()
            && record.session.watch.awaits_a_prompt()
            && self.has_gates(agent, &["user_message", "agent_run_start"])
        {
            let why =
                format!("{} shows no prompt to a gate while an editor drives it", agent.title);
            self.raise(Cause::UnseenCall, &why);
        }
    }

    fn has_gates(&self, agent: &Agent, events: &[&str]) -> bool {
        let has = |tree: &Tree| Gates::of([tree]).count(agent, events) > 0;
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
