//! From an agent's message to its answer: all that `tenter hook` does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use serde_json::value::RawValue;

use super::held::Held;
use super::{Passage, folders};
use crate::agents::message::{MAX_DEPTH, Object, is_too_deep};
use crate::agents::{Agent, Incoming, Origin, Support};
use crate::config::{Env, Settings};
use crate::event::{Answer, Report, Time, Tool};
use crate::hooks::{self, Engine};
use crate::sensors::process::{Process, keyboard_reader};
use crate::session::Moment;
use crate::store::journal::NO_SESSION;
use crate::store::{Record, Shelf};
use crate::text;

/// A shell and a helper process may stand between the agent and its hook.
const CALLER_DEPTH: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct Message<'a> {
    pub text: &'a str,
    pub via: &'a str,
    /// It came through the agent's `notify` program, which can guard nothing.
    pub is_notification: bool,
    /// What is already known to be wrong.
    pub damage: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct Response {
    /// The agent's JSON.
    pub answer: Option<String>,
    /// For stderr.
    pub complaints: Vec<String>,
    /// The session's status has changes for the daemon to announce.
    pub wants_daemon: bool,
}

pub fn respond(env: &Env, agent: &Agent, message: Message) -> Response {
    let after_a_panic = || {
        // The outline still tells the event, and lacks the input that probably caused the panic.
        // As a damaged message it runs no script, and is blocked if there was a gate to ask.
        let text = &Object::salvage(message.text).0.outline();
        let damage = Some("Tenter crashed on the agent's message; please report this");
        attempt(env, agent, Message { text, damage, ..message })
    };
    catch_unwind(AssertUnwindSafe(|| attempt(env, agent, message)))
        .or_else(|_| catch_unwind(AssertUnwindSafe(after_a_panic)))
        .unwrap_or_default()
}

fn attempt(env: &Env, agent: &Agent, message: Message) -> Response {
    let (object, flaw) = Object::salvage(message.text);
    let damage = message.damage.map(str::to_owned).or_else(|| examine(message.text, flaw));
    let mut response = Response { complaints: damage.iter().cloned().collect(), ..Response::default() };
    let flaw = damage.as_deref().filter(|_| !message.text.is_empty());
    let Some(origin) = origin_of(env, agent, &object, flaw) else { return response };
    let cwd = folders::of_event(env, &origin);
    let shelf = Shelf::open(env).ok().filter(|_| origin.session.is_some());
    let id = Record::id_of(agent.name, origin.session.as_deref().unwrap_or_default());
    let mut held = Held::take(shelf.as_ref(), Record::new(&id, String::new()));

    let incoming =
        Incoming { message: &object, cwd: &cwd, home: env.home().ok(), via: message.via, keyboard_reader };
    let decoded = (agent.decode)(&incoming, &mut held.record.memory);
    if decoded.reports.is_empty() && held.is_new {
        return response;
    }
    let starts = decoded.reports.iter().any(|report| matches!(report, Report::Started { .. }));
    introduce(env, agent, &mut held.record, &origin, starts);
    let is_clear = decoded.reports.iter().any(|report| matches!(report, Report::Cleared));
    let mut is_start_a_guess = false;
    if starts && !is_clear {
        held.record.cwd = cwd.to_string_lossy().into_owned();
    } else if held.record.cwd.is_empty() {
        let start =
            folders::of_lost_start(env, agent, &origin, shelf.as_ref(), &held.record, &decoded.reports);
        is_start_a_guess = start.is_none();
        held.record.cwd = start.unwrap_or_else(|| cwd.to_string_lossy().into_owned());
    }
    held.record.hear(&decoded.reports, !message.is_notification);
    if let Some(damage) = &damage {
        held.note(|line| line.fault = Some(damage.clone()));
    }

    let settings = Settings::load(env);
    let subagent = origin.subagent.clone().or(decoded.subagent);
    let reports = settings.as_ref().map_or(true, |settings| settings.reports);
    let moment = Moment { now: Time::now(), subagent: subagent.as_deref(), takes: decoded.takes, reports };
    if let Some(problem) = settings.err() {
        held.record.state.mailbox.post_notice_once(&format!("Tenter: {}.", problem.sentence()));
    }
    let reread = |tool: &Tool, input: &RawValue| {
        incoming.tool(&agent.census, tool.id.clone(), tool.name.clone(), Some(input))
    };
    let engine = Engine::new(env, &cwd, Path::new(&held.record.cwd));
    let engine = engine.for_damaged_message(damage.as_deref()).rereading(&reread);
    let deadline = super::deadline(decoded.takes);
    let mut passage = Passage {
        held,
        engine,
        moment,
        native: Some(message.text),
        hides_native: false,
        cwd: cwd.clone(),
        deadline,
        answer: Answer::default(),
    };
    for report in &decoded.reports {
        if !passage.report(report) {
            break;
        }
        if agent.abilities.support("permission_request") == Support::Blocks {
            passage.defer_approval(report);
        }
        passage.judge_approved_rewrite(report);
    }

    let Passage { held, answer, .. } = &mut passage;
    if message.is_notification && reports && !decoded.reports.is_empty() {
        held.record.state.standing.credit_notification();
    }
    if starts || is_start_a_guess {
        // Only a write shows a full disk.
        held.release();
        held.lock();
    }
    if let Some(trouble) = held.trouble.as_ref().filter(|_| starts || is_start_a_guess) {
        let effect = if starts {
            ""
        } else {
            ", so it cannot tell where this session started, and may miss that project's gates"
        };
        held.record.state.mailbox.post_notice(&format!("Tenter {trouble}{effect}; run `tenter doctor`."));
    }
    held.record.state.deliver(&moment, answer);
    response.answer = (!answer.is_empty()).then(|| (agent.answer)(&object, answer).to_string());
    if let Some(told) = &response.answer {
        held.note(|line| line.told = Some(text::clip(told, 2000).into_owned()));
    }
    response.complaints.extend(held.trouble.clone());
    let is_stored = shelf.is_some() && held.trouble.is_none();
    let record = passage.finish();
    response.wants_daemon = is_stored && (!record.state.standing.changes.is_empty() || !reports);
    response
}

/// A message that is passed over is noted for `why`.
fn origin_of(env: &Env, agent: &Agent, message: &Object, damage: Option<&str>) -> Option<Origin> {
    let (title, origin) = (agent.title, (agent.origin)(message));
    let fault = match (agent.foreign)(message) {
        Some(other) => format!(
            "a message from {other} came through the entry of {title}, and was passed over: no gate ran"
        ),
        None if origin.is_some() => return origin,
        None => format!("{title}: {}; it names no event, so no gate ran", damage?),
    };
    super::note_fault(env, NO_SESSION, &fault);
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

/// Fills in who and where the session is. The process is looked up only when the caller is new.
fn introduce(env: &Env, agent: &Agent, record: &mut Record, origin: &Origin, starts: bool) {
    if origin.model.is_some() && origin.subagent.is_none() {
        record.model = origin.model.as_deref().map(|model| text::one_line(model, 200));
    }
    // A laptop's name can change with its network.
    let (caller, host) = (std::os::unix::process::parent_id(), env.host());
    if caller == record.caller && host == record.host && !starts {
        return;
    }
    let mut lineage = Process::of(caller).into_iter().flat_map(Process::lineage).take(CALLER_DEPTH);
    let found = lineage.find_map(|process| {
        let args = process.args();
        process
            .program_names(&args)
            .iter()
            .any(|name| name == agent.name)
            .then(|| (process.id, (agent.is_server)(&args)))
    });
    // A hook that outlives its agent has lost its parent, and must not make the session forget it.
    if found.is_some() || starts {
        if record.process.is_some() && record.process != found.map(|(process, _)| process) {
            record.pane = None;
        }
        record.process = found.map(|(process, _)| process);
        record.served = found.is_some_and(|(_, is_server)| is_server);
    }
    record.caller = caller;
    record.agent = Some(agent.name.to_owned());
    record.session.clone_from(&origin.session);
    record.host = host;
    record.nested = hooks::is_inside_a_hook(env);
    record.tmux_hint = env.tmux_socket();
}
