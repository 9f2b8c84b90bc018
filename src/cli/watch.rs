use std::time::Duration;

use anyhow::Result;

use super::hosts;
use super::out::{self, DIM, PLAIN, paint};
use super::status::style_of;
use crate::config::{Env, parse_duration};
use crate::event::{Status, Time};
use crate::os::tty;
use crate::service::hosts::link::Heartbeat;
use crate::service::sessions::SessionInfo;
use crate::service::sessions::watch::{Watched, watch};

/// Print every session, then a line for each change
///
/// When a host drops, its sessions are printed again as stale, and it is retried.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        tenter watch --json | jq --unbuffered -r 'select(.status == \"error\") | .cwd'")]
pub struct Args {
    /// Print each line as a JSON object, with the fields of `status --json`
    #[arg(long)]
    json: bool,
    /// Add the field `details`: project, branch, callbacks and the rest of what the board shows
    #[arg(long, requires = "json")]
    details: bool,
    /// Print {"heartbeat": TIME} after this machine's sessions, and then every so many seconds
    #[arg(long, value_name = "S", requires = "json", value_parser = parse_duration)]
    heartbeat: Option<Duration>,
    #[command(flatten)]
    hosts: hosts::Args,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let show = |watched: Watched| match watched {
        Watched::Session(session) if args.json => out::json_line(session),
        Watched::Session(session) if !session.gone => print(env, session),
        Watched::Session(_) => {}
        Watched::Heartbeat => out::json_line(&Heartbeat { heartbeat: Time::now().to_string() }),
        Watched::HostDown(problem) => out::warning(problem.sentence()),
    };
    let hosts = args.hosts.links(env)?;
    Ok(watch(env, &hosts, args.details, args.heartbeat, tty::reader_has_left, show)?)
}

fn print(env: &Env, SessionInfo { row, stale, link, .. }: &SessionInfo) {
    let host = if link.is_some() { format!("{}:", row.host) } else { String::new() };
    let who =
        format!("{} {host}{}", row.name().unwrap_or("-"), out::folder_name(env, &row.cwd, 24));
    let has_detail = !(row.detail.is_empty() || row.status == Status::Done || *stale);
    let detail = paint(PLAIN, if has_detail { format!("  {}", row.detail) } else { String::new() });
    let status =
        if *stale { paint(DIM, "stale") } else { paint(style_of(row), row.status_words()) };
    let when = paint(DIM, format!("{} {}", row.since, row.id));
    say!("{when} {}  {status}{detail}", paint(PLAIN, who));
}
