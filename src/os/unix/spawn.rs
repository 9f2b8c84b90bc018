//! Starts processes that outlive this one or take its place, and prepares this one.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

/// A command that sees itself as called by `name`.
pub fn named(program: &Path, name: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.arg0(name);
    command
}

/// This very program, even if an upgrade has replaced its file. `name` is what it sees as its own.
pub fn own_command(name: Option<PathBuf>) -> io::Result<Command> {
    let path = std::env::current_exe()?;
    let name = name
        .or_else(|| std::env::args_os().next().map(PathBuf::from))
        .unwrap_or_else(|| path.clone());
    Ok(named(if path.exists() { &path } else { Path::new("/proc/self/exe") }, name))
}

/// Here an argument needs no quotes.
pub fn add_quoted(command: &mut Command, argument: &str) {
    command.arg(argument);
}

pub use add_quoted as add_verbatim;

/// Puts `command` in this process's place. It returns only if that fails.
pub fn exec(command: &mut Command) -> anyhow::Error {
    anyhow::Error::new(command.exec())
        .context(format!("cannot start {}", command.get_program().display()))
}

/// Runs a command to its end. A signal that would end this process goes to it instead.
pub fn wait_for(command: &mut Command) -> io::Result<std::process::ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
    // A handler cannot be taken back, so this makes the signals end the process again afterwards.
    static IS_ALONE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
    IS_ALONE.store(false, Ordering::SeqCst);
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, IS_ALONE.clone())?;
    }
    let mut signals = signal_hook::iterator::Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGTERM])?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            IS_ALONE.store(true, Ordering::SeqCst);
            return Ok(status);
        }
        let ending = signals.wait().filter(|signal| *signal != SIGCHLD);
        for signal in ending.filter_map(Signal::from_named_raw) {
            kill_process(Pid::from_child(&child), signal)?;
        }
    }
}

/// Starts a process that this one's signals do not reach. It is quicker than [`detached`], which
/// needs a `fork`, but leaves the terminal to be given up.
pub fn in_background(command: &mut Command) -> io::Result<()> {
    start_apart(command.stdout(Stdio::null())).map(reap_later)
}

fn start_apart(command: &mut Command) -> io::Result<Child> {
    command.stderr(Stdio::null()).current_dir("/").process_group(0).spawn()
}

/// The same, for a process that has something to say first. Returns its id and its stdout.
pub fn reporting(command: &mut Command) -> io::Result<(u32, Option<ChildStdout>)> {
    let mut child = start_apart(command.stdout(Stdio::piped()))?;
    let started = (child.id(), child.stdout.take());
    reap_later(child);
    Ok(started)
}

/// Starts a process that shares this one's stdout, and that signals to this one's group do not
/// reach. Its stdin ends when this process does.
pub fn companion(command: &mut Command) -> io::Result<Child> {
    start_apart(command.stdin(Stdio::piped()))
}

/// Starts a process that keeps neither the agent's pipes nor its terminal, and outlives both.
pub fn detached(command: &mut Command) -> io::Result<()> {
    command.stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/");
    // SAFETY: `setsid` is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(|| rustix::process::setsid().map(drop).map_err(Into::into)) };
    command.spawn().map(reap_later)
}

/// A process that lives long, like the daemon, must not collect zombies.
fn reap_later(child: Child) {
    static UNREAPED: Mutex<Vec<Child>> = Mutex::new(Vec::new());
    if let Ok(mut children) = UNREAPED.lock() {
        children.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        children.push(child);
    }
}

/// A pipe or a lock that the starter left open would stay so for as long as this process runs.
///
/// # Safety
///
/// The process must not have opened anything itself yet.
pub unsafe fn close_inherited_files() {
    let entries = crate::os::files::entries("/dev/fd".as_ref());
    let open: Vec<i32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: nothing in this process owns it. The listing's own is closed already, which is
        // harmless.
        unsafe { libc::close(descriptor) };
    }
}

/// What Rust's own start does for signals and the standard streams, for a program that skips it.
///
/// # Safety
///
/// No other thread may run yet.
pub unsafe fn prepare_process() {
    // SAFETY: the only pointer passed is to a constant string.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A closed stream's number would go to the next file that is opened.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
}
