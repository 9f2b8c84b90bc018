use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::mpsc;

use anyhow::{Context, Result};

use super::out;
use crate::agents::{self, Agent, Launch, Site};
use crate::config::Env;
use crate::lookout::relayed::{self, Relayed};
use crate::problem::Problem;
use crate::sensors::relay::{self, Relay, monitor};
use crate::{daemon, spawn};

/// Start an agent with the hooks attached for this launch alone
///
/// It also reads the agent's terminal, untouched, so the status is right without tmux.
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
    let (program, binary) = (program(env, agent)?, env.binary()?);
    let launch = attach(&Site::new(env, agent, &binary, None), words)?;
    launch.note.iter().for_each(out::warning);
    let pane = relayed::own_pane(env);
    let prepare = |command: &mut Command| {
        command.args(&launch.args).envs(launch.variables.clone()).env("TENTER_PANE_ID", &pane.name);
    };
    // With no terminal to read, the agent simply takes this process's place.
    if !relay::can_relay() {
        let mut command = Command::new(&program);
        prepare(command.arg0(agent.name));
        return Err(command.exec()).with_context(|| format!("cannot start {}", program.display()));
    }
    let mut command = spawn::own_command()?;
    prepare(command.arg(monitor::COMMAND).arg(&program).arg(agent.name));
    let relay = Relay::start(command).context("cannot open a terminal for the agent")?;
    let watch = Relayed { env, agent: agent.name, pane, monitor: relay.monitor(), glass: relay.glass() };
    // Without it the agent still runs, and `send` says that it cannot be reached.
    let door = crate::steer::Door::open(env, &relay);
    let (stir, stirred) = mpsc::sync_channel(1);
    let status = std::thread::scope(|scope| {
        let lookout = scope.spawn(move || watch.watch(&stirred, || _ = daemon::ensure(env)));
        let status = relay.run(&stir);
        drop(stir);
        // A fault in the lookout must not change how the agent's end looks.
        let _ = lookout.join();
        status
    });
    drop(door);
    Ok(monitor::end_like(status?))
}

pub fn program(env: &Env, agent: &Agent) -> Result<PathBuf, Problem> {
    env.which(agent.name).ok_or_else(|| {
        Problem::new(format!("`{}` is not on PATH", agent.name), format!("install {}", agent.title))
    })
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
