use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use itertools::Itertools;

use super::hosts;
use super::out::{self, BAD, DIM, GOOD, PLAIN, WARN, folder_name};
use crate::config::Env;
use crate::event::{State, Status, Time};
use crate::problem::Problem;
use crate::service::sessions::{self, Listing};
use crate::store::{Row, deliveries};
use crate::terminal::tmux;
use crate::text::{self, short_duration};

/// Show every session, the one that needs you most first
///
/// A host that cannot be reached is named, its sessions are left out, and the exit code is 1.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter status --json | jq '.[0].pane'")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// How to print them
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Shape,
    #[command(flatten)]
    hosts: hosts::Args,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Shape {
    #[default]
    Table,
    /// One line for tmux's status line; it asks only the hosts named with --host
    Tmux,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    // tmux runs this at every redraw, which is too often to log in to other machines unasked.
    let mut links = args.hosts.links(env)?;
    links.retain(|_| args.format != Shape::Tmux || !args.hosts.named.is_empty());
    let Listing { rows, down } = sessions::list(env, &links, args.json)?;
    if args.format == Shape::Tmux {
        out::raw(format!("{}\n", status_line(env, &rows, &down)).as_bytes());
        return Ok(ExitCode::SUCCESS);
    }
    let warnings = sessions::warnings(env, &rows)?;
    if args.json {
        out::json_list(rows.into_iter().map(|row| sessions::with_call(env, row)));
    } else if !rows.is_empty() {
        print_table(env, &rows);
    } else if down.is_empty() {
        say!("No sessions. Start an agent after `tenter connect`, or with `tenter run AGENT`.");
    }
    if let Some(words) = env.off_problem().map(|problem| problem.sentence()) {
        if args.json { out::warning(words) } else { out::styled(WARN, words) }
    }
    out::warnings(warnings.into_iter().chain(deliveries::problems(env)));
    Ok(hosts::name_those_down(&down))
}

/// Such as `!1 ✓2 ▸3 shop`: how many ask, failed, finished unseen and work, and who is first in
/// line.
fn status_line(env: &Env, rows: &[Row], down: &[(String, Problem)]) -> String {
    let mut parts = Vec::new();
    for (state, style) in [
        (State::Permission, "fg=black,bg=yellow"),
        (State::Question, "fg=black,bg=yellow"),
        (State::Api, "fg=white,bg=red"),
        (State::Finished, "bold"),
        (State::Working, "default"),
    ] {
        let mark = state.mark();
        let counts = |row: &&Row| {
            row.state().mark() == mark && (row.needs_user() || row.status == Status::Running)
        };
        let count = rows.iter().filter(counts).count();
        parts.extend((count > 0).then(|| format!("#[{style}]{mark}{count}#[default]")));
    }
    let first = rows.iter().find(|row| row.needs_user());
    parts.extend(first.map(|row| tmux::literal_value(&folder_name(env, &row.cwd, 24))));
    parts.extend(down.iter().map(|(host, _)| tmux::literal_value(&format!("{host} stale"))));
    parts.extend(env.is_off().then(|| "hooks off".to_owned()));
    parts.join(" ")
}

pub fn style_of(row: &Row) -> Style {
    let style = match (row.status, row.state()) {
        (Status::Error, _) | (_, State::GaveUp) => BAD,
        (_, State::Permission | State::Question) => WARN,
        (_, State::Finished) => GOOD,
        (Status::Done, _) => DIM,
        _ => PLAIN,
    };
    if row.seen { style } else { style.bold() }
}

fn print_table(env: &Env, rows: &[Row]) {
    let (now, host) = (Time::now(), env.host());
    let cells = |row: &Row| {
        let place = (row.host != host).then_some(&row.host).into_iter().chain(&row.pane).join(":");
        let mark = if row.is_unguarded() { "*" } else { "" };
        vec![
            (DIM, row.id.clone()),
            (PLAIN, format!("{}{mark}", row.agent.as_deref().unwrap_or("-"))),
            (PLAIN, folder_name(env, &row.cwd, 24)),
            (PLAIN, if place.is_empty() { "-".to_owned() } else { text::one_line(&place, 24) }),
            (style_of(row), row.status_words()),
            (PLAIN, short_duration(now.since(row.began()))),
            (PLAIN, row.detail.clone()),
        ]
    };
    out::headed_table("ID, AGENT, FOLDER, PANE, STATUS, FOR, DETAIL", rows.iter().map(cells));
    if rows.iter().any(|row| row.request.is_some()) {
        out::styled(DIM, "`tenter answer` shows the open requests, and how to answer each");
    }
    for row in rows
        .iter()
        .filter(|row| row.host == host && row.gates == Some(0) && row.status != Status::Done)
    {
        out::styled(WARN, format!("Tenter is off in session {}; run `tenter on`", row.id));
    }
    for (id, why) in rows.iter().filter_map(|row| Some((&row.id, row.unguarded.as_ref()?))) {
        out::styled(WARN, format!("* {id} is unguarded: {why}"));
    }
    if rows.iter().any(|row| row.is_unguarded() && row.unguarded.is_none()) {
        out::styled(
            DIM,
            "* unguarded: none of its hooks has arrived yet; `tenter doctor` says why",
        );
    }
}
