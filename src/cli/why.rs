use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::agents::{self, Site};
use crate::config::{Env, Repository};
use crate::event::Time;
use crate::overview::{self, GateCounts};
use crate::problem::Problem;
use crate::store::journal::{self, Line, NO_SESSION};
use crate::store::{Record, Row, Shelf};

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
    let (mut lines, newer) = journal::read_and_count_newer(&shelf);
    let record = match args.session.as_deref() {
        Some(NO_SESSION) => None,
        Some(name) => Some(shelf.find(name)?),
        None => latest(env, &shelf, &lines),
    };
    let id = record.as_ref().map_or(NO_SESSION, |record| &record.id);
    // A message that was passed over belongs to no session, and may be just what the user is looking for.
    let stray = lines.iter().rfind(|line| line.id == NO_SESSION && line.id != id && line.fault.is_some());
    let stray = stray.filter(|_| args.session.is_none()).and_then(|line| {
        Some(Problem::new(
            format!("at {}: {}", line.time, line.fault.as_ref()?),
            "`tenter why none` has all such",
        ))
    });
    lines.retain(|line| {
        line.id == id && (line.event.is_some() || line.told.is_some() || line.fault.is_some())
    });
    let agent = record.as_ref().and_then(|record| agents::find(record.agent.as_deref()?).ok());
    let unknown = agent.and_then(|agent| agent.unknown_tools(&journal::unknown_tools(&lines, agent.name)));
    let notes: Vec<Problem> = [stray, unknown, shelf.newer_besides(&[]), journal::newer_lines(newer)]
        .into_iter()
        .flatten()
        .collect();
    // It starts the agent, which can take seconds.
    let version_note = || {
        let (agent, binary) = (agent?, env.binary().ok()?);
        agent.newer_than_tested(Site::new(env, agent, &binary, None).version()?)
    };
    let starts = lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.event.is_some() || (id == NO_SESSION && line.fault.is_some()));
    let first = starts.rev().take(args.events).last().map_or(0, |(index, _)| index);
    lines.drain(..first);
    let row = record.as_ref().map(|record| {
        let mut row = record.row();
        GateCounts::default().fill(env, &mut row);
        row
    });
    if args.json {
        let mut all = as_json(record.as_ref(), &lines);
        (all["session"], all["notes"]) =
            (json!(row), json!(notes.into_iter().chain(version_note()).collect::<Vec<_>>()));
        out::json(&all);
        return Ok(());
    }
    match record.as_ref().zip(row) {
        Some((record, row)) => print_status(env, record, row),
        None if lines.is_empty() => {
            say!("No event has arrived yet. `tenter doctor` checks that your agents are connected.");
        }
        None => say!("{}", paint(BOLD, "Events outside a session")),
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
    notes.into_iter().chain(version_note()).for_each(|note| out::note("", &note));
    Ok(())
}

/// The session heard from last, in this project if there is one.
fn latest(env: &Env, shelf: &Shelf, lines: &[Line]) -> Option<Record> {
    let mut records = shelf.current();
    records.extend(shelf.past());
    let project = env.cwd().map(|cwd| Repository::project_of(env, &cwd)).unwrap_or_default();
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
                "time": time, "event": trace.name, "about": trace.about, "verdict": trace.verdict, "reason": trace.reason, "unsure": trace.unsure, "scripts": trace.scripts, "told": null,
            })),
            (None, Some(event)) if line.told.is_some() && event["told"].is_null() => event["told"] = json!(line.told),
            (None, _) => events.push(json!({"time": time, "event": null, "told": line.told, "fault": line.fault})),
        }
    }
    let evidence = record.and_then(|record| record.state.standing.evidence.as_ref());
    let evidence = evidence.map(|seen| json!({"source": seen.source, "look": seen.look, "detail": seen.detail, "since": seen.since.to_string()}));
    json!({"session": null, "evidence": evidence, "events": events})
}

fn print_status(env: &Env, record: &Record, row: Row) {
    let (standing, no_gate) = (&record.state.standing, overview::has_no_gate(&row));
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
    facts.extend(no_gate.then(|| ("gates", "none applies; `tenter list` in its folder says why".to_owned())));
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
        trace.unsure.iter().for_each(|why| say!("  {} {}", paint(DIM, "unsure:"), paint(PLAIN, why)));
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
