use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::out::{self, BAD, BOLD, DIM, GOOD, Lines, PLAIN, WARN, folder_name};
use super::{summary, turns};
use crate::config::{Env, HistorySettings};
use crate::problem::Problem;
use crate::service::history::Filter;
use crate::service::history::sessions::{self, PastSession};
use crate::service::scripts::{payload, secrets};
use crate::store::audit;
use crate::store::history::{Entry, Query};
use crate::text::{self, short_duration};

/// How many events a terminal gets if nothing narrows them.
const SCREENFUL: usize = 50;

/// List what the agents did, and what the gates said
///
/// Times are in your own zone. TIME is like 2h, 7d, today, yesterday, 2026-02-10 or '2026-02-10
/// 14:00'.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter history --turns --since 2h\n  \
        tenter history --blocked --since yesterday\n  tenter history --summary --since 7d")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Only the last N [default: 50 on a terminal with no filter, else all]
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<usize>,
    /// List the sessions that have such events, ended ones too
    #[arg(long)]
    sessions: bool,
    /// List the turns that have such events: what was asked, said, changed and blocked
    #[arg(long, conflicts_with = "sessions")]
    turns: bool,
    /// Show where the time went, what was blocked, what you approve most often, and the slowest
    /// scripts
    #[arg(long, conflicts_with_all = ["sessions", "turns", "blocked", "grep", "last"])]
    summary: bool,
    /// Print a line of JSON for each event, turn or session, or the summary as JSON
    #[arg(long)]
    json: bool,
    /// Inside a script: add its event to a file for each day in this folder, within `keep` and
    /// `max_size`
    #[arg(long, value_name = "FOLDER", exclusive = true)]
    append_to: Option<PathBuf>,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    if let Some(folder) = &args.append_to {
        let line = secrets::brief(env, &payload::read(env)?);
        return audit::append(folder, &line, HistorySettings::load(env))
            .with_context(|| format!("cannot write to {}", folder.display()));
    }
    let filter = &args.filter;
    let is_for_a_glance = !args.json && *filter == Filter::default() && io::stdout().is_terminal();
    let problems = if args.summary {
        summary::print(env, filter, args.json)?
    } else if args.turns {
        let limit = args.last.or(is_for_a_glance.then_some(SCREENFUL / 2));
        turns::print(env, filter, limit, args.json)?
    } else if args.sessions {
        print_sessions(env, args)?
    } else {
        print_events(env, args, is_for_a_glance)?
    };
    out::warnings(problems);
    Ok(())
}

fn print_events(env: &Env, args: &Args, is_for_a_glance: bool) -> Result<Vec<Problem>> {
    let (limit, mut lines) = (args.last.or(is_for_a_glance.then_some(SCREENFUL)), Lines::new());
    let (mut projects, mut last, mut shown) = (HashMap::new(), Vec::new(), 0);
    let how = Query { backwards: limit.is_some(), ..Query::ALL };
    let problems = args.filter.read(env, how, |entry| {
        if Some(shown) == limit {
            return ControlFlow::Break(());
        }
        let line = if args.json {
            text::printable_json(entry.json)
        } else {
            line_of(env, &lines, entry, &mut projects)
        };
        if limit.is_some() {
            last.push(line);
        } else {
            lines.push(&line);
        }
        shown += 1;
        ControlFlow::Continue(())
    })?;
    last.iter().rev().for_each(|line| lines.push(line));
    drop(lines);
    match shown {
        0 if !args.json && args.filter == Filter::default() => {
            out::aside("The history has no event yet.");
        }
        0 if !args.json => out::aside("No event matches."),
        SCREENFUL if args.last.is_none() && is_for_a_glance => {
            out::styled(DIM, "These are the latest events. Use --since or -n to see more.");
        }
        _ => {}
    }
    Ok(problems)
}

/// `projects` remembers the name of each.
fn line_of(
    env: &Env,
    lines: &Lines,
    entry: &Entry,
    projects: &mut HashMap<String, String>,
) -> String {
    if !projects.contains_key(entry.project.as_ref()) {
        let name = folder_name(env, &entry.project, 100);
        projects.insert(entry.project.to_string(), text::fit(&name, 20));
    }
    let reason = text::one_line(entry.verdict_reason.as_deref().unwrap_or_default(), 160);
    let (style, verdict) = match entry.verdict {
        _ if entry.despite.is_some() => (BAD, "ran although it was blocked"),
        "block" => (BAD, "blocked:"),
        "ask" => (WARN, "asked:"),
        "allow" => (GOOD, "allowed"),
        _ if entry.held_ms > 0 => (WARN, "confirmed"),
        _ => (PLAIN, ""),
    };
    let (about, verdict) = (entry.about(), format!("{verdict} {reason}"));
    let parts = [
        (DIM, &*entry.at.local_text(), 0),
        (PLAIN, &projects[entry.project.as_ref()], 12),
        (PLAIN, &text::one_line(entry.agent.as_deref().unwrap_or("-"), 12), 8),
        (DIM, entry.id.unwrap_or("-"), 10),
        (BOLD, entry.event, 18),
        (PLAIN, &about, 0),
        (style, verdict.trim(), 0),
        (DIM, if entry.truncated { "(stored cut)" } else { "" }, 0),
    ];
    // The first five columns leave a narrow terminal no room for the rest.
    let (head, rest) = parts.split_at(if lines.is_narrow { 5 } else { parts.len() });
    match lines.format(rest) {
        rest if rest.is_empty() => lines.format(head),
        rest => format!("{}\n  {rest}", lines.format(head)),
    }
}

fn print_sessions(env: &Env, args: &Args) -> Result<Vec<Problem>> {
    let (all, problems) = sessions::list(env, &args.filter)?;
    let shown = &all[all.len().saturating_sub(args.last.unwrap_or(usize::MAX))..];
    let row = |session: &PastSession| {
        vec![
            (BOLD, session.id.clone()),
            (DIM, session.first.local_text()),
            (PLAIN, folder_name(env, &session.project, 30)),
            (PLAIN, session.agent.clone().unwrap_or_default()),
            (PLAIN, short_duration(session.time.working)),
            (PLAIN, session.turns.to_string()),
            (PLAIN, session.calls.to_string()),
            (if session.blocked > 0 { BAD } else { PLAIN }, session.blocked.to_string()),
            (DIM, if session.ended { "ended" } else { "" }.to_owned()),
            (PLAIN, text::one_line(session.prompt.as_deref().unwrap_or_default(), 60)),
        ]
    };
    if args.json {
        shown.iter().for_each(out::json_line);
    } else if shown.is_empty() {
        out::aside("No session matches.");
    } else {
        let names = "ID, STARTED, PROJECT, AGENT, WORKED, TURNS, CALLS, BLOCKED, , FIRST PROMPT";
        out::headed_table(names, shown.iter().map(row));
    }
    Ok(problems)
}
