use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;

use super::out;
use crate::config::{Env, parse_duration};
use crate::daemon::control::{self, Reply, Request};
use crate::daemon::{self, End, Home};
use crate::problem::Problem;

/// One that was started by hand waits longer for its first session.
const FIRST_SESSION: Duration = Duration::from_mins(1);
const PATIENCE: Duration = Duration::from_secs(40);

/// Start, stop or ask the background watcher
///
/// It starts by itself with the first session and leaves after the last, unless `TENTER_DAEMON=0`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter daemon status")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start it in the background
    Start,
    /// Stop it; the next change of a status starts it again
    Stop,
    /// Say whether it runs; the exit code is 1 if not
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run it in the foreground
    Run {
        /// How long to wait for a first session
        #[arg(long, value_name = "S", value_parser = parse_duration, default_value = "60")]
        linger: Duration,
        #[arg(long, hide = true)]
        detached: bool,
    },
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let home = Home::of(env)?;
    let running = || control::ask(env, &Request::About).ok();
    match args.action {
        Action::Start => say!("The daemon runs (pid {}).", start(env, &home)?.pid),
        Action::Stop => {
            say!("{}", if stop(env)? { "The daemon has stopped." } else { "The daemon was not running." });
        }
        Action::Status { json } => {
            let reply = running();
            match &reply {
                _ if json => out::json(&json!({
                    "running": reply.is_some(),
                    "pid": reply.as_ref().map(|reply| reply.pid),
                    "version": reply.as_ref().map(|reply| &reply.version),
                    "since": reply.as_ref().map(|reply| reply.started.to_string()),
                })),
                Some(reply) => say!(
                    "The daemon runs (pid {}, version {}, since {}).",
                    reply.pid,
                    reply.version,
                    reply.started
                ),
                None => say!("The daemon is not running."),
            }
            return Ok(super::exit_code(reply.is_some()));
        }
        Action::Run { linger, detached } => serve(env, &home, linger, detached)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn within_patience<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match probe() {
            None if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(10)),
            found => return found,
        }
    }
}

fn start(env: &Env, home: &Home) -> Result<Reply> {
    if !home.is_taken() {
        daemon::open_log(home).with_context(|| format!("cannot write {}", home.log.display()))?;
        daemon::start(env, FIRST_SESSION).context("cannot start the daemon")?;
    }
    let complaint =
        || std::fs::read_to_string(&home.log).ok().filter(|log| !log.is_empty() && !home.is_taken());
    let outcome = within_patience(|| {
        control::ask(env, &Request::Watch { tmux: env.tmux_socket() })
            .ok()
            .map(Ok)
            .or_else(|| complaint().map(Err))
    });
    let failed = |cause: String| {
        Problem::new(format!("the daemon did not start: {}", cause.trim()), "see `tenter doctor`")
    };
    Ok(outcome.unwrap_or_else(|| Err("it does not answer".to_owned())).map_err(failed)?)
}

/// Returns whether it was running.
pub fn stop(env: &Env) -> Result<bool> {
    let home = Home::of(env)?;
    let was_running = home.is_taken();
    let stopped = within_patience(|| {
        (!home.is_taken()).then_some(()).or_else(|| control::ask(env, &Request::Stop).ok().and(None))
    });
    stopped.ok_or_else(|| {
        Problem::new(
            "the daemon does not stop",
            format!("end the process that holds {}", home.lock.display()),
        )
    })?;
    Ok(was_running)
}

fn serve(env: &Env, home: &Home, linger: Duration, detached: bool) -> Result<()> {
    if detached {
        // SAFETY: only the command line has been read so far.
        unsafe { crate::spawn::close_inherited_files() };
        if !home.is_taken() {
            rustix::stdio::dup2_stderr(daemon::open_log(home)?)?;
        }
    }
    match daemon::run(env, linger.min(Duration::from_hours(24 * 365)))? {
        End::Second if !detached => Err(Problem::new(
            "a daemon already runs for this state folder",
            "stop it with `tenter daemon stop`",
        )
        .into()),
        End::Upgraded(binary) => {
            let error = std::process::Command::new(&binary).args(std::env::args_os().skip(1)).exec();
            Err(error).with_context(|| format!("cannot start the new {}", binary.display()))
        }
        _ => Ok(()),
    }
}
