//! Carries out what the state machine decides: lock, step, save, unlock, run the scripts, and step
//! again with the verdict. No lock is held while a script runs.

mod held;
pub mod manual;
pub mod message;
pub mod notify;
mod passage;

use std::time::{Duration, Instant};

pub use passage::Passage;

use crate::event::{Event, Run, Takes, Verdict};
use crate::store::journal::Trace;
use crate::text;

/// The gates' shared deadline: just before the agent would let the action through.
fn deadline(takes: Takes) -> Instant {
    Instant::now() + takes.patience.saturating_sub((takes.patience / 4).min(Duration::from_secs(10)))
}

fn trace(event: &Event, verdict: &Verdict, scripts: Vec<Run>) -> Trace {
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
    }
}
