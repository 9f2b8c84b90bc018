//! One passage of reports and events through a session.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::held::Held;
use crate::config::Env;
use crate::event::{Answer, Decision, Event, Report, Takes, Time, Verdict};
use crate::hooks::{Engine, Occasion};
use crate::session::Moment;
use crate::store::journal::Line;
use crate::store::{Record, Shelf};
use crate::text;

/// How often an event's gates are asked again because a checkout has changed them meanwhile.
const MAX_LOOKS: usize = 5;

pub struct Passage<'a> {
    pub(super) held: Held<'a>,
    pub(super) engine: Engine<'a>,
    pub(super) moment: Moment<'a>,
    /// The agent's own message. Without one, events are derived.
    pub(super) native: Option<&'a str>,
    pub(super) hides_native: bool,
    /// The event's own folder.
    pub(super) cwd: PathBuf,
    pub(super) deadline: Instant,
    pub(super) answer: Answer,
}

impl<'a> Passage<'a> {
    /// For events that no message from the agent stands behind.
    pub fn derived(env: &'a Env, shelf: &'a Shelf, record: Record) -> Self {
        let cwd = PathBuf::from(&record.cwd);
        let engine = Engine::new(env, &cwd, &cwd);
        let moment = Moment { now: Time::now(), subagent: None, takes: Takes::NOTHING, reports: false };
        // A record that has been removed meanwhile must not come back.
        let held = Held::take(shelf.get(&record.id).map(|_| shelf), record);
        Self {
            held,
            engine,
            moment,
            native: None,
            hides_native: false,
            cwd,
            deadline: super::deadline(moment.takes),
            answer: Answer::default(),
        }
    }

    pub fn record(&mut self) -> &mut Record {
        &mut self.held.record
    }

    /// Fires the events that follow from `report`. False if that refused what the agent was about to do.
    pub fn report(&mut self, report: &Report) -> bool {
        self.moment.now = Time::now();
        for event in self.held.record.state.hear(report, &self.moment) {
            self.fire(&event);
            if self.answer.block_reason().is_some() && (event.admits_prompt() || event.admits_tool()) {
                return false;
            }
        }
        true
    }

    pub fn fire(&mut self, event: &Event) -> Verdict {
        let Record { agent, session, model, cwd: start, .. } = &self.held.record;
        let (agent, session, model, start) = (agent.clone(), session.clone(), model.clone(), start.clone());
        let occasion = Occasion {
            agent: agent.as_deref(),
            session: session.as_deref(),
            subagent: self.moment.subagent,
            model: model.as_deref(),
            start: Path::new(&start),
            native: self.native.filter(|_| !self.hides_native),
            derived: self.native.is_none(),
            ..Occasion::plain(event, &self.cwd)
        };
        let runner = std::process::id();
        let mut plan = self.engine.plan(&occasion);
        let mut looks_left = if event.steers_agent() { MAX_LOOKS } else { 0 };
        let (verdict, mut runs) = loop {
            if let Some(first) = plan.gates.first() {
                self.held.record.state.check(event, &first.name(), runner, &self.moment);
                self.held.release();
            }
            let (verdict, runs) = self.engine.judge(&plan, &occasion, self.moment.takes, self.deadline);
            if !plan.gates.is_empty() {
                self.held.lock();
                self.moment.now = Time::now();
            }
            let has_passed = verdict.failure.is_none() && looks_left > 0;
            match has_passed.then(|| self.engine.after_a_checkout(&plan, &occasion)).flatten() {
                Some(settled) => (plan, looks_left) = (settled, looks_left - 1),
                None => break (verdict, runs),
            }
        };
        for notice in &plan.notices {
            self.held.record.state.mailbox.post_notice_once(notice);
        }
        // The daemon's own events have no agent to answer, and no stop to turn into a notice.
        if !matches!(event, Event::Alert(_)) {
            self.held.record.state.judge(event, &verdict, runner, &self.moment, &mut self.answer);
        }
        runs.extend(self.engine.follow(&plan, &occasion, &verdict));
        runs.append(&mut plan.skipped);
        if !runs.is_empty() || !matches!(event, Event::StatusChange { .. } | Event::AgentIdle { .. }) {
            self.held
                .note(|line| line.event = Some(super::trace(&occasion, plan.unsure(event), &verdict, runs)));
        }
        if let Some(failed) = verdict.failure.as_ref().and_then(|failure| event.failed(failure)) {
            // The agent's own message would show an output that was replaced.
            self.hides_native |= verdict.output.is_some();
            self.fire(&failed);
        }
        verdict
    }

    /// Block beats allow across a call's events, so the gates of its permission request must be
    /// asked. The session remembers the approval until then.
    pub(super) fn defer_approval(&mut self, report: &Report) {
        if let (Report::ToolCall(tool), Decision::Allow) = (report, &self.answer.decision) {
            let request = Event::PermissionRequest { tool: tool.clone() };
            let occasion =
                Occasion { agent: self.held.record.agent.as_deref(), ..Occasion::plain(&request, &self.cwd) };
            if self.engine.plan(&occasion).has_gates() {
                self.answer.decision = Decision::Pass;
            }
        }
    }

    /// A call that was rewritten at its permission request has not met the gates of `tool_use` yet.
    pub(super) fn judge_approved_rewrite(&mut self, report: &Report) {
        if let (Report::Permission(_), Some(tool)) = (report, self.answer.rewritten.clone()) {
            self.report(&Report::ToolCall(tool));
        }
    }

    /// Saves, and starts the async scripts. Returns the record as saved.
    pub fn finish(mut self) -> Record {
        self.held.release();
        if let Err(error) = self.engine.launch() {
            let fault = Some(text::one_line(&format!("cannot start the async scripts: {error}"), 300));
            let _ = self.held.shelf.map(|shelf| {
                crate::store::journal::append(shelf, &[Line { fault, ..Line::about(&self.held.record.id) }])
            });
        }
        self.held.record
    }
}
