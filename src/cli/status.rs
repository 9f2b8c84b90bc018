use std::path::Path;
use std::time::Duration;

use anstyle::Style;
use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::out::{self, BAD, Cell, DIM, GOOD, PLAIN, WARN, paint};
use crate::config::{Env, Settings};
use crate::event::{State, Status, Time};
use crate::store::{Row, Shelf};
use crate::{daemon, text};

/// Show every session, the one that needs you most first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter status --json | jq '.[0].pane'")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let rows = daemon::rows(env)?;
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
    if let Some(file) = Shelf::open(env)?.damaged().first() {
        out::warning(format!(
            "damaged state was set aside, such as {}; see `tenter doctor`",
            env.pretty(file)
        ));
    }
    Ok(())
}

/// Such as `4s`, `12m` or `3h05`.
pub fn short_duration(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h{:02}", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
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
    let is_unguarded = |row: &Row| !row.guarded && row.agent.is_some() && row.status != Status::Done;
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
