//! The one way of every event to its scripts, be it from an agent, the user or the daemon.
//!
//! It locks the record, steps the session, saves and unlocks, runs the gates, and steps again with
//! the verdict. No lock is held while a script runs.

pub mod checkpoints;
pub mod editors;
pub mod exits;
mod folders;
mod history;
pub mod hook;
mod identity;
mod jobs;
pub mod manual;
pub mod replay;
mod requests;
pub mod sandboxed;
mod secrets;
pub mod wake;
mod watch;
mod work;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::config::Env;
use crate::event::{Accepts, Answer, Event, Failure, Run, Time, Tool, Verdict};
use crate::facts::secrets::Secrets;
use crate::hooks::run::{Given, Payload, Plan, Runner, supervisor};
use crate::session::MessageInfo;
use crate::store::history::History;
use crate::store::journal::{self, NO_SESSION, Trace};
use crate::store::{OpenRecord, Record, SecretFiles, Store, deliveries};
use crate::text;
use checkpoints::Checkpointer;
use history::Judged;
use requests::Waiting;

/// How often an event's gates are asked again because a checkout has changed them meanwhile.
const MAX_CHECKOUTS: usize = 5;

#[derive(Clone, Copy)]
enum Trigger<'a> {
    /// With its message.
    Agent(&'a str),
    /// With `--data`, if there was any.
    User(Option<&'a Given>),
    Rehearsal(Option<&'a Given>),
    Daemon,
}

/// Fires the events of one message, command or change of status.
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Dispatcher<'a> {
    open: OpenRecord<'a>,
    runner: Runner<'a>,
    trigger: Trigger<'a>,
    info: MessageInfo<'a>,
    /// The events' own folder.
    cwd: PathBuf,
    deadline: Instant,
    answer: Answer,
    /// Set for an agent's message.
    waiting: Option<Waiting<'a>>,
    /// Absent for a rehearsal.
    history: Option<History>,
    /// Absent where no checkpoint is taken.
    checkpointer: Option<Checkpointer>,
    /// The outcome of a search for secret files that was made ahead, with its notice.
    searched: Option<(Option<SecretFiles>, Option<String>)>,
    /// A session has begun or ended, which is when old texts are forgotten.
    has_turnover: bool,
    /// The user has said yes, or no, to this message's call.
    is_confirmed: bool,
    is_declined: bool,
    /// Why this message's prompt is refused before any gate is asked.
    refusal: Option<Failure>,
    /// The result at hand is that of a blocked call.
    has_run_despite_block: bool,
}

/// When the daemon saw what an agent left out, and since when it has been watching.
#[derive(Clone, Copy)]
pub struct Seen {
    pub at: Time,
    pub since: Time,
}

/// What came of one event.
#[derive(Default)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The event's scripts, then those of the `hook_failed` that it caused.
    pub runs: Vec<Run>,
    /// What the user should know about the trees.
    pub notices: Vec<String>,
    /// The call, with its facts.
    pub tool: Option<Arc<Tool>>,
}

impl<'a> Dispatcher<'a> {
    fn new(
        open: OpenRecord<'a>,
        mut runner: Runner<'a>,
        trigger: Trigger<'a>,
        info: MessageInfo<'a>,
        cwd: &Path,
    ) -> Self {
        let (cwd, deadline) = (cwd.to_owned(), deadline(info.accepts));
        if open.record.is_off() {
            runner.switch_off();
        }
        let answer = Answer::default();
        Self {
            open,
            runner,
            trigger,
            info,
            cwd,
            deadline,
            answer,
            waiting: None,
            history: None,
            checkpointer: None,
            searched: None,
            has_turnover: false,
            is_confirmed: false,
            is_declined: false,
            refusal: None,
            has_run_despite_block: false,
        }
    }

    /// Fires events that no message from the agent stands behind. Returns whether all gates passed.
    pub fn fire_derived(
        env: &'a Env,
        store: &'a Store,
        record: Record,
        events: &[Event],
        seen: Option<Seen>,
    ) -> bool {
        let cwd = PathBuf::from(&record.cwd);
        let runner = Runner::new(env, &cwd, &cwd);
        // A record that has been removed meanwhile must not come back.
        let open = OpenRecord::take(store.get(&record.id).map(|_| store), record);
        let mut dispatcher =
            Self::new(open, runner, Trigger::Daemon, MessageInfo::silent(Accepts::NOTHING), &cwd);
        dispatcher.history = History::open(env).ok();
        if let Some(seen) = seen {
            dispatcher.follow_derived(events, seen);
        }
        let failures =
            events.iter().filter_map(|event| dispatcher.fire(event).verdict.failure).count();
        let record = &dispatcher.open.record;
        if record.at_work.is_some()
            && record.has_status()
            && !record.session.is_in_a_turn()
            && !record.state().is_dialog()
        {
            dispatcher.stop_work(env);
        }
        dispatcher.finish();
        failures == 0
    }

    /// Lends `act` the payload of `event`, which borrows nothing of the record: that is read anew
    /// after the gates.
    fn with_payload<T>(&mut self, event: &Event, act: impl FnOnce(&mut Self, &Payload) -> T) -> T {
        let Record { agent, session_id, model, cwd: start, .. } = &self.open.record;
        let [agent, session, model] = [agent, session_id, model].map(Clone::clone);
        let (start, cwd, project) =
            (PathBuf::from(start), self.cwd.clone(), self.runner.project.clone());
        let secrets = self.open.secrets().clone();
        let payload = Payload {
            secrets: &secrets,
            agent: agent.as_deref(),
            session: session.as_deref(),
            time: &Time::now().to_string(),
            cwd: &cwd,
            project: &project,
            subagent: self.info.subagent,
            model: model.as_deref(),
            derived: matches!(self.trigger, Trigger::Daemon),
            verdict: None,
            verdict_reason: None,
            event,
            start: &start,
            native: if let Trigger::Agent(text) = self.trigger { Some(text) } else { None },
            is_rehearsal: matches!(self.trigger, Trigger::Rehearsal(_)),
            given: if let Trigger::User(given) | Trigger::Rehearsal(given) = self.trigger {
                given
            } else {
                None
            },
        };
        act(self, &payload)
    }

    /// The scripts that `event` would run.
    fn plan(&mut self, event: &Event) -> Plan {
        self.with_payload(event, |this, payload| this.runner.plan(payload))
    }

    fn fire(&mut self, event: &Event) -> Outcome {
        self.look_for_secrets(event);
        self.with_payload(event, Self::run)
    }

    fn run(&mut self, payload: &Payload) -> Outcome {
        let event = payload.event;
        let (mut plan, mut verdict, mut runs) = self.run_gates(payload);
        let is_asked = verdict.failure.is_none() && verdict.ask.is_some();
        let (held, waited) = match (event, plan.tool(event)) {
            (Event::ToolUse { .. } | Event::McpCall { .. }, Some(tool))
                if is_asked && (self.runner.holds_asks)() =>
            {
                let start = Instant::now();
                (self.hold(tool, &mut verdict), Some(start.elapsed()))
            }
            _ => (None, None),
        };
        let session = &mut self.open.record.session;
        plan.notices.iter().for_each(|notice| session.post_notice_once(notice));
        // An alert has no agent to answer, and its failed gate is no news for the user.
        if !matches!(event, Event::Alert(_)) {
            let opened = session.apply_verdict(
                event,
                &verdict,
                std::process::id(),
                &self.info,
                &mut self.answer,
            );
            if let Some((id, tool)) = opened.zip(verdict.rewritten.as_ref().or(plan.tool(event))) {
                self.keep_call(&id, tool);
            }
        }
        if let Some(failure) = &verdict.failure {
            self.note_block(event, failure, held);
        }
        runs.extend(self.runner.queue_async(&plan, payload, &verdict));
        runs.append(&mut plan.skipped);
        let tool = plan.tool(event).cloned();
        let unsure = tool.as_ref().and_then(|tool| tool.unsure.as_deref());
        if !runs.is_empty()
            || !matches!(event, Event::StatusChange { .. } | Event::AgentIdle { .. })
        {
            self.open.note(|line| {
                line.event = Some(trace(event, payload.agent, unsure, &verdict, runs.clone()));
            });
        }
        self.keep_in_history(
            payload,
            &Judged { tool: tool.as_ref(), verdict: &verdict, runs: &runs, held: waited },
        );
        let runs_all = self.runner.only.is_none() && self.runner.chosen.is_none();
        let failure = verdict.failure.as_ref().filter(|_| runs_all && !self.is_declined);
        if let Some(failed) = failure.and_then(|failure| payload.failed(failure)) {
            let time = &Time::now().to_string();
            runs.extend(
                self.run(&Payload { given: None, time, ..payload.about(&failed, &verdict) }).runs,
            );
        }
        Outcome { tool, verdict, runs, notices: plan.notices }
    }

    fn run_gates(&mut self, payload: &Payload) -> (Plan, Verdict, Vec<Run>) {
        let mut plan = self.runner.plan(payload);
        if let Event::UserMessage { .. } = payload.event {
            plan.fault = plan.fault.or(self.refusal.take());
        }
        let mut tries_left = if payload.event.steers_agent() { MAX_CHECKOUTS } else { 0 };
        let passes = self.spend_passes(&plan, payload.event);
        loop {
            plan.pass(&passes);
            if let Some(first) = plan.gates.first() {
                let session = &mut self.open.record.session;
                session.begin_gates(payload.event, &first.name(), std::process::id(), &self.info);
                self.open.release();
            }
            let (verdict, runs) =
                self.runner.run_gates(&plan, payload, self.info.accepts, self.deadline);
            if !plan.gates.is_empty() {
                self.open.lock();
                self.info.now = Time::now();
            }
            let has_passed = verdict.failure.is_none() && tries_left > 0;
            match has_passed.then(|| self.runner.after_a_checkout(&plan, payload)).flatten() {
                Some(settled) => (plan, tries_left) = (settled, tries_left - 1),
                None => return (plan, verdict, runs),
            }
        }
    }

    /// The gates that the user has allowed this call to pass.
    fn spend_passes(&mut self, plan: &Plan, event: &Event) -> Vec<String> {
        let Some(tool) = event.tool().filter(|_| event.admits_tool()) else { return Vec::new() };
        let is_new = matches!(event, Event::ToolUse { .. });
        self.open.record.session.spend_passes(
            (tool, &self.cwd),
            |gate| plan.can_pass(gate),
            is_new,
            self.info.now,
        )
    }

    /// Saves, and starts the async scripts. Returns the record as saved.
    fn finish(mut self) -> Record {
        self.open.release();
        self.forget_old_texts();
        if let (Err(error), Some(store)) = (self.runner.start_queued(), self.open.store) {
            let fault = format!("cannot start the async scripts: {error}");
            journal::note_fault(store, &self.open.record.id, &fault);
        }
        self.open.record
    }
}

/// The gates' shared deadline: just before the agent would let the action through.
fn deadline(accepts: Accepts) -> Instant {
    Instant::now()
        + accepts.timeout.saturating_sub((accepts.timeout / 4).min(Duration::from_secs(10)))
}

/// The detached process that runs async scripts. One that cannot start is noted for `why`.
pub fn supervise(env: &Env) -> std::io::Result<()> {
    let delivered = |run: &Run, secrets: &Secrets| {
        if let Ok(store) = Store::open(env) {
            deliveries::note(&store, run, secrets);
        }
    };
    let complain = |agent: Option<&str>, session: Option<&str>, fault: &str| {
        let Ok(store) = Store::open(env) else { return };
        let id = session.zip(agent).map(|(session, agent)| Record::id_of(agent, session));
        let id = id.filter(|id| store.get(id).is_some());
        journal::note_fault(&store, id.as_deref().unwrap_or(NO_SESSION), fault);
    };
    supervisor::serve(env, &complain, &delivered)
}

fn trace(
    event: &Event,
    agent: Option<&str>,
    unsure: Option<&str>,
    verdict: &Verdict,
    scripts: Vec<Run>,
) -> Trace {
    let unknown =
        event.tool().and_then(|tool| tool.unknown.clone()).filter(|_| event.name() == "tool_use");
    let about = match event {
        Event::UserMessage { prompt: about }
        | Event::SessionStart { source: about }
        | Event::SessionEnd { reason: about }
        | Event::ApiError { error: about }
        | Event::HookFailed { hook: about, .. } => Some(text::one_line(about, 160)),
        Event::AgentComplete { attempt, .. } if *attempt > 1 => Some(format!("try {attempt}")),
        _ => event
            .tool()
            .map(|tool| tool.summary())
            .or_else(|| Some(event.status()?.name().to_owned())),
    };

    Trace {
        name: event.name().to_owned(),
        about,
        verdict: verdict.word().to_owned(),
        reason: verdict.reason().map(|reason| text::clip(reason, 1000).into_owned()),
        scripts,
        unsure: unsure.filter(|_| event.admits_tool()).map(str::to_owned),
        unknown: agent.map(str::to_owned).zip(unknown),
    }
}
