//! The user's terminal, and a pty like it for the agent.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::process::Pid;
use rustix::pty::{self, OpenptFlags};
use rustix::stdio::stdin;
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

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

    /// Leaves `keys` to the next program that reads this terminal, where the system allows that.
    pub fn give_back(&self, keys: &[u8]) {
        if keys.is_empty() {
            return;
        }
        // They go before any that have come since, and have been echoed already.
        let (later, mut quiet) = (unread(stdin()), self.modes.clone());
        quiet.local_modes -= LocalModes::ECHO;
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &quiet);
        for key in keys.iter().chain(&later) {
            // SAFETY: the request reads one byte at that address.
            unsafe { libc::ioctl(libc::STDIN_FILENO, libc::TIOCSTI, std::ptr::from_ref(key)) };
        }
    }

    /// Within the rows and columns of `room`. `before` is told of a change before the agent is.
    pub fn pass_size_to(pty: &OwnedFd, room: Option<(u16, u16)>, before: impl Fn(u16, u16)) {
        let Ok(mut size) = termios::tcgetwinsize(stdin()) else { return };
        if let Some((rows, columns)) = room {
            // A terminal that tells no size has zeros.
            let least = |one: u16, other| {
                if one == 0 || other == 0 { one.max(other) } else { one.min(other) }
            };
            (size.ws_row, size.ws_col) = (least(size.ws_row, rows), least(size.ws_col, columns));
        }
        if termios::tcgetwinsize(pty) != Ok(size) {
            before(size.ws_row, size.ws_col);
            let _ = termios::tcsetwinsize(pty, size);
        }
    }

    /// Starts `command` as the leader of a session on a new pty like this terminal. Returns the
    /// master and the slave.
    pub fn spawn_on_pty(&self, mut command: Command) -> io::Result<(OwnedFd, OwnedFd, Pid)> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
        termios::tcsetattr(&slave, OptionalActions::Now, &self.modes)?;
        Self::pass_size_to(&slave, None, |_, _| {});
        rustix::io::ioctl_fionbio(&master, true)?;
        if io::stderr().is_terminal() {
            command.stderr(slave.try_clone()?);
        }
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?);
        // SAFETY: both calls are async-signal-safe, and the closure touches no memory.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(stdin())?)
            });
        }
        Ok((master, slave, Pid::from_child(&command.spawn()?)))
    }
}

/// Takes the input that waits in a terminal, an unfinished line too. It leaves the terminal raw.
pub fn unread(terminal: impl AsFd) -> Vec<u8> {
    let Ok(mut modes) = termios::tcgetattr(&terminal) else { return Vec::new() };
    modes.make_raw();
    modes.special_codes[SpecialCodeIndex::VMIN] = 0;
    let mut bytes = vec![0; 4096];
    let read = termios::tcsetattr(&terminal, OptionalActions::Now, &modes)
        .and_then(|()| rustix::io::read(&terminal, &mut bytes[..]));
    bytes.truncate(read.unwrap_or(0));
    bytes
}

impl Drop for UserTerminal {
    fn drop(&mut self) {
        self.restore();
    }
}
