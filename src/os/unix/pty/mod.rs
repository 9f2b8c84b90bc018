//! Runs an agent on a pty of its own and passes every byte on, so that its terminal can be read.

pub mod job;
mod rescue;
mod user_terminal;

use std::io;
use std::mem::take;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rustix::event::Timespec;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_current_process_group, kill_process, kill_process_group};
use rustix::stdio::{stdin, stdout};

use super::ready;
use crate::os::process::Process;
use crate::os::pty::Observer;
use job::JobChange;
use user_terminal::UserTerminal;

/// Sent to `tenter run`, these are meant for the agent.
const FORWARDED: [Signal; 7] = [
    Signal::TERM,
    Signal::INT,
    Signal::QUIT,
    Signal::HUP,
    Signal::USR1,
    Signal::USR2,
    Signal::TSTP,
];
const OWN: [Signal; 4] = [Signal::WINCH, Signal::CHILD, Signal::CONT, job::AGENT_ENDED];
/// A pty gives no more at a time. To gather more would leave the agent waiting.
const CHUNK: usize = 4 << 10;

/// Whether this process has a terminal both ways, and is in its foreground.
pub fn can_relay() -> bool {
    let is_ours =
        |fd| rustix::termios::tcgetpgrp(fd).is_ok_and(|group| group == rustix::process::getpgrp());
    is_ours(stdin()) && is_ours(stdout())
}

/// Also where another program has made the terminal non-blocking.
fn write_all(terminal: BorrowedFd, mut bytes: &[u8], timeout: Option<&Timespec>) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(terminal, bytes) {
            Ok(taken) => bytes = &bytes[taken..],
            Err(Errno::AGAIN | Errno::INTR) => {
                if ready::wait([], Some(terminal), timeout)?.is_none() {
                    return Err(io::Error::other("the agent does not read its terminal"));
                }
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Types into the agent's terminal, from any thread.
pub struct Keyboard {
    master: OwnedFd,
    users_bytes: Arc<AtomicUsize>,
}

impl Keyboard {
    pub fn press(&self, keys: &[u8]) -> io::Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        // The user may type, and the agent end, while they are written.
        self.users_bytes.store(0, Ordering::SeqCst);
        let written =
            write_all(self.master.as_fd(), keys, Some(&Timespec { tv_sec: 4, tv_nsec: 0 }));
        self.users_bytes.store(0, Ordering::SeqCst);
        written
    }

    /// Sizes the agent's terminal so that it fits the user's, and the rows and columns of `room`.
    pub fn fit(&self, room: Option<(u16, u16)>, observer: &dyn Observer) {
        UserTerminal::pass_size_to(&self.master, room, |rows, columns| {
            observer.resize(rows, columns);
        });
    }
}

pub struct Pty<'a> {
    observer: &'a dyn Observer,
    user: UserTerminal,
    master: OwnedFd,
    slave: OwnedFd,
    job: Pid,
    /// Input that the agent has not taken yet.
    typed: Vec<u8>,
    /// How many of the input's last bytes came from the user's terminal.
    users_bytes: Arc<AtomicUsize>,
    /// Those that the agent has left unread.
    typed_ahead: Vec<u8>,
    buffer: Vec<u8>,
    wake: UnixStream,
    raised: Vec<(Signal, Arc<AtomicBool>)>,
    input_open: bool,
    output_open: bool,
}

impl<'a> Pty<'a> {
    /// `job` must be this program's [`job::COMMAND`], followed by the agent's command line.
    pub fn start(mut job: Command, observer: &'a dyn Observer) -> io::Result<Self> {
        let (wake, waker) = UnixStream::pair()?;
        let mut raised = Vec::new();
        for signal in FORWARDED.into_iter().chain(OWN) {
            let flag = Arc::new(AtomicBool::new(false));
            signal_hook::flag::register(signal.as_raw(), flag.clone())?;
            signal_hook::low_level::pipe::register(signal.as_raw(), waker.try_clone()?)?;
            raised.push((signal, flag));
        }
        let user = UserTerminal::new()?;
        job.envs(super::tty::of_stdin().map(|terminal| (job::TERMINAL, terminal)));
        let (master, slave, job) = user.spawn_on_pty(job)?;
        user.make_raw();
        let (typed, input_open, output_open) = (Vec::new(), true, true);
        if let Ok(size) = rustix::termios::tcgetwinsize(&master) {
            observer.resize(size.ws_row, size.ws_col);
        }
        let buffer = vec![0; CHUNK];
        Ok(Self {
            observer,
            user,
            master,
            slave,
            job,
            typed,
            users_bytes: Arc::default(),
            typed_ahead: Vec::new(),
            buffer,
            wake,
            raised,
            input_open,
            output_open,
        })
    }

    pub fn keyboard(&self) -> io::Result<Keyboard> {
        Ok(Keyboard { master: self.master.try_clone()?, users_bytes: self.users_bytes.clone() })
    }

    /// The process whose child is the agent.
    pub fn job_id(&self) -> u32 {
        self.job.as_raw_nonzero().get().cast_unsigned()
    }

    /// Relays until the agent ends.
    pub fn run(mut self) -> io::Result<ExitStatus> {
        loop {
            let master = Some(self.master.as_fd()).filter(|_| self.output_open);
            let keyboard = Some(stdin()).filter(|_| self.input_open && self.typed.len() < CHUNK);
            let backlog = master.filter(|_| !self.typed.is_empty());
            let ready = ready::wait([master, keyboard, Some(self.wake.as_fd())], backlog, None)?;
            let [output, input, signalled] = ready.unwrap_or_default();
            if output {
                // In a flood, to ask before each read would cost a tenth more.
                self.pass_outputs(16);
            }
            if input {
                self.take_input();
            }
            if !self.typed.is_empty() {
                let taken = rustix::io::write(&self.master, &self.typed).unwrap_or(0);
                self.typed.drain(..taken);
            }

            if signalled && let Some(status) = self.handle_signals()? {
                return Ok(status);
            }
        }
    }

    fn pass_outputs(&mut self, most: usize) {
        for _ in 0..most {
            if !self.pass_output() {
                break;
            }
        }
    }

    /// Returns whether there was any.
    fn pass_output(&mut self) -> bool {
        let length = match rustix::io::read(&self.master, &mut self.buffer[..]) {
            Err(Errno::AGAIN | Errno::INTR) => return false,
            read => read.unwrap_or(0),
        };
        self.output_open = length > 0;
        if length > 0 {
            // With the terminal gone, a hang-up is on its way.
            let _ = write_all(stdout(), &self.buffer[..length], None);
            let answer = self.observer.output(&self.buffer[..length]);
            if !answer.is_empty() {
                self.users_bytes.store(0, Ordering::SeqCst);
            }
            self.typed.extend(answer);
        }
        length > 0
    }

    fn take_input(&mut self) {
        let mut buffer = [0; 4096];
        let bytes = match rustix::io::read(stdin(), &mut buffer) {
            Err(Errno::AGAIN | Errno::INTR) => return,
            Ok(0) | Err(_) => return self.input_open = false,
            Ok(length) => &buffer[..length],
        };
        self.observer.input(bytes);
        self.typed.extend(bytes);
        self.users_bytes.fetch_add(bytes.len(), Ordering::SeqCst);
    }

    fn handle_signals(&mut self) -> io::Result<Option<ExitStatus>> {
        let _ = rustix::io::read(&self.wake, &mut [0; 64]);
        let raised = self.raised.iter().filter(|(_, flag)| flag.swap(false, Ordering::SeqCst));
        for signal in raised.map(|(signal, _)| *signal).collect::<Vec<_>>() {
            match signal {
                Signal::CHILD => {}
                job::AGENT_ENDED => self.keep_typed_ahead(),
                Signal::WINCH => self.resize(),
                Signal::CONT => {
                    self.user.make_raw();
                    self.resize();
                    let _ = kill_process(self.job, Signal::CONT);
                }
                _ => self.forward(signal),
            }
        }
        let Some(change) = job::check(self.job)? else { return Ok(None) };
        // A program that the agent left behind could write for ever.
        self.pass_outputs(128);
        match change {
            JobChange::Ended(status) => {
                self.user.give_back(&self.typed_ahead);
                return Ok(Some(status));
            }
            JobChange::Stopped => self.stop_too(),
        }
        Ok(None)
    }

    fn keep_typed_ahead(&mut self) {
        // Any process may send that signal.
        if self.agent().is_none() {
            let mut unread = [user_terminal::unread(&self.slave), take(&mut self.typed)].concat();
            // A prompt that was sent to the agent must not become a command of the shell.
            let start = unread.len().saturating_sub(self.users_bytes.load(Ordering::SeqCst));
            (self.typed_ahead, self.input_open) = (unread.split_off(start), false);
        }
        let _ = kill_process(self.job, Signal::CONT);
    }

    /// Stops this job as Ctrl-Z would have. Where no shell could resume it, nothing stops.
    fn stop_too(&self) {
        self.user.restore();
        // SAFETY: the default action is always valid, and the handler that is put back is the one
        // that was there.
        unsafe {
            let mut handler = std::mem::zeroed();
            libc::sigaction(libc::SIGTSTP, &std::mem::zeroed(), &raw mut handler);
            let _ = kill_current_process_group(Signal::TSTP);
            libc::sigaction(libc::SIGTSTP, &raw const handler, std::ptr::null_mut());
        }
        self.user.make_raw();
        let _ = kill_process(self.job, Signal::CONT);
    }

    fn resize(&self) {
        let tell = |rows, columns| self.observer.resize(rows, columns);
        UserTerminal::pass_size_to(&self.master, None, tell);
    }

    fn agent(&self) -> Option<Pid> {
        Pid::from_raw(Process::of(self.job_id())?.children().next()?.id.pid.cast_signed())
    }

    fn forward(&self, signal: Signal) {
        let _ = match self.agent() {
            // These reach a whole job when they come from a terminal or a shell.
            Some(agent) if matches!(signal, Signal::HUP | Signal::TSTP) => {
                kill_process_group(agent, signal)
            }
            agent => kill_process(agent.unwrap_or(self.job), signal),
        };
    }
}
