//! A process in a group of its own, which contains all that it starts.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use super::spawn;
use crate::os::child::{CHUNK, CHUNKS_AFTER_EXIT, Exit};

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(300);
/// How often to look for the exit, where the system cannot announce it.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Whether a start failed because the file is neither a program nor has a shebang.
pub fn is_not_a_program(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ENOEXEC)
}

pub struct Child {
    child: std::process::Child,
    /// Stdout and stderr, while they are open.
    pipes: [Option<OwnedFd>; 2],
}

impl Child {
    /// Starts `command` as the leader of a new process group.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut child =
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
        let pipes =
            [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        Ok(Self { child, pipes })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub(super) fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn killer(&self) -> impl Fn() + use<> {
        let group = self.pid();
        move || _ = kill_process_group(group, Signal::KILL)
    }

    /// Lets what the process leaves running go on writing.
    pub(in crate::os) fn leave(self) {
        // Without a reader, the next write to one of these would kill the writer.
        for pipe in self.pipes.into_iter().flatten() {
            let _ = spawn::in_background(Command::new("cat").stdin(pipe));
        }
    }

    pub fn wait(
        &mut self,
        limit: Duration,
        sink: &mut impl FnMut(usize, &[u8]),
    ) -> io::Result<Exit> {
        let exit = exit_signal(self.pid());
        let end = self.watch(exit.as_ref(), limit, sink).unwrap_or_else(|| {
            let _ = kill_process_group(self.pid(), Signal::TERM);
            self.watch(exit.as_ref(), GRACE, sink);
            let _ = kill_process_group(self.pid(), Signal::KILL);
            let _ = self.child.kill();
            self.watch(exit.as_ref(), GRACE, sink);
            Ok(Exit::TimedOut(limit))
        });
        for _ in 0..CHUNKS_AFTER_EXIT {
            if self.pipes.iter().all(Option::is_none) || !self.read(None, Duration::ZERO, sink).0 {
                break;
            }
        }
        end
    }

    fn watch(
        &mut self,
        exit: Option<&OwnedFd>,
        limit: Duration,
        sink: &mut impl FnMut(usize, &[u8]),
    ) -> Option<io::Result<Exit>> {
        let start = Instant::now();
        loop {
            let left = limit.saturating_sub(start.elapsed());
            let interval = POLL_INTERVAL.max(start.elapsed() / 20).min(Duration::from_millis(100));
            let (_, exited) =
                self.read(exit, if exit.is_some() { left } else { left.min(interval) }, sink);
            if (exited || exit.is_none())
                && let Some(status) = self.child.try_wait().transpose()
            {
                return Some(status.map(|status| match status.code() {
                    Some(code) => Exit::Code(code),
                    None => Exit::Signal(status.signal().unwrap_or(0)),
                }));
            }
            if left.is_zero() {
                return None;
            }
        }
    }

    /// Waits for something to happen. Returns whether a pipe was ready, and whether `exit` was.
    fn read(
        &mut self,
        exit: Option<&OwnedFd>,
        wait: Duration,
        sink: &mut impl FnMut(usize, &[u8]),
    ) -> (bool, bool) {
        let watched = [self.pipes[0].as_ref(), self.pipes[1].as_ref(), exit];
        let mut fds: Vec<PollFd> =
            watched.iter().flatten().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        let _ = poll(&mut fds, Timespec::try_from(wait).ok().as_ref());
        let mut results = fds.iter().map(|fd| !fd.revents().is_empty());
        let ready = watched.map(|fd| fd.is_some() && results.next() == Some(true));
        for (stream, pipe) in self.pipes.iter_mut().enumerate().filter(|(stream, _)| ready[*stream])
        {
            let mut buffer = [std::mem::MaybeUninit::uninit(); CHUNK];
            match pipe.as_ref().map(|fd| rustix::io::read(fd, &mut buffer)) {
                Some(Ok((bytes, _))) if !bytes.is_empty() => sink(stream, bytes),
                Some(Err(rustix::io::Errno::INTR)) => {}
                _ => *pipe = None,
            }
        }
        (ready[0] || ready[1], ready[2])
    }
}

/// A descriptor that becomes readable when the process exits.
#[cfg(target_os = "linux")]
fn exit_signal(pid: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_signal(_: Pid) -> Option<OwnedFd> {
    None
}
