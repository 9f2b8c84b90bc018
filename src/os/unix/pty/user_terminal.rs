//! The user's terminal, and a pty like it for the agent.

use std::io::{self, IsTerminal};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::process::Pid;
use rustix::pty::{self, OpenptFlags};
use rustix::stdio::stdin;
use rustix::termios::{self, OptionalActions, Termios};

/// Gets its modes back when dropped.
pub struct UserTerminal {
    modes: Termios,
}

impl UserTerminal {
    pub fn new() -> io::Result<Self> {
        Ok(Self { modes: termios::tcgetattr(stdin())? })
    }

    /// The pty does all line editing and translation, so this one must do none.
    pub fn make_raw(&self) {
        let mut raw = self.modes.clone();
        raw.make_raw();
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &raw);
    }

    pub fn restore(&self) {
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.modes);
    }

    /// Returns the rows and columns.
    pub fn pass_size_to(slave: &OwnedFd) -> (u16, u16) {
        let Ok(size) = termios::tcgetwinsize(stdin()) else { return (0, 0) };
        let _ = termios::tcsetwinsize(slave, size);
        (size.ws_row, size.ws_col)
    }

    /// Starts `command` as the leader of a session on a new pty like this terminal. Returns the
    /// master.
    pub fn spawn_on_pty(&self, mut command: Command) -> io::Result<(OwnedFd, Pid)> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
        termios::tcsetattr(&slave, OptionalActions::Now, &self.modes)?;
        Self::pass_size_to(&slave);
        rustix::io::ioctl_fionbio(&master, true)?;
        if io::stderr().is_terminal() {
            command.stderr(slave.try_clone()?);
        }
        command.stdin(slave.try_clone()?).stdout(slave);
        // SAFETY: both calls are async-signal-safe, and the closure touches no memory.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(stdin())?)
            });
        }
        Ok((master, Pid::from_child(&command.spawn()?)))
    }
}

impl Drop for UserTerminal {
    fn drop(&mut self) {
        self.restore();
    }
}
