use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::out;
use crate::agents;
use crate::config::Env;
use crate::service::steering::launch::{self, Mode};

/// Start an agent with the hooks attached for this launch alone
///
/// It also watches the agent's terminal, so the board can show and answer it without tmux.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter run claude --model sonnet\n  \
        tenter run --strict codex exec 'Fix the failing test'")]
pub struct Args {
    /// For a CI job: exit 1 if the gates would not run, and 3 if the agent succeeded but the
    /// session was unguarded or an end-of-turn gate was still failing
    #[arg(long)]
    strict: bool,
    /// For the functions of `connect --shell`: it adds no hooks, and says nothing
    #[arg(long, hide = true, conflicts_with = "strict")]
    typed: bool,
    /// The agent, then its own arguments
    #[arg(value_names = ["AGENT", "ARGS"], required = true, num_args = 1..)]
    #[arg(trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let (name, words) = args.words.split_first().context("no agent was named")?;
    let agent = agents::find(&name.to_string_lossy())?;
    let mode = if args.typed {
        Mode::Typed
    } else if args.strict {
        Mode::Strict
    } else {
        Mode::Plain
    };
    launch::run(env, agent, words, mode, |note| out::warning(note))
}
