use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;

use super::out;
use crate::config::{Env, parse_duration};
use crate::daemon::control::{self, Request, Response};
use crate::daemon::{self, DaemonFiles, End};
use crate::os::{spawn, tty};
use crate::problem::Problem;

/// Start, stop or ask the background watcher
///
/// It starts by itself with the first session and leaves after the last, unless `TENTER_DAEMON=0`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter daemon status")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

impl Args {
    pub fn runs_here(&self) -> bool {
        matches!(self.action, Action::Run { .. })
    }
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
    let running = || control::ask(env, &Request::About).ok();
    match args.action {
        Action::Start => say!("The daemon is running (pid {}).", daemon::start(env)?.pid),
        Action::Stop if daemon::stop(env)? => say!("The daemon has stopped."),
        Action::Stop => say!("The daemon was not running."),
        Action::Status { json } => {
            let reply = running();
            match &reply {
                _ if json => out::json(&json!({
                    "running": reply.is_some(),
                    "pid": reply.as_ref().map(|reply| reply.pid),
                    "version": reply.as_ref().map(|reply| &reply.version),
                    "since": reply.as_ref().map(|reply| reply.started.to_string()),
                })),
                Some(Response { pid, version, started, .. }) => {
                    say!("The daemon is running (pid {pid}, version {version}, since {started}).");
                }
                None => say!("The daemon is not running."),
            }
            return Ok(super::exit_code(reply.is_some()));
        }
        Action::Run { linger, detached } => serve(env, linger, detached)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn serve(env: &Env, linger: Duration, detached: bool) -> Result<()> {
    if detached {
        // SAFETY: only the command line has been read so far.
        unsafe { crate::os::spawn::close_inherited_files() };
        let paths = DaemonFiles::of(env)?;
        if !paths.is_taken() {
            tty::redirect_stderr(&paths.open_log()?)?;
        }
    }
    match daemon::run(env, linger.min(Duration::from_hours(24 * 365)))? {
        End::Second if !detached => bail!(Problem::new(
            "a daemon already runs for this state folder",
            "stop it with `tenter daemon stop`"
        )),
        End::Upgraded(binary) => {
            Err(spawn::exec(Command::new(binary).args(std::env::args_os().skip(1))))
        }
        _ => Ok(()),
    }
}
