use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::input;
use super::out::{self, DIM, paint};
use super::wait::TIMED_OUT;
use crate::config::{Env, parse_duration};
use crate::problem::Problem;
use crate::service::caller;
use crate::service::steering::{actions, callbacks};
use crate::terminal::Prompt;

/// A shorter wait needs no explanation.
const NOTICEABLE: Duration = Duration::from_secs(1);

/// Type a prompt into a session, once its agent is idle
///
/// It waits while the agent works, shows a dialog, or has text in its input box. The session must
/// be in tmux or under `tenter run`. Exits 0 once the agent has the prompt, and 124 at the timeout.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter send %3 'Now run the tests'")]
pub struct Args {
    /// A session's id or its start, a pane, or a project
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
    Ok(Prompt::new(&input::text_or_stdin(text, 1 << 20)?)?)
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let (prompt, start) = (read_prompt(&args.text)?, Instant::now());
    // Otherwise an agent could run by `send` what its permissions and gates refuse.
    if let Some(agent) = prompt.is_command().then(|| caller::agent_above(env)).flatten() {
        let cause = format!(
            "a message that starts with /, ! or $ runs as a command, and this one comes from {agent}"
        );
        bail!(Problem::new(cause, "the user can send it from a terminal of their own"));
    }
    if args.queue {
        let record = callbacks::target(env, Some(&args.session))?;
        let id = callbacks::set(env, &record, &prompt, Duration::ZERO, Some(1))?;
        say!("Queued; `tenter callback cancel {id}` takes it back.");
        return Ok(ExitCode::SUCCESS);
    }
    let mut told = None;
    let waits = |obstacle| {
        let has_time = args.timeout.is_none_or(|timeout| start.elapsed() < timeout);
        if has_time && start.elapsed() > NOTICEABLE && told.replace(obstacle) != Some(obstacle) {
            out::aside(paint(DIM, format!("Waiting: {obstacle}.")));
        }
        has_time
    };
    let Some(obstacle) = actions::send(env, &args.session, &prompt, waits)? else {
        return Ok(ExitCode::SUCCESS);
    };
    let hint = "wait longer, or use --queue to have it sent later";
    out::error(&Problem::new(format!("timed out, and nothing was typed: {obstacle}"), hint));
    Ok(ExitCode::from(TIMED_OUT))
}
