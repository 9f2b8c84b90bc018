//! Starts an agent: with the hooks attached and its terminal relayed, or to resume a session.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use crate::adapter::Agent;
use crate::config::{Env, Repository};
use crate::connect::{Launch, Site};
use crate::monitor::relay::{RelayMonitor, own_pane};
use crate::os::host::Host;
use crate::os::pty::{self, Pty, job};
use crate::os::spawn;
use crate::problem::Problem;
use crate::store::{Record, Store};
use crate::terminal::relay::{RelaySocket, RelayedScreen};
use crate::{agents, daemon};

/// `warn` is told what the user must still do.
pub fn run(env: &Env, agent: &Agent, words: &[OsString], warn: impl Fn(&str)) -> Result<ExitCode> {
    let (program, binary) = (program(env, agent)?, env.binary()?);
    let launch = attach(agent, &agent.site(env, &binary, None), words)?;
    launch.note.iter().for_each(|note| warn(note));
    if let Some(early) = agent.early_exit.filter(|early| (early.applies)(&launch.args)) {
        let command = || spawn::named(&program, agent.program);
        return Ok(job::end_like(super::rounds::run(env, (early, &launch.args), command, warn)?));
    }
    let pane = own_pane(env);
    let prepare = |command: &mut Command| {
        command.args(&launch.args).envs(launch.variables.clone()).env("TENTER_PANE_ID", &pane.name);
    };
    // With no terminal to read, the agent simply takes this process's place.
    if !pty::can_relay() {
        let mut command = spawn::named(&program, agent.program);
        prepare(&mut command);
        return Err(spawn::exec(&mut command));
    }
    let mut command = spawn::own_command(None)?;
    prepare(command.arg(job::COMMAND).arg(&program).arg(agent.program));
    let status = std::thread::scope(|scope| {
        let (screen, changes) = RelayedScreen::new();
        let pty = Pty::start(command, &screen).context("cannot open a terminal for the agent")?;
        // Without it the agent still runs, and `send` says that it cannot be reached.
        let serve = |keyboard| RelaySocket::serve(env, &pane, keyboard, screen.reader());
        let _socket = pty.keyboard().map(serve);
        let (agent, job) = (agent.name, pty.job_id());
        let monitor = RelayMonitor { env, agent, pane, job, screen: screen.reader() };
        let monitor = scope.spawn(move || monitor.watch(&changes, || _ = daemon::ensure(env)));
        let status = pty.run();
        drop(screen);
        // A fault in the monitor must not change how the agent's end looks.
        let _ = monitor.join();
        anyhow::Ok(status?)
    });
    Ok(job::end_like(status?))
}

fn program(env: &Env, agent: &Agent) -> Result<PathBuf, Problem> {
    env.which(agent.program).ok_or_else(|| {
        let cause = format!("`{}` is not on PATH", agent.program);
        Problem::new(cause, format!("install {}", agent.title))
    })
}

fn attach(agent: &Agent, site: &Site, words: &[OsString]) -> Result<Launch> {
    let env = site.env;
    let as_given = || Launch { args: words.to_vec(), ..Launch::default() };
    if site.is_working() {
        return Ok(as_given());
    }
    if let Some(launch) = (agent.launch)(site, words)? {
        return Ok(launch);
    }
    let project = Repository::root_of(&env.cwd()?);
    if agent.site(env, site.binary, Some(&project)).is_working() {
        return Ok(as_given());
    }
    let cause =
        format!("{} has no way to take hooks for one launch, and is not connected", agent.title);
    bail!(Problem::new(cause, format!("run `tenter connect {}` once", agent.name)))
}

/// The session, its agent, and the arguments that resume it.
pub fn to_resume(env: &Env, name: &str) -> Result<(Record, &'static Agent, Vec<String>)> {
    let record = Store::open(env)?.find(name)?;
    let unknown = || {
        let hint = "connect it with `tenter connect`, or use its own way to resume";
        Problem::new("the agent never said which session this was", hint)
    };
    let session = record.session_id.as_deref().filter(|id| !id.starts_with('-'));
    let (agent, session) = record.agent.as_deref().zip(session).ok_or_else(unknown)?;
    let agent = agents::find(agent).map_err(|_| unknown())?;
    let words = agent.resume.iter().copied().chain([session]).map(str::to_owned).collect();
    Ok((record, agent, words))
}

/// Returns the agent's program.
pub fn check_resume(env: &Env, record: &Record, agent: &Agent) -> Result<PathBuf> {
    if record.is_live()
        && !record.served
        && record.is_on(&Host::own())
        && record.find_agent().is_some()
    {
        let place =
            record.pane.as_ref().map(|pane| format!(" in pane {}", pane.name)).unwrap_or_default();
        let cause = format!("that session is still running{place}");
        bail!(Problem::new(cause, "go there, or end it first"));
    }
    if !Path::new(&record.cwd).is_dir() {
        let cause = format!("its folder {} is gone", record.cwd);
        bail!(Problem::new(cause, "restore it; `--print` shows the command"));
    }
    Ok(program(env, agent)?)
}

/// Puts the agent in this process's place.
pub fn resume(env: &Env, record: &Record, agent: &Agent, words: &[String]) -> Result<()> {
    let mut command = spawn::named(&check_resume(env, record, agent)?, agent.program);
    Err(spawn::exec(command.args(words).current_dir(&record.cwd).env("PWD", &record.cwd)))
}
