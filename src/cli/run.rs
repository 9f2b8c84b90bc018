use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::out;
use crate::agents::{self, Launch, Site};
use crate::config::Env;
use crate::problem::Problem;

/// Start an agent with the hooks attached for this launch alone
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter run claude --model sonnet")]
pub struct Args {
    /// The agent, then its own arguments
    #[arg(value_names = ["AGENT", "ARGS"], required = true, num_args = 1.., trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let (name, words) = args.words.split_first().context("no agent was named")?;
    let agent = agents::find(&name.to_string_lossy())?;
    let program = env.which(agent.name).ok_or_else(|| {
        Problem::new(format!("`{}` is not on PATH", agent.name), format!("install {}", agent.title))
    })?;
    let binary = env.binary()?;
    let launch = attach(&Site::new(env, agent, &binary, None), words)?;
    launch.note.iter().for_each(out::warning);
    let mut command = Command::new(&program);
    command.arg0(agent.name).args(launch.args).envs(launch.variables);
    command
        .env("TENTER_PANE_ID", env.var("TMUX_PANE").unwrap_or_else(|| format!("run-{}", std::process::id())));
    Err(command.exec()).with_context(|| format!("cannot start {}", program.display()))
}

fn attach(site: &Site, words: &[OsString]) -> Result<Launch> {
    let (env, agent) = (site.env, site.agent);
    let is_connected =
        |site: &Site| matches!(site.connected_to(), Ok(Some(binary)) if env.which(&binary).is_some());
    let as_given = || Launch { args: words.to_vec(), ..Launch::default() };
    if is_connected(site) {
        return Ok(as_given());
    }
    if let Some(launch) = (agent.launch)(site, words)? {
        return Ok(launch);
    }
    let project = super::connect::local_project(env, true)?;
    if is_connected(&Site::new(env, agent, site.binary, project.as_deref())) {
        return Ok(as_given());
    }
    let cause = format!("{} has no way to take hooks for one launch, and is not connected", agent.title);
    Err(Problem::new(cause, format!("run `tenter connect {}` once", agent.name)).into())
}
