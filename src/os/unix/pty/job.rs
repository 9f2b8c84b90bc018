//! The process between the relay and the agent. The kernel ignores Ctrl-Z for a job whose parent is
//! outside its session, so this one stands in for the shell: it stops when the agent stops, and
//! ends as the agent ends. It also outlives the relay.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, getppid, kill_process, kill_process_group, waitpid,
};
use signal_hook::iterator::Signals;

use super::rescue::Rescue;

/// The hidden command. The program's path and its whole command line follow.
pub const COMMAND: &str = "monitor";
/// The variable that names the user's terminal to it.
pub const TERMINAL: &str = "TENTER_RELAYED_TERMINAL";
/// A Mac discards a terminal's input with the leader of its session, so this one tells the relay
/// first, and ends when that answers with `SIGCONT`.
pub(super) const AGENT_ENDED: Signal = Signal::URG;

pub enum JobChange {
    Stopped,
    Ended(ExitStatus),
}

pub(super) fn check(child: Pid) -> io::Result<Option<JobChange>> {
    let options = WaitOptions::UNTRACED | WaitOptions::NOHANG;
    let changed = rustix::io::retry_on_intr(|| waitpid(Some(child), options))?;
    Ok(changed.map(|(_, status)| match ExitStatus::from_raw(status.as_raw()) {
        _ if status.stopped() => JobChange::Stopped,
        status => JobChange::Ended(status),
    }))
}

pub fn run(
    terminal: Option<OsString>,
    mut words: impl Iterator<Item = OsString>,
) -> io::Result<ExitCode> {
    let rescue = terminal.and_then(|terminal| Rescue::prepare(terminal.as_ref()));
    let mut signals = Signals::new([libc::SIGCHLD, libc::SIGHUP])?;
    let mut command = Command::new(words.next().unwrap_or_default());
    command
        .arg0(words.next().unwrap_or_default())
        .args(words)
        .env_remove(TERMINAL)
        .process_group(0);
    // SAFETY: all three calls are async-signal-safe, and the closure touches no memory.
    unsafe {
        command.pre_exec(|| {
            // A job in the background is stopped for taking the terminal, unless it ignores this.
            let before = libc::signal(libc::SIGTTOU, libc::SIG_IGN);
            let taken = rustix::termios::tcsetpgrp(rustix::stdio::stdin(), getpid());
            libc::signal(libc::SIGTTOU, before);
            Ok(taken?)
        });
    }
    let agent = Pid::from_child(&command.spawn()?);
    loop {
        let (is_hung_up, change) = (signals.wait().any(|it| it == libc::SIGHUP), check(agent)?);
        // The agent may notice the end of the relay, and end, before the signal comes.
        if is_hung_up || rustix::termios::tcgetattr(rustix::stdio::stdin()).is_err() {
            rescue.iter().for_each(Rescue::carry_out);
            return Ok(end_like(ExitStatus::from_raw(libc::SIGHUP)));
        }
        match change {
            Some(JobChange::Ended(status)) => {
                signals.add_signal(libc::SIGCONT)?;
                if getppid().is_some_and(|relay| kill_process(relay, AGENT_ENDED).is_ok()) {
                    signals.forever().find(|signal| *signal != libc::SIGCHLD);
                }
                return Ok(end_like(status));
            }
            Some(JobChange::Stopped) => {
                kill_process(getpid(), Signal::STOP)?;
                let _ = kill_process_group(agent, Signal::CONT);
            }
            None => {}
        }
    }
}

/// The same exit code, or death by the same signal.
pub fn end_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        let none = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
        // The core that matters is the agent's.
        let _ = rustix::process::setrlimit(rustix::process::Resource::Core, none);
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
