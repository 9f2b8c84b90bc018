//! `on` and `off`.

use std::time::Duration;

use anyhow::Result;

use crate::config::{Env, parse_duration};
use crate::service::scripts::switch;
use crate::text::short_duration;

/// Let scripts run again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter on")]
pub struct OnArgs {
    /// Only in this session: an id, its start, a pane or a project
    #[arg(long)]
    session: Option<String>,
}

/// Stop all scripts from running, also under agents that are running now
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter off --for 10m --session %3")]
pub struct OffArgs {
    /// Only for this long, such as 10m
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration)]
    length: Option<Duration>,
    /// Only in this session: an id, its start, a pane or a project
    #[arg(long)]
    session: Option<String>,
}

fn place(session: Option<String>) -> String {
    session.map(|id| format!(" in session {id}")).unwrap_or_default()
}

pub fn on(env: &Env, args: &OnArgs) -> Result<()> {
    let session = switch::on(env, args.session.as_deref())?;
    match env.off_problem() {
        Some(problem) => say!("{}.", problem.sentence()),
        None => say!("Tenter is on{}.", place(session)),
    }
    Ok(())
}

pub fn off(env: &Env, args: &OffArgs) -> Result<()> {
    let place = place(switch::off(env, args.session.as_deref(), args.length)?);
    let length =
        args.length.map(|length| format!("for {} or ", short_duration(length))).unwrap_or_default();
    say!("Tenter is off{place}: no script runs, and no gate blocks, {length}until `tenter on`.");
    Ok(())
}
