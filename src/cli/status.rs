use std::path::Path;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::hosts;
use super::out::{self, BAD, Cell, DIM, GOOD, PLAIN, WARN, paint};
use crate::config::{Env, Settings};
use crate::event::{State, Status, Time};
use crate::overview::{self, GateCounts, Health, Hosts, is_unguarded};
use crate::sensors::tmux;
use crate::store::{Row, Shelf};
use crate::text::short_duration;
use crate::{daemon, text};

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
    format: Format,
    #[command(flatten)]
    hosts: hosts::Args,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    /// One line for tmux's status line; it asks only the hosts named with --host
    Tmux,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    // tmux runs this at every redraw, which is too often to log in to other machines unasked.
    let names = if args.format == Format::Tmux { args.hosts.named.clone() } else { args.hosts.names(env) };
    let (mut hosts, mut rows) = (Hosts::follow(&names)?, daemon::rows(env)?);
    if args.json {
        let mut counts = GateCounts::default();
        for row in &mut rows {
            counts.fill(env, row);
        }
    }
    if !hosts.is_empty() {
        hosts.settle();
        rows.extend(hosts.sessions().filter(|entry| !entry.stale).map(|entry| entry.row.clone()));
        rows.sort_by_cached_key(Row::urgency);
    }
    let down = hosts.health().filter_map(|(name, health)| match health {
        Health::Down(cause) => Some((name.as_str(), cause.as_str())),
        _ => None,
    });
    let down: Vec<(&str, &str)> = down.collect();
    if args.format == Format::Tmux {
        out::raw(format!("{}\n", status_line(env, &rows, &down)).as_bytes());
        return Ok(ExitCode::SUCCESS);
    }
    if args.json {
        out::json(&rows);
    } else if rows.is_empty() {
        say!("No sessions. Start an agent after `tenter connect`, or with `tenter run AGENT`.");
    } else {
        print_table(env, &rows);
    }
    if env.is_off() {
        let words = "Tenter is off, so no script runs; run `tenter on`";
        if args.json { out::warning(words) } else { say!("{}", paint(WARN, words)) }
    }
    if let Err(problem) = Settings::load(env) {
        out::warning(problem.sentence());
    }
    let shelf = Shelf::open(env)?;
    shelf.newer_besides(&rows).iter().for_each(|problem| out::warning(problem.sentence()));
    if let Some(file) = shelf.damaged().first() {
        out::warning(format!(
            "damaged state was set aside, such as {}; see `tenter doctor`",
            env.pretty(file)
        ));
    }
    for (host, cause) in &down {
        out::error(&hosts::unreachable(host, cause));
    }
    Ok(super::exit_code(down.is_empty()))
}

/// Such as `!1 ✓2 ▸3 shop`: how many ask, failed, finished unseen and work, and who is first in line.
fn status_line(env: &Env, rows: &[Row], down: &[(&str, &str)]) -> String {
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
            row.state().mark() == mark && (overview::needs_user(row) || row.status == Status::Running)
        };
        let count = rows.iter().filter(counts).count();
        parts.extend((count > 0).then(|| format!("#[{style}]{mark}{count}#[default]")));
    }
    let first = rows.iter().find(|row| overview::needs_user(row));
    parts.extend(first.map(|row| tmux::literal_value(&folder_name(env, row))));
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

/// The status with its reason, such as `needs-input (permission)`.
pub fn words_for(row: &Row) -> String {
    row.status.name().to_owned()
        + &row.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default()
}

pub fn folder_name(env: &Env, row: &Row) -> String {
    let pretty = env.pretty(Path::new(&row.cwd));
    text::one_line(pretty.rsplit('/').find(|name| !name.is_empty()).unwrap_or(&pretty), 24)
}

fn print_table(env: &Env, rows: &[Row]) {
    let (now, host) = (Time::now(), env.host());
    let cells = |row: &Row| -> Vec<Cell> {
        let place = [(row.host != host).then_some(row.host.as_str()), row.pane.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(":");
        vec![
            (DIM, row.id.clone()),
            (
                PLAIN,
                row.agent.clone().unwrap_or_else(|| "-".to_owned())
                    + if is_unguarded(row) { "*" } else { "" },
            ),
            (PLAIN, folder_name(env, row)),
            (PLAIN, if place.is_empty() { "-".to_owned() } else { text::one_line(&place, 24) }),
            (style_of(row), words_for(row)),
            (PLAIN, short_duration(now.since(row.began()))),
            (PLAIN, row.detail.clone()),
        ]
    };
    let mut table = vec![out::heading(&["ID", "AGENT", "FOLDER", "PANE", "STATUS", "FOR", "DETAIL"])];
    table.extend(rows.iter().map(cells));
    if let Ok(size) = rustix::termios::tcgetwinsize(rustix::stdio::stdout()) {
        let used: usize =
            (0..6).map(|column| table.iter().map(|row| row[column].1.width() + 2).max().unwrap_or(0)).sum();
        let room = usize::from(size.ws_col).saturating_sub(used).max(16);
        for (_, detail) in table.iter_mut().filter_map(|row| row.last_mut()) {
            *detail = text::fit(detail, room);
        }
    }
    out::table("", &table);
    if rows.iter().any(is_unguarded) {
        say!("{}", paint(DIM, "* unguarded: none of its hooks has arrived yet; `tenter doctor` says why"));
    }
}
