use std::process::ExitCode;

use anyhow::Result;

use super::input;
use super::out::{self, BAD, PLAIN, paint};
use crate::config::Env;
use crate::dispatch::manual::ManualEvent;
use crate::event::{self, Event};
use crate::hooks::run::Given;
use crate::hooks::tree::inventory;
use crate::json::{MAX_BYTES, MAX_DEPTH, MAX_ITEMS, Object, is_dense, is_too_deep};
use crate::problem::Problem;
use crate::text;

/// Fire an event, built in or your own. Exits 1 with the reason if a gate blocks it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter emit deploy --data '{\"env\":\"staging\"}'")]
pub struct Args {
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
            Problem::usage(format!("cannot read --data from stdin: {error}"), "give it UTF-8")
        })?;
    }
    let refuse = |cause: String, hint: &str| Problem::usage(format!("--data {cause}"), hint);
    if text.len() > MAX_BYTES {
        return Err(refuse(
            format!("is over the limit of {} MiB", MAX_BYTES >> 20),
            "pass a file's path in it instead",
        )
        .into());
    }
    if is_too_deep(&text) {
        return Err(refuse(
            format!("is nested deeper than the limit of {MAX_DEPTH}"),
            "flatten it",
        )
        .into());
    }
    let text = text::decode(text.as_bytes());
    let tool = Object::salvage(&text).0.object("tool");
    if let Some(list) = ["paths", "reads", "writes", "deletes"]
        .iter()
        .find(|list| tool.raw(list).is_some_and(is_dense))
    {
        return Err(refuse(
            format!("has more `tool.{list}` than the limit of {MAX_ITEMS}"),
            "list fewer",
        )
        .into());
    }
    let given = Given::parse(&text);
    Ok(Some(given.map_err(|error| {
        refuse(
            format!("is not JSON: {error}"),
            r#"quote it for the shell, like --data '{"key":"value"}'"#,
        )
    })?))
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
        say!("{}", paint(PLAIN, context));
    }
    if let Some(failure) = &outcome.verdict.failure {
        out::aside(format_args!(
            "{} {}",
            paint(BAD.bold(), "blocked:"),
            paint(PLAIN, &failure.reason)
        ));
    }
    Ok(super::exit_code(outcome.verdict.failure.is_none()))
}
