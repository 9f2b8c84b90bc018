//! Starts the processes that outlive their starter.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use crate::config::SELF_NAME;

/// This very program, even if an upgrade has replaced its file.
pub fn own_command() -> io::Result<Command> {
    let path = std::env::current_exe()?;
    let mut command = Command::new(if path.exists() { path } else { "/proc/self/exe".into() });
    command.arg0(std::env::args_os().next().unwrap_or_else(|| SELF_NAME.into()));
    Ok(command)
}

/// Starts a process that holds neither the agent's pipes nor its terminal, and outlives both.
pub fn detached(command: &mut Command) -> io::Result<()> {
    command.stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/");
    // SAFETY: `setsid` is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(|| rustix::process::setsid().map(drop).map_err(Into::into)) };
    command.spawn().map(reap_later)
}

/// A process that lives long, like the daemon, must not collect zombies.
pub fn reap_later(child: Child) {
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
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: nothing in this process owns it. The listing's own is closed already, which is harmless.
        unsafe { libc::close(descriptor) };
    }
}
