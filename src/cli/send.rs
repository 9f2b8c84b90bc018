use std::io::Read;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::out::{self, DIM, paint};
use super::wait::TIMED_OUT;
use crate::agents::rules::RuleBook;
use crate::callbacks;
use crate::config::{Env, parse_duration};
use crate::daemon::Feed;
use crate::problem::Problem;
use crate::steer::{Prompt, Typist};

/// The screen changes with no line in the journal.
const GLANCE: Duration = Duration::from_millis(250);
/// A shorter wait needs no explanation.
const NOTICEABLE: Duration = Duration::from_secs(1);

/// Type a prompt into a session, once its agent is idle
///
/// It waits while the agent works, shows a dialog, or has text in its input box. The session must be
/// in tmux or under `tenter run`. Exits 0 once the agent has the prompt, and 124 at the timeout.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter send %3 'Now run the tests'")]
pub struct Args {
    /// An id, its start, or a pane
    session: String,
    /// The prompt, or `-` to read it from stdin
    text: String,
    /// Give up after this many seconds
    #[arg(long, value_name = "S", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Return at once, and leave the waiting to the daemon
    #[arg(long, conflicts_with = "timeout")]
    queue: bool,
}

pub fn read_prompt(text: &str) -> Result<Prompt> {
    if text != "-" {
        return Ok(Prompt::new(text)?);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(1 << 20).read_to_end(&mut bytes).context("cannot read the message from stdin")?;
    Ok(Prompt::new(&String::from_utf8_lossy(&bytes))?)
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let (prompt, start) = (read_prompt(&args.text)?, Instant::now());
    let mut record = callbacks::target(env, Some(&args.session))?;
    if args.queue {
        let callback = callbacks::set(env, &record, &prompt, Duration::ZERO, Some(1))?;
        say!("Queued; `tenter callback cancel {}` takes it back.", callback.id);
        return Ok(ExitCode::SUCCESS);
    }
    let (mut feed, book, mut told) = (Feed::new(env)?, RuleBook::load(env), None);
    let shelf = feed.cache.shelf.clone();
    loop {
        let typist = Typist::new(env, &shelf, &book, &record)?;
        let obstacle = match typist.ask_turn()? {
            Ok(turn) => return Ok(typist.submit(turn, &prompt).map(|()| ExitCode::SUCCESS)?),
            Err(obstacle) => obstacle,
        };
        if args.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
            let mend = "wait longer, or use --queue to have it sent later";
            out::error(&Problem::new(format!("timed out, and nothing was typed: {obstacle}"), mend));
            return Ok(ExitCode::from(TIMED_OUT));
        }
        if start.elapsed() > NOTICEABLE && told.replace(obstacle) != Some(obstacle) {
            out::aside(paint(DIM, format!("Waiting: {obstacle}.")));
        }
        feed.next(GLANCE);
        record = shelf.find(&record.id)?;
    }
}
