use std::process::ExitCode;

use anyhow::Result;

use super::input;
use super::out::{self, PLAIN};
use crate::config::Env;
use crate::dispatch::manual::ManualEvent;
use crate::event::{self, Event};
use crate::hooks::run::Given;
use crate::hooks::tree::inventory;
use crate::json::MAX_BYTES;
use crate::problem::Problem;
use crate::service::scripts::rehearsal;

/// Fire an event, built in or your own. Exits 1 with the reason if a gate blocks it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter emit deploy --data '{\"env\":\"staging\"}'")]
pub struct Args {
    /// The event to fire
    event: String,
    /// The payload, which scripts get as it is; `-` reads it from stdin
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    data: Option<String>,
    /// The session that it belongs to
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
}

pub fn read_data(data: Option<&str>) -> Result<Option<Given>> {
    let Some(mut text) = data.map(str::to_owned) else { return Ok(None) };
    if text == "-" {
        text = String::from_utf8(input::read(MAX_BYTES + 1)?).map_err(|error| {
            Problem::usage(
                format!("cannot read --data from stdin: {error}"),
                "encode the data as UTF-8",
            )
        })?;
    }
    Ok(Some(rehearsal::given(&text)?))
}

pub fn warn_of_misspelling(event: &str) {
    if let Some(meant) = inventory::meant_event(event) {
        out::warning(format!("`{event}` is not built in; did you mean `{meant}`?"));
    }
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    event::check_name(&args.event)?;
    let given = read_data(args.data.as_deref())?;
    let manual = ManualEvent {
        event: Event::Named { name: args.event.clone() },
        agent: given.as_ref().and_then(|given| given.agent.as_deref()),
        session: args.session.as_deref().filter(|session| !session.is_empty()),
        given: given.as_ref(),
    };
    let outcome = manual.emit(env)?;
    if env.is_off() {
        out::warning("Tenter is off, so no script ran; run `tenter on`");
    } else if outcome.runs.is_empty() {
        warn_of_misspelling(&args.event);
    }
    outcome.notices.iter().chain(&outcome.verdict.notices).for_each(out::warning);
    for context in &outcome.verdict.context {
        out::styled(PLAIN, context);
    }
    if let Some(failure) = &outcome.verdict.failure {
        out::blocked(&failure.reason);
    }
    Ok(super::exit_code(outcome.verdict.failure.is_none()))
}
