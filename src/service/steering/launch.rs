//! Starts an agent: with the hooks attached and its terminal relayed, or to resume a session.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Result, bail};

use super::strict;
use crate::adapter::Agent;
use crate::config::{Env, Repository};
use crate::connect::{Launch, Site};
use crate::event::Time;
use crate::hooks::tree::{self, edit};
use crate::monitor::relay::{RelayMonitor, own_pane};
use crate::os::host::Host;
use crate::os::pty::{self, Pty, job};
use crate::os::spawn;
use crate::problem::Problem;
use crate::service::editors;
use crate::store::{Pane, Record, Store};
use crate::terminal::relay::{RelaySocket, RelayedScreen};
use crate::{agents, daemon};

/// The exit code of a strict run in which the agent succeeded and the gates did not.
const DID_NOT_HOLD: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Plain,
    Strict,
    /// The user typed the agent's own name, and is to notice no difference.
    Typed,
}

/// `warn` is told what the user must still do, and why a strict run does not pass.
pub fn run(
    env: &Env,
    agent: &'static Agent,
    words: &[OsString],
    mode: Mode,
    warn: impl Fn(&str),
) -> Result<ExitCode> {
    let (program, start, is_strict) = (program(env, agent)?, Time::now(), mode == Mode::Strict);
    let launch = match mode {
        Mode::Typed => Launch { args: words.to_vec(), ..Launch::default() },
        _ => prepare(env, agent, words, is_strict, &warn)?,
    };
    let pane = own_pane(env);
    let as_launched = |mut command: Command| {
        command.args(&launch.args).envs(launch.variables.clone()).env("TENTER_PANE_ID", &pane.name);
        command
    };
    let end = |status: ExitStatus| {
        let is_judged = is_strict && status.success();
        let faults = if is_judged { strict::faults(env, agent, start)? } else { Vec::new() };
        for fault in &faults {
            warn(&fault.sentence());
        }
        Ok(if faults.is_empty() { job::end_like(status) } else { DID_NOT_HOLD.into() })
    };
    if let Some(early) = agent.early_exit.filter(|early| (early.applies)(&launch.args)) {
        let command = || spawn::named(&program, agent.program);
        return end(super::rounds::run(env, (early, &launch.args), command, &warn)?);
    }
    if pty::can_relay()
        && let Ok(mut job) = spawn::own_command(None)
    {
        job.arg(job::COMMAND).arg(&program).arg(agent.program);
        if let Some(status) = relay(env, agent, as_launched(job), pane.clone()) {
            return end(status?);
        }
    }
    let mut command = as_launched(spawn::named(&program, agent.program));
    let typed: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let is_driven = (agent.is_in_editor)(&typed) && !io::stdin().is_terminal();
    if let Some(store) = Store::open(env).ok().filter(|_| is_driven) {
        return end(editors::relay(env, store, agent, command)?);
    }
    if is_strict {
        return end(spawn::wait_for(&mut command)?);
    }
    // With no terminal to read, the agent simply takes this process's place.
    Err(spawn::exec(&mut command))
}

/// `None` if the relay cannot start, as when the system has no pty left.
fn relay(env: &Env, agent: &Agent, job: Command, pane: Pane) -> Option<io::Result<ExitStatus>> {
    std::thread::scope(|scope| {
        let (screen, changes) = RelayedScreen::new();
        let pty = Pty::start(job, &screen).ok()?;
        // Without it the agent still runs, and `send` says that it cannot be reached.
        let serve = |keyboard| RelaySocket::serve(env, &pane, keyboard, screen.reader());
        let _socket = pty.keyboard().map(serve);
        let (agent, job) = (agent.name, pty.job_id());
        let monitor = RelayMonitor { env, agent, pane, job, screen: screen.reader() };
        let monitor = scope.spawn(move || monitor.watch(&changes, || _ = daemon::ensure(env)));
        let status = pty.run();
        drop(screen);
        monitor.thread().unpark();
        // A fault in the monitor must not change how the agent's end looks.
        let _ = monitor.join();
        Some(status)
    })
}

fn prepare(
    env: &Env,
    agent: &Agent,
    words: &[OsString],
    is_strict: bool,
    warn: &impl Fn(&str),
) -> Result<Launch> {
    let (binary, project) = (env.binary()?, Repository::root_of(&env.cwd()?));
    let (mut launch, site) = attach(agent, agent.sites(env, &binary, &project), words)?;
    if is_strict {
        strict::prepare(agent, &site, &mut launch)?;
    } else if !pty::can_relay() {
        // Some agents do not print why a prompt was refused.
        let trees = edit::trees(env).ok().filter(|_| !env.is_off()).unwrap_or_default();
        tree::awaiting_trust(env, &trees, agent).inspect(|problem| warn(&problem.sentence()));
    }
    launch.note.iter().for_each(|note| warn(note));
    Ok(launch)
}

fn program(env: &Env, agent: &Agent) -> Result<PathBuf, Problem> {
    env.which(agent.program).ok_or_else(|| {
        let cause = format!("`{}` is not on PATH", agent.program);
        Problem::new(cause, format!("install {}", agent.title))
    })
}

/// Also returns the site whose hooks the launch rests on.
fn attach<'a>(
    agent: &Agent,
    [own, local]: [Site<'a>; 2],
    words: &[OsString],
) -> Result<(Launch, Site<'a>)> {
    let as_given = || Launch { args: words.to_vec(), ..Launch::default() };
    if own.is_working() {
        return Ok((as_given(), own));
    }
    if let Some(launch) = (agent.launch)(&own, words)? {
        return Ok((launch, own));
    }
    if local.is_working() {
        return Ok((as_given(), local));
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
        Problem::new("the agent never reported its own id for this session", hint)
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
