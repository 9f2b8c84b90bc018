use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use strum::IntoEnumIterator;

use super::out::{self, PLAIN};
use crate::config::{Env, parse_duration};
use crate::event::{State, Status};
use crate::problem::Problem;
use crate::service::sessions::wait::Wait;

pub const TIMED_OUT: u8 = 124;

/// Wait until a session has a status
///
/// It exits 0 once the session has that status, 124 at the timeout, and 1 if the session ends
/// first.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter wait %3 --for needs-input --timeout 600")]
#[command(group(clap::ArgGroup::new("whom").required(true)))]
pub struct Args {
    /// A session's id or its start, a pane, or a project
    #[arg(group = "whom")]
    session: Option<String>,
    /// Wait until any session has it
    #[arg(long, group = "whom")]
    any: bool,
    /// Wait until all live sessions have it
    #[arg(long, group = "whom")]
    all: bool,
    /// A status, or a reason such as `finished`; several, joined by commas, mean any of them
    #[arg(long = "for", value_name = "STATUS", required = true, value_delimiter = ',')]
    #[arg(value_parser = goal)]
    goals: Vec<String>,
    /// Give up after this many seconds
    #[arg(long, value_name = "S", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

fn goal(word: &str) -> Result<String, String> {
    if Status::parse(word).is_some() || State::from_reason(word).is_some() {
        return Ok(word.to_owned());
    }
    let reasons: Vec<&str> = State::iter().filter_map(State::reason).collect();
    Err(format!(
        "the statuses are {}; the reasons are {}",
        Status::NAMES.join(", "),
        reasons.join(", ")
    ))
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let wait = Wait { session: args.session.as_deref(), all: args.all, goals: &args.goals };
    let Some(rows) = wait.run(env, args.timeout)? else {
        out::error(&Problem::new(format!("timed out waiting for {}", args.goals.join(" or ")), ""));
        return Ok(ExitCode::from(TIMED_OUT));
    };
    for row in rows {
        out::styled(PLAIN, format!("{} {}", row.id, row.status_words()));
    }
    Ok(ExitCode::SUCCESS)
}
