//! Runs a process with a time limit.

use std::io::Result;
use std::process::Command;
use std::time::Duration;

pub use super::system::child::{Child, is_not_a_program};

pub(super) const CHUNK: usize = 16 << 10;
/// More than fits into a pipe, so all that was written before the exit is read.
pub(super) const CHUNKS_AFTER_EXIT: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut(Duration),
}

impl Child {
    /// Hands output to `sink` as it comes, with 0 for stdout and 1 for stderr.
    pub fn finish(mut self, limit: Duration, mut sink: impl FnMut(usize, &[u8])) -> Result<Exit> {
        let exit = self.wait(limit, &mut sink);
        self.leave();
        exit
    }
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
    pub succeeded: bool,
}

/// What `command` prints, started in `/`. `None` if it does not start, or does not end in time.
pub fn output(command: &mut Command, limit: Duration) -> Option<Printed> {
    output_until(command, limit, |_| false)
}

/// The same for a program that does not end by itself: it is killed once its stdout `is_enough`.
pub fn output_until(
    command: &mut Command,
    limit: Duration,
    is_enough: impl Fn(&[u8]) -> bool,
) -> Option<Printed> {
    let mut child = Child::start(command.current_dir("/")).ok()?;
    let (kill, mut streams) = (child.killer(), [Vec::new(), Vec::new()]);
    let exit = child.wait(limit, &mut |stream, bytes| {
        streams[stream].extend_from_slice(bytes);
        if is_enough(&streams[0]) {
            kill();
        }
    });
    let exit = exit.ok().filter(|exit| !matches!(exit, Exit::TimedOut(_)))?;
    let [stdout, stderr] = streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Some(Printed { stdout, stderr, succeeded: exit == Exit::Code(0) })
}

/// Runs `command` on this process's own streams. Until it has ended, a request to end goes to it.
pub fn run_to_end(command: &mut Command) -> std::io::Result<std::process::ExitStatus> {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock};

    use signal_hook::consts::{SIGINT, SIGTERM};

    // A handler cannot be taken back, so this makes the signals act as usual again.
    static IS_ALONE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
    IS_ALONE.store(false, SeqCst);
    let is_asked = super::tty::catch_interrupts()?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, IS_ALONE.clone())?;
    }
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            IS_ALONE.store(true, SeqCst);
            return Ok(status);
        }
        if is_asked.swap(false, SeqCst)
            && let Some(process) = super::process::Process::of(child.id())
        {
            super::process::interrupt(process.id);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
