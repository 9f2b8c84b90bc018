//! Watches a script's process until it exits or its time is up.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(300);
/// How often to look for the exit, where the system cannot announce it.
const GLANCE: Duration = Duration::from_millis(2);
const CHUNK: usize = 16 << 10;
/// More than a pipe can hold, so all that was written before the exit is read.
const CHUNKS_AFTER_EXIT: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Killed(i32),
    TimedOut(Duration),
    NotStarted(String),
}

pub struct Process {
    child: Child,
    /// Stdout and stderr, while they are open.
    pipes: [Option<OwnedFd>; 2],
}

impl Process {
    /// Starts `command` as the leader of a new process group.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        Ok(Self { child, pipes })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Hands output to `sink` as it comes, with 0 for stdout and 1 for stderr.
    pub fn finish(mut self, limit: Duration, mut sink: impl FnMut(usize, &[u8])) -> End {
        let exit = exit_signal(self.pid());
        let end = self.watch(exit.as_ref(), limit, &mut sink).unwrap_or_else(|| {
            let _ = kill_process_group(self.pid(), Signal::TERM);
            self.watch(exit.as_ref(), GRACE, &mut sink);
            let _ = kill_process_group(self.pid(), Signal::KILL);
            let _ = self.child.kill();
            self.watch(exit.as_ref(), GRACE, &mut sink);
            End::TimedOut(limit)
        });
        for _ in 0..CHUNKS_AFTER_EXIT {
            if self.pipes.iter().all(Option::is_none) || !self.read(None, Duration::ZERO, &mut sink).0 {
                break;
            }
        }
        self.pipes.into_iter().flatten().for_each(discard_the_rest);
        end
    }

    fn watch(
        &mut self,
        exit: Option<&OwnedFd>,
        limit: Duration,
        sink: &mut impl FnMut(usize, &[u8]),
    ) -> Option<End> {
        let start = Instant::now();
        loop {
            let left = limit.saturating_sub(start.elapsed());
            let glance = GLANCE.max(start.elapsed() / 20).min(Duration::from_millis(100));
            let (_, exited) = self.read(exit, if exit.is_some() { left } else { left.min(glance) }, sink);
            if exited || exit.is_none() {
                match self.child.try_wait() {
                    Ok(Some(status)) => {
                        return Some(
                            status
                                .code()
                                .map_or_else(|| End::Killed(status.signal().unwrap_or(0)), End::Exited),
                        );
                    }
                    Ok(None) => {}
                    Err(error) => return Some(End::NotStarted(format!("its exit code was lost: {error}"))),
                }
            }
            if left.is_zero() {
                return None;
            }
        }
    }

    /// Waits for something to happen. Returns whether a pipe stirred, and whether `exit` did.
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
        for (stream, pipe) in self.pipes.iter_mut().enumerate().filter(|(stream, _)| ready[*stream]) {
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

/// The script left a child behind that holds this pipe. Without a reader its next write would kill it.
fn discard_the_rest(pipe: OwnedFd) {
    let mut reader = Command::new("cat");
    reader.stdin(pipe).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/").process_group(0);
    if let Ok(child) = reader.spawn() {
        crate::spawn::reap_later(child);
    }
}
