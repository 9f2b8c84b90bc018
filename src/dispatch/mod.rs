//! Carries out what the state machine decides: lock, step, save, unlock, run the scripts, and step
//! again with the verdict. No lock is held while a script runs.

mod folders;
mod held;
pub mod manual;
pub mod message;
pub mod notify;
mod passage;

use std::time::{Duration, Instant};

pub use passage::Passage;

use crate::config::Env;
use crate::event::{Event, Run, Takes, Verdict};
use crate::hooks::{Occasion, supervisor};
use crate::store::journal::{self, Line, NO_SESSION, Trace};
use crate::store::{Record, Shelf};
use crate::text;

/// The gates' shared deadline: just before the agent would let the action through.
fn deadline(takes: Takes) -> Instant {
    Instant::now() + takes.patience.saturating_sub((takes.patience / 4).min(Duration::from_secs(10)))
}

/// The detached process that runs async scripts. One that cannot start is noted for `why`.
pub fn supervise(env: &Env) -> std::io::Result<()> {
    supervisor::serve(env, &|agent, session, fault| {
        let id = session.zip(agent).map(|(session, agent)| Record::id_of(agent, session));
        let id = id.filter(|id| Shelf::open(env).is_ok_and(|shelf| shelf.get(id).is_some()));
        note_fault(env, id.as_deref().unwrap_or(NO_SESSION), fault);
    })
}

/// The journal only explains, so one that cannot be written changes nothing.
fn note_fault(env: &Env, id: &str, fault: &str) {
    if let Ok(shelf) = Shelf::open(env) {
        let _ =
            journal::append(&shelf, &[Line { fault: Some(text::one_line(fault, 400)), ..Line::about(id) }]);
    }
}

fn trace(occasion: &Occasion, unsure: Option<&str>, verdict: &Verdict, scripts: Vec<Run>) -> Trace {
    let event = occasion.event;
    let unknown = event.tool().and_then(|tool| tool.unknown.clone()).filter(|_| event.name() == "tool_use");
    let about = match event {
        Event::UserMessage { prompt: about }
        | Event::SessionStart { source: about }
        | Event::SessionEnd { reason: about }
        | Event::ApiError { error: about }
        | Event::HookFailed { hook: about, .. } => Some(text::one_line(about, 160)),
        Event::AgentComplete { attempt, .. } if *attempt > 1 => Some(format!("try {attempt}")),
        _ => event.tool().map(|tool| tool.summary()).or_else(|| Some(event.status()?.name().to_owned())),
    };
    let reason = verdict.failure.as_ref().map(|failure| &failure.reason).or(verdict.ask.as_ref());
    Trace {
        name: event.name().to_owned(),
        about,
        verdict: verdict.word().to_owned(),
        reason: reason.map(|reason| text::clip(reason, 1000).into_owned()),
        scripts,
        unsure: unsure.filter(|_| event.admits_tool()).map(str::to_owned),
        unknown: occasion.agent.map(str::to_owned).zip(unknown),
    }
}
