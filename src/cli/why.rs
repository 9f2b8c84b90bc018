use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::config::{Env, Repository};
use crate::event::Time;
use crate::problem::Problem;
use crate::store::journal::{self, Line, NO_SESSION};
use crate::store::{Record, Shelf};

/// Explain a session: its last events, each script, what the agent was told, and its status
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter why %3")]
pub struct Args {
    /// An id, its start, or a pane [default: the latest session in this project]
    session: Option<String>,
    /// How many events to show
    #[arg(short = 'n', long, default_value_t = 20)]
    events: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let shelf = Shelf::open(env)?;
    let mut lines = journal::read(&shelf);
    let record = match args.session.as_deref() {
        Some(NO_SESSION) => None,
        Some(name) => Some(shelf.find(name)?),
        None => latest(env, &shelf, &lines),
    };
    let id = record.as_ref().map_or(NO_SESSION, |record| &record.id);
    lines.retain(|line| {
        line.id == id && (line.event.is_some() || line.told.is_some() || line.fault.is_some())
    });
    let first =
        lines.iter().enumerate().filter(|(_, line)| line.event.is_some()).rev().take(args.events).last();
    lines.drain(..first.map_or(0, |(index, _)| index));
    if args.json {
        out::json(&as_json(record.as_ref(), &lines));
        return Ok(());
    }
    match &record {
        Some(record) => print_status(env, record),
        None if lines.is_empty() => {
            say!("No event has arrived yet. `tenter doctor` checks that your agents are connected.");
        }
        None => say!("{}", paint(BOLD, "Events emitted outside a session")),
    }
    if env.is_off() {
        out::finding("", WARN, &Problem::new("Tenter is off, so no script runs", "run `tenter on`"));
    }
    if let Some(file) = shelf.damaged().first() {
        out::warning(format!(
            "damaged state was set aside, such as {}; see `tenter doctor`",
            env.pretty(file)
        ));
    }
    say!();
    lines.iter().for_each(print_line);
    Ok(())
}

/// The session heard from last, in this project if there is one.
fn latest(env: &Env, shelf: &Shelf, lines: &[Line]) -> Option<Record> {
    let mut records = shelf.current();
    records.extend(shelf.past());
    let project = env.cwd().map(|cwd| Repository::root_of(&cwd)).unwrap_or_default();
    if records.iter().any(|record| Path::new(&record.cwd).starts_with(&project)) {
        records.retain(|record| Path::new(&record.cwd).starts_with(&project));
    }
    let last = lines
        .iter()
        .rev()
        .filter(|line| line.event.is_some())
        .find(|line| line.id == NO_SESSION || records.iter().any(|record| record.id == line.id));
    match last {
        Some(line) => records.into_iter().find(|record| record.id == line.id),
        None => records.into_iter().max_by_key(|record| record.state.standing.since),
    }
}

fn as_json(record: Option<&Record>, lines: &[Line]) -> Value {
    let mut events: Vec<Value> = Vec::new();
    for line in lines {
        let time = line.time.to_string();
        match (&line.event, events.last_mut()) {
            (Some(trace), _) => events.push(json!({
                "time": time, "event": trace.name, "about": trace.about, "verdict": trace.verdict, "reason": trace.reason, "scripts": trace.scripts, "told": null,
            })),
            (None, Some(event)) if line.told.is_some() && event["told"].is_null() => event["told"] = json!(line.told),
            (None, _) => events.push(json!({"time": time, "event": null, "told": line.told, "fault": line.fault})),
        }
    }
    let evidence = record.and_then(|record| record.state.standing.evidence.as_ref());
    let evidence = evidence.map(|seen| json!({"source": seen.source, "look": seen.look, "detail": seen.detail, "since": seen.since.to_string()}));
    json!({"session": record.map(Record::row), "evidence": evidence, "events": events})
}

fn print_status(env: &Env, record: &Record) {
    let (row, standing) = (record.row(), &record.state.standing);
    let names = [row.agent.as_deref(), row.session.as_deref(), row.pane.as_deref()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("  ");
    say!(
        "{}  {}  {}",
        paint(BOLD, &row.id),
        paint(PLAIN, names),
        paint(PLAIN, env.pretty(Path::new(&row.cwd)))
    );
    let reason = row.reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    let mut facts = vec![(
        "status",
        format!("{}{reason} since {}, from its {}", row.status.name(), row.since, row.source.name()),
    )];
    facts.extend((!row.detail.is_empty()).then_some(("detail", row.detail)));
    facts.extend((standing.heard != Time::default()).then(|| ("last word", standing.heard.to_string())));
    facts.extend(standing.evidence.as_ref().map(|seen| {
        let look = json!(seen.look);
        (
            "last sighting",
            format!(
                "{} in its {} at {} {}",
                look.as_str().unwrap_or_default(),
                seen.source.name(),
                seen.since,
                seen.detail
            ),
        )
    }));
    facts
        .extend(row.pid.map(|pid| {
            ("process", format!("{pid}{}", if record.served { ", a shared server" } else { "" }))
        }));
    facts.extend(
        (!row.guarded)
            .then(|| ("unguarded", "none of its hooks has arrived; `tenter doctor` says why".to_owned())),
    );
    out::table(
        "  ",
        &facts
            .into_iter()
            .map(|(name, fact)| vec![(DIM, name.to_owned()), (PLAIN, fact)])
            .collect::<Vec<_>>(),
    );
}

fn print_line(line: &Line) {
    if let Some(trace) = &line.event {
        let verdict = match trace.verdict.as_str() {
            "block" => paint(BAD, "  blocked"),
            "pass" => String::new(),
            word => paint(GOOD, format!("  {word}")),
        };
        let about = trace.about.as_ref().map(|about| format!("  {about}")).unwrap_or_default();
        say!("{} {}{}{verdict}", paint(DIM, line.time), paint(BOLD, &trace.name), paint(PLAIN, about));
        super::test::print_runs("  ", &trace.scripts);
        trace.reason.iter().for_each(|reason| out::indented("  ", WARN, reason));
    }
    if let Some(told) = &line.told {
        say!("  {} {}", paint(DIM, "told the agent:"), paint(PLAIN, told));
    }
    if let Some(fault) = &line.fault {
        say!("{} {}", paint(DIM, line.time), paint(BAD, fault));
    }
}
