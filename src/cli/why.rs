use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, labelled, paint};
use crate::config::Env;
use crate::event::{Evidence, Time};
use crate::service::sessions::explain::{Explanation, explain};
use crate::store::journal::Line;
use crate::store::{Record, Row};

/// Explain a session: its last events, each script, what the agent was told, and its status
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter why %3")]
pub struct Args {
    /// A session's id or its start, a pane, or a project [default: the latest session in this
    /// project]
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
        None => out::styled(BOLD, "Events outside a session"),
    }
    out::findings(env.off_problem());
    out::warnings(&why.damage);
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
    for Line { time, event, told, fault, .. } in &why.lines {
        let time = time.to_string();
        match (event, events.last_mut()) {
            (Some(trace), _) => events.push(json!({
                "time": time, "event": trace.name, "about": trace.about, "verdict": trace.verdict,
                "reason": trace.reason, "unsure": trace.unsure, "scripts": trace.scripts,
                "told": null,
            })),
            (_, Some(last)) if told.is_some() && last["told"].is_null() => {
                last["told"] = json!(told);
            }
            _ => events.push(json!({"time": time, "event": null, "told": told, "fault": fault})),
        }
    }
    let (record, row) = why.session.as_ref().map(|(record, row)| (record, row)).unzip();
    let evidence = record.and_then(|record| record.session.evidence());
    let evidence = evidence.map(|Evidence { source, look, detail, since, .. }| {
json!({"source": source, "look": look, "detail": detail, "since": since.to_string()})
});
    json!({"session": row, "evidence": evidence, "events": events, "notes": why.notes(env)})
}

fn print_status(env: &Env, record: &Record, row: &Row) {
    let Record { session, served, .. } = record;
    let blocked = session.blocked_calls().next().filter(|last| !last.is_allowed);
    let names =
        paint(PLAIN, [&row.agent, &row.session, &row.pane].into_iter().flatten().join("  "));
    say!("{}  {names}  {}", paint(BOLD, &row.id), paint(PLAIN, env.pretty(Path::new(&row.cwd))));
    let status = format!(
        "{} since {}, according to its {}",
        row.status_words(),
        row.since,
        row.source.name()
    );
    let sighting = session.evidence().map(|Evidence { look, source, since, detail, .. }| {
        let (look, source) = (json!(look), source.name());
        format!("{} in its {source} at {since} {detail}", look.as_str().unwrap_or_default())
    });
    let note = |applies: bool, words: &str| applies.then(|| words.to_owned());
    let shared = if *served { ", a shared server" } else { "" };
    let no_gates = if record.is_off() {
        "lifted by `tenter off --session`"
    } else {
        "none applies; `tenter list` in its folder says why"
    };
    let unguarded = "none of its hooks has arrived; `tenter doctor` says why";
    let facts = [
        ("status", Some(status)),
        ("detail", note(!row.detail.is_empty(), &row.detail)),
        ("last word", note(session.heard() != Time::default(), &session.heard().to_string())),
        ("last sighting", sighting),
        ("process", row.pid.map(|pid| format!("{pid}{shared}"))),
        ("request", row.request.as_ref().map(|it| format!("`tenter answer {}` shows it", it.id))),
        ("last block", blocked.map(|it| format!("{}; {}", it.summary, it.way_through(&row.id)))),
        ("gates", note(row.has_no_gate(), no_gates)),
        ("unguarded", row.unguarded.clone().or(note(!row.guarded, unguarded))),
    ];
    let row = |(name, fact): (&str, Option<String>)| Some(((DIM, name.to_owned()), fact?));
    out::descriptions("  ", facts.into_iter().filter_map(row).collect());
}

fn print_line(line: &Line) {
    if let Some(trace) = &line.event {
        let verdict = match trace.verdict.as_str() {
            "block" => paint(BAD, "  blocked"),
            "pass" => String::new(),
            word => paint(GOOD, format!("  {word}")),
        };
        let about = trace.about.as_ref().map(|about| format!("  {about}")).unwrap_or_default();
        let (time, name) = (paint(DIM, line.time), paint(BOLD, &trace.name));
        say!("{time} {name}{}{verdict}", paint(PLAIN, about));
        if let Some(why) = &trace.unsure {
            say!("  {}", labelled(DIM, "unsure:", why));
        }
        super::test::print_runs(&trace.scripts);
        trace.reason.iter().for_each(|reason| out::indented("  ", WARN, reason));
    }
    if let Some(told) = &line.told {
        say!("  {}", labelled(DIM, "told the agent:", told));
    }
    if let Some(fault) = &line.fault {
        say!("{} {}", paint(DIM, line.time), paint(BAD, fault));
    }
}
