use std::time::Duration;

use anyhow::{Result, bail};

use super::out::{self, DIM, PLAIN};
use crate::config::{Env, parse_duration};
use crate::dispatch::sandboxed;
use crate::event::Time;
use crate::problem::Problem;
use crate::service::steering::callbacks::{self, CallbackInfo};
use crate::store::Callback;
use crate::text;

/// Wake an agent later with a prompt, once or again and again
///
/// Run by an agent's shell tool, it acts on that agent's session. A callback fires only while the
/// agent is idle, and ends with the session. Most agents must be in tmux or under `tenter run`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter callback set --after 30s --times 10 'Check the deploy'")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// A session's id or its start, a pane, or a project [default: the agent that runs this
    /// command]
    #[arg(long, global = true)]
    session: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Schedule a prompt
    #[command(
        after_help = "Example:\n  tenter callback set --after 5m --forever 'Any news on the build?'"
    )]
    Set {
        /// The delay before each firing, such as 30s, 5m or 2h
        #[arg(long, value_name = "TIME", value_parser = delay)]
        after: Duration,
        /// How often it fires
        #[arg(long, value_name = "N", default_value_t = 1)]
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        times: u32,
        /// Fire until it is cancelled or the session ends
        #[arg(long, conflicts_with = "times")]
        forever: bool,
        /// The prompt, or `-` to read it from stdin
        message: String,
    },
    /// Show a session's callbacks; outside an agent, those of all sessions
    #[command(after_help = "Example:\n  tenter callback list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// End a callback
    #[command(after_help = "Example:\n  tenter callback cancel 4f2a9c")]
    Cancel(Which),
    /// Stop a callback's clock
    #[command(after_help = "Example:\n  tenter callback pause --session %3")]
    Pause(Which),
    /// Let a paused callback go on
    #[command(after_help = "Example:\n  tenter callback resume 4f2a9c")]
    Resume(Which),
}

#[derive(clap::Args)]
struct Which {
    /// Its id, as `list` shows it [default: all of the session]
    id: Option<String>,
}

fn delay(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_secs(1)..=Duration::from_hours(365 * 24);
    Some(parse_duration(text)?)
        .filter(|delay| allowed.contains(delay))
        .ok_or_else(|| "the delay must be between a second and a year".to_owned())
}

pub fn run(env: &Env, args: Args) -> Result<()> {
    let session = args.session.as_deref();
    let takes_stdin = matches!(&args.action, Action::Set { message, .. } if message == "-");
    let only_reads = matches!(args.action, Action::List { .. });
    if session.is_none() && !takes_stdin && !only_reads && callbacks::is_sandboxed(env) {
        let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        say!("{}", sandboxed::receipt(&words.collect::<Vec<_>>()));
        return Ok(());
    }
    let change = |Which { id }, done: &str, act: &dyn Fn(&mut Callback) -> bool| {
        let count = callbacks::change(env, session, id.as_deref(), act)?;
        say!("{done} {}.", text::count(count, "callback"));
        Ok(())
    };
    match args.action {
        Action::Set { after, times, forever, message } => {
            set(env, session, &message, after, (!forever).then_some(times))
        }
        Action::List { json } => list(env, session, json),
        Action::Cancel(which) => change(which, "Cancelled", &|_| false),
        Action::Pause(which) => change(which, "Paused", &|callback| {
            callback.pause(Time::now());
            true
        }),
        Action::Resume(which) => change(which, "Resumed", &|callback| {
            callback.resume(Time::now());
            true
        }),
    }
}

fn set(
    env: &Env,
    session: Option<&str>,
    message: &str,
    after: Duration,
    times: Option<u32>,
) -> Result<()> {
    let prompt = super::send::read_prompt(message)?;
    // Otherwise an agent could run by callback what its permissions and gates refuse.
    if prompt.is_command() {
        let cause = "the message starts with /, ! or $, so the agent would run it as a command";
        bail!(Problem::usage(cause, "start it with a word"));
    }
    let record = callbacks::target(env, session)?;
    let id = callbacks::set(env, &record, &prompt, after, times)?;
    let after = text::short_duration(after);
    let schedule = match times {
        Some(1) => format!("once, in {after}"),
        Some(times) => format!("{times} times, every {after}"),
        None => format!("every {after}"),
    };
    say!("Callback {id} wakes session {} {schedule}, while it is idle.", record.id);
    say!("`tenter callback cancel {id}` ends it.");
    Ok(())
}

fn list(env: &Env, session: Option<&str>, json: bool) -> Result<()> {
    let listed = callbacks::list(env, session)?;
    if json {
        out::json(&listed);
    } else if listed.is_empty() {
        say!("No callbacks. Set one with `tenter callback set --after 30s MESSAGE`.");
    } else {
        let cells = |callback: &CallbackInfo| {
            let limit = callback.times.map_or_else(|| "∞".to_owned(), |times| times.to_string());
            vec![
                (PLAIN, callback.id.clone()),
                (DIM, callback.session.clone()),
                (PLAIN, callback.when(Time::now())),
                (PLAIN, text::short_duration(Duration::from_millis(callback.after_ms))),
                (PLAIN, format!("{} of {limit}", callback.fired)),
                (PLAIN, text::one_line(&callback.message, 60)),
            ]
        };
        out::headed_table("ID, SESSION, NEXT, DELAY, FIRED, MESSAGE", listed.iter().map(cells));
    }
    Ok(())
}
