use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::config::Env;
use crate::event::{Evidence, Time};
use crate::service::sessions::explain::{Explanation, explain};
use crate::store::journal::Line;
use crate::store::{Record, Row};

/// Explain a session: its last events, each script, what the agent was told, and its status
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter why %3")]
pub struct Args {
    /// An id, its start, a pane or a project [default: the latest session in this project]
    session: Option<String>,
    /// How many events to show
    #[arg(short = 'n', long, default_value_t = 20)]
    events: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let why = explain(env, args.session.as_deref(), args.events)?;
    let Explanation { session, lines, .. } = &why;
    if args.json {
        out::json(&as_json(env, &why));
        return Ok(());
    }
    match session {
        Some((record, row)) => print_status(env, record, row),
        None if lines.is_empty() => {
            say!(
                "No event has arrived yet. `tenter doctor` checks that your agents are connected."
            );
        }
        None => say!("{}", paint(BOLD, "Events outside a session")),
    }
    out::findings(env.off_problem());
    why.damage.iter().for_each(|problem| out::warning(problem.sentence()));
    say!();
    lines.iter().for_each(print_line);
    for notice in session.iter().flat_map(|(record, _)| record.session.waiting_notices()) {
        out::warning(format!("the agent has not shown this yet: {notice}"));
    }
    why.notes(env).iter().for_each(|note| out::note("", note));
    Ok(())
}

fn as_json(env: &Env, why: &Explanation) -> Value {
    let mut events: Vec<Value> = Vec::new();
    for line in &why.lines {
        let time = line.time.to_string();
        match (&line.event, events.last_mut()) {
            (Some(trace), _) => events.push(json!({
                "time": time, "event": trace.name, "about": trace.about, "verdict": trace.verdict, "reason": trace.reason, "unsure": trace.unsure, "scripts": trace.scripts, "told": null,
            })),
            (None, Some(event)) if line.told.is_some() && event["told"].is_null() => event["told"] = json!(line.told),
            (None, _) => events.push(json!({"time": time, "event": null, "told": line.told, "fault": line.fault})),
        }
    }
    let (record, row) = why.session.as_ref().map(|(record, row)| (record, row)).unzip();
    let evidence = record.and_then(|record| record.session.evidence());
    let evidence = evidence.map(|seen| json!({"source": seen.source, "look": seen.look, "detail": seen.detail, "since": seen.since.to_string()}));
    json!({"session": row, "evidence": evidence, "events": events, "notes": why.notes(env)})
}

fn print_status(env: &Env, record: &Record, row: &Row) {
    let Record { session, served, .. } = record;
    let blocked = session.blocked_calls().next().filter(|last| !last.is_allowed);
    let names =
        paint(PLAIN, [&row.agent, &row.session, &row.pane].into_iter().flatten().join("  "));
    say!("{}  {names}  {}", paint(BOLD, &row.id), paint(PLAIN, env.pretty(Path::new(&row.cwd))));
    let status =
        format!("{} since {}, from its {}", row.status_words(), row.since, row.source.name());
    let sighting = session.evidence().map(|Evidence { look, source, since, detail, .. }| {
        format!(
            "{} in its {} at {since} {detail}",
            json!(look).as_str().unwrap_or_default(),
            source.name()
        )
    });
    let note = |applies: bool, words: &str| applies.then(|| words.to_owned());
    let facts = [
        ("status", Some(status)),
        ("detail", note(!row.detail.is_empty(), &row.detail)),
        ("last word", note(session.heard() != Time::default(), &session.heard().to_string())),
        ("last sighting", sighting),
        (
            "process",
            row.pid.map(|pid| format!("{pid}{}", if *served { ", a shared server" } else { "" })),
        ),
        (
            "request",
            row.request.as_ref().map(|request| format!("`tenter answer {}` shows it", request.id)),
        ),
        (
            "last block",
            blocked.map(|last| format!("{}; {}", last.summary, last.way_through(&row.id))),
        ),
        (
            "gates",
            note(
                row.has_no_gate(),
                if record.is_off() {
                    "lifted by `tenter off --session`"
                } else {
                    "none applies; `tenter list` in its folder says why"
                },
            ),
        ),
        (
            "unguarded",
            note(!row.guarded, "none of its hooks has arrived; `tenter doctor` says why"),
        ),
    ];
    let rows = facts
        .into_iter()
        .filter_map(|(name, fact)| Some(vec![(DIM, name.to_owned()), (PLAIN, fact?)]));
    out::table("  ", rows);
}

fn print_line(line: &Line) {
    if let Some(trace) = &line.event {
        let verdict = match trace.verdict.as_str() {
            "block" => paint(BAD, "  blocked"),
            "pass" => String::new(),
            word => paint(GOOD, format!("  {word}")),
        };
        let about = trace.about.as_ref().map(|about| format!("  {about}")).unwrap_or_default();
        say!(
            "{} {}{}{verdict}",
            paint(DIM, line.time),
            paint(BOLD, &trace.name),
            paint(PLAIN, about)
        );
        trace
            .unsure
            .iter()
            .for_each(|why| say!("  {} {}", paint(DIM, "unsure:"), paint(PLAIN, why)));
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
