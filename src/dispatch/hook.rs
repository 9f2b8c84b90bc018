//! From an agent's message to its answer: all that `tenter hook` does.

use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use serde_json::value::RawValue;

use super::identity::Place;
use super::requests::{OnWait, Waiting, await_choice};
use super::{Dispatcher, Outcome, Trigger, folders, identity};
use crate::adapter::{Agent, Decoded, Message, Origin, Support};
use crate::config::{Env, HistorySettings, Settings};
use crate::event::{Answer, Decision, Event, Report, Route, Time, Tool};
use crate::hooks::run::Runner;
use crate::json::{MAX_DEPTH, Object, is_too_deep};
use crate::os::process::Process;
use crate::os::wait;
use crate::session::MessageInfo;
use crate::store::history::History;
use crate::store::journal::{self, Line, NO_SESSION};
use crate::store::{OpenRecord, Record, Store};
use crate::{agents, text};

pub const CRASHED: &str =
    "Tenter crashed on the agent's message, or ran out of memory; please report this";

/// The way by which a message came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via<'a> {
    /// With the name of the entry.
    Hook(&'a str),
    /// The agent's `notify` program, which can guard nothing.
    Notification,
}

impl<'a> Via<'a> {
    fn entry(self) -> &'a str {
        if let Via::Hook(entry) = self { entry } else { "" }
    }
}

#[derive(Debug, Default)]
pub struct HookResponse {
    /// The agent's JSON.
    pub answer: Option<String>,
    /// What that JSON says.
    pub given: Answer,
    /// For stderr.
    pub complaints: Vec<String>,
    /// The session's status has changes for the daemon to announce.
    pub wants_daemon: bool,
}

/// `damage` is what is already known to be wrong with the message.
pub fn respond(
    env: &Env,
    agent: &Agent,
    text: &str,
    via: Via,
    damage: Option<&str>,
    on_wait: OnWait,
) -> HookResponse {
    let attempt = |text: &str, damage| {
        catch_unwind(AssertUnwindSafe(|| attempt(env, agent, (text, via), damage, on_wait)))
    };
    // The outline still tells the event, and lacks the input that probably caused the panic.
    // As a damaged message it runs no script, and is blocked if there was a gate to ask.
    attempt(text, damage)
        .or_else(|_| attempt(&Object::salvage(text).0.outline(), Some(CRASHED)))
        .unwrap_or_default()
}

fn attempt(
    env: &Env,
    agent: &Agent,
    (text, via): (&str, Via),
    damage: Option<&str>,
    on_wait: OnWait,
) -> HookResponse {
    let (json, flaw) = Object::salvage(text);
    let damage = damage.map(str::to_owned).or_else(|| examine(text, flaw));
    let mut response =
        HookResponse { complaints: damage.iter().cloned().collect(), ..HookResponse::default() };
    let (owner, agent) = (agent, agents::sender(agent, &json, env));
    let Some(mut origin) =
        origin_of(env, agent, &json, damage.as_deref().filter(|_| !text.is_empty()))
    else {
        return response;
    };

    let cwd = folders::of_event(env, &origin);
    let store = Store::open(env).ok().filter(|_| origin.session.is_some());
    if let Some(store) = &store {
        identity::find_root(store, agent, &mut origin);
    }
    let id = Record::id_of(agent.name, origin.session.as_deref().unwrap_or_default());
    let mut open = OpenRecord::take(store.as_ref(), Record::new(&id, String::new()));
    let message = Message {
        json: &json,
        census: &agent.census,
        cwd: &cwd,
        home: env.home().ok(),
        variable: &|name| env.var_os(name),
        via: if owner.name == agent.name { via.entry() } else { owner.name },
    };
    let Decoded { mut reports, mut accepts, subagent, exits_early, is_ephemeral } =
        agent.protocol.decode(&message, &mut open.record.memory);
    if reports.is_empty() && open.is_new {
        return response;
    }
    super::exits::pass_over_a_restart(env, &id, &mut reports);
    let damage = damage.or_else(|| reports.iter().find_map(Report::excess).map(str::to_owned));
    let starts = reports.iter().any(|report| matches!(report, Report::Started { .. }));
    identity::introduce(env, agent, &mut open.record, &origin, &reports);
    identity::reveal_clear(agent, &open, &mut reports);
    let is_start_known = folders::settle_start(env, agent, &origin, &mut open, &reports, &cwd);
    open.record.hear(&reports, via != Via::Notification);
    await_the_start(&mut open, &reports, accepts.timeout / 2);
    if damage.is_some() {
        open.note(|line| line.fault.clone_from(&damage));
    }
    let settings = load_settings(env, &mut open);
    agent
        .renew(env, &json, starts, &cwd)
        .iter()
        .for_each(|text| open.record.session.post_notice_once(text));

    // Only asks and dialogs need to know, and finding out costs some system calls.
    let place = Place::of(&open.record);
    let has_ui = LazyCell::new(|| place.has_ui(agent, &json));
    if place.is_in_editor && store.as_ref().is_some_and(|store| store.is_relayed(&id)) {
        (accepts.route, accepts.ask) = (Route::Relay, false);
    } else if accepts.route == Route::Hook && !*has_ui {
        accepts.route = Route::Keys;
    }
    let is_errand =
        is_ephemeral && place.is_in_editor && keep_errand_quiet(&open.record, &mut reports);
    let (headless, can_wait) =
        (settings.requests.headless, store.is_some() && open.trouble.is_none());
    let holds_asks = || can_wait && accepts.block && if *has_ui { !accepts.ask } else { headless };
    let subagent = origin.subagent.as_deref().or(subagent.as_deref());
    let info = MessageInfo {
        now: Time::now(),
        subagent,
        accepts,
        reports: settings.reports && !is_errand,
    };
    let reread = |tool: &Tool, input: &RawValue| {
        message.tool(tool.id.clone(), tool.name.clone(), Some(input))
    };
    let mut runner = Runner::new(env, &cwd, Path::new(&open.record.cwd));
    (runner.damage, runner.reread) = (damage.as_deref(), Some(&reread as _));
    runner.holds_asks = &holds_asks;
    let mut dispatcher = Dispatcher::new(open, runner, Trigger::Agent(text), info, &cwd);
    dispatcher.waiting = Some(Waiting { timeout: settings.requests.timeout, on_wait });
    dispatcher.history = Store::open(env).ok().map(|store| History::new(&store, settings.history));
    dispatcher.start_checkpoints(settings.history, (agent.call_duration)(&json));
    if !exits_early || dispatcher.see_to_the_end(env, agent) {
        dispatcher.take_reports(agent, &reports, &|| place.is_unattended() && !*has_ui);
    }
    if via == Via::Notification && !reports.is_empty() {
        dispatcher.watch_notification(agent);
    }
    dispatcher.follow_work(env, &reports);
    dispatcher.carry_out_callbacks(env, &reports);

    let Dispatcher { open, answer, .. } = &mut dispatcher;
    if let Some(Report::ToolCall(call)) = reports.last().filter(|_| answer.block_reason().is_none())
    {
        let call = answer.rewritten.as_ref().unwrap_or(call);
        agent.protocol.admitted(&json, call, answer, &mut open.record.memory);
    }
    if via == Via::Notification && settings.reports && !reports.is_empty() {
        open.record.session.credit_notification();
    }
    if starts || !is_start_known {
        warn_if_unsaved(open, starts);
    }
    let encode = |answer: &Answer| agent.protocol.answer(&json, answer);
    conclude(dispatcher, (&reports, &info), encode, on_wait, &mut response);
    response
}

/// Saves the session and gives the answer, for which it may have to wait on the user.
fn conclude(
    mut dispatcher: Dispatcher,
    (reports, info): (&[Report], &MessageInfo),
    encode: impl Fn(&Answer) -> String,
    on_wait: OnWait,
    response: &mut HookResponse,
) {
    let Dispatcher { open, answer, .. } = &mut dispatcher;
    let awaited = awaited_request(reports, info.accepts.route, answer, open);
    if awaited.is_none() {
        open.record.session.deliver(info, answer);
    }
    let encode = |answer: &Answer| (!answer.is_empty()).then(|| encode(answer));
    let told =
        |answer: &Option<String>| answer.as_deref().map(|told| text::clip(told, 2000).into_owned());
    (response.answer, response.given) = (encode(answer), answer.clone());
    if response.answer.is_some() {
        open.note(|line| line.told = told(&response.answer));
    }
    response.complaints.extend(open.trouble.clone());
    let (store, deadline) = (open.store.filter(|_| open.trouble.is_none()), dispatcher.deadline);
    let record = dispatcher.finish();
    let has_news = record.session.has_status_changes() || record.session.watch.awaits_alert();
    response.wants_daemon = store.is_some() && (has_news || !info.reports);
    if let Some((store, id)) = store.zip(awaited) {
        response.answer = encode(&await_choice(store, &record, &id, on_wait, deadline));
        // The journal only explains.
        let _ = journal::append(
            store,
            &[Line { told: told(&response.answer), ..Line::about(&record.id) }],
        );
    }
}

/// An editor's own errand meets the gates. Until it calls a tool it has no status, and no work to
/// check at its end. Returns whether that still holds.
fn keep_errand_quiet(record: &Record, reports: &mut Vec<Report>) -> bool {
    let calls = reports.iter().any(|report| matches!(report, Report::ToolCall(_)));
    let is_quiet = !calls && !record.session.watch.has_had_a_call;
    reports.retain(|report| !is_quiet || !matches!(report, Report::Stop { .. }));
    is_quiet
}

/// Some agents send the first prompt while the gates of the session's start still run. Their
/// verdict counts for it, so that they are not asked twice.
fn await_the_start(open: &mut OpenRecord, reports: &[Report], patience: Duration) {
    if let ([Report::Prompt { .. }], Some(starter)) = (reports, open.record.session.starter()) {
        open.release();
        wait::until(patience, Duration::from_millis(20), || {
            Process::of(starter).is_none().then_some(())
        });
        open.lock();
    }
}

fn load_settings(env: &Env, open: &mut OpenRecord) -> Settings {
    Settings::load(env).unwrap_or_else(|problem| {
        open.record.session.post_notice_once(&format!("Tenter: {}.", problem.sentence()));
        Settings { history: HistorySettings::load(env), ..Settings::default() }
    })
}

/// The request whose answer this hook call waits for.
fn awaited_request(
    reports: &[Report],
    route: Route,
    answer: &mut Answer,
    open: &mut OpenRecord,
) -> Option<String> {
    let id = match reports {
        [Report::Awaiting { request }] => request.clone(),
        _ => answer.request.take_if(|_| route == Route::Hook)?,
    };
    // Anything else that the agent must hear now cannot wait for the user, and leaves the dialog to
    // keys.
    if !answer.is_empty() {
        open.record.session.set_waiter(&id, None);
        return None;
    }
    Some(id)
}

impl Dispatcher<'_> {
    fn take_reports(
        &mut self,
        agent: &Agent,
        reports: &[Report],
        is_unattended: &dyn Fn() -> bool,
    ) {
        let can_block = self.info.accepts.block;
        for report in reports {
            // A result that comes late, with the next call or the turn's end, must not stop that.
            let is_late = matches!(report, Report::ToolDone { .. }) && reports.len() > 1;
            self.info.accepts.block = can_block && !is_late;
            self.watch(agent, report, is_unattended);
            let has_passed = self.take_report(report);
            let rewritten = self.answer.rewritten.as_deref();
            self.open.record.session.watch.note_answer(report, rewritten, !has_passed);
            if !has_passed {
                return;
            }
            match (report, self.answer.rewritten.clone()) {
                // Block beats allow across a call's events, so the gates of its permission request
                // must be asked. The session remembers the approval until then.
                (Report::ToolCall(tool), _)
                    if self.answer.decision == Decision::Allow
                        && agent.abilities.support("permission_request") == Support::Blocks
                        && self
                            .plan(&Event::PermissionRequest { tool: tool.clone() })
                            .has_gates() =>
                {
                    self.answer.decision = Decision::Pass;
                }
                // A call that was rewritten at its permission request has not met the gates of
                // `tool_use` yet.
                (Report::Permission(_), Some(tool)) => {
                    _ = self.take_report(&Report::ToolCall(tool));
                }
                _ => {}
            }
        }
    }

    /// Fires the events that follow from `report`. False if one refused what the agent was about to
    /// do.
    fn take_report(&mut self, report: &Report) -> bool {
        self.info.now = Time::now();
        let (mut events, mut last) =
            (self.open.record.session.hear(report, &self.info), Outcome::default());
        for event in &mut events {
            self.add_changed_paths(event);
        }
        let has_passed = events.iter().all(|event| {
            last = self.fire(event);
            self.answer.block_reason().is_none() || !(event.admits_prompt() || event.admits_tool())
        });
        if !events.is_empty() {
            self.follow_turn(report, &last);
        }
        has_passed
    }
}

fn warn_if_unsaved(open: &mut OpenRecord, starts: bool) {
    // Only a write shows a full disk.
    open.release();
    open.lock();
    if let Some(trouble) = &open.trouble {
        let effect = if starts {
            ""
        } else {
            ", so it cannot tell where this session started, and may miss that project's gates"
        };
        open.record.session.post_notice(&format!("Tenter {trouble}{effect}; run `tenter doctor`."));
    }
}

/// A message that is passed over is noted for `why`.
fn origin_of(env: &Env, agent: &Agent, message: &Object, damage: Option<&str>) -> Option<Origin> {
    if let Some(origin) = agent.protocol.origin(message) {
        return Some(origin);
    }
    let fault = format!("{}: {}; it names no event, so no gate ran", agent.title, damage?);
    journal::note_fault(&Store::open(env).ok()?, NO_SESSION, &fault);
    None
}

fn examine(text: &str, flaw: Option<String>) -> Option<String> {
    let flaw = if text.trim().is_empty() {
        "is empty; `tenter hook` reads it from stdin".to_owned()
    } else if is_too_deep(text) {
        format!("is nested deeper than the limit of {MAX_DEPTH}")
    } else {
        flaw?
    };
    Some(format!("the agent's message {flaw}"))
}
