//! Starts processes that outlive this one or take its place, and prepares this one.

use std::ffi::OsStr;
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
};

/// A program cannot be given another name here.
pub fn named(program: &Path, _: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

pub fn own_command(_: Option<PathBuf>) -> io::Result<Command> {
    std::env::current_exe().map(Command::new)
}

/// Adds an argument in quotes even if it has no space, or Git's shell would expand its braces and
/// stars. That shell and other programs read it alike unless it has a backslash before a quote or
/// another backslash.
pub fn add_quoted(command: &mut Command, argument: &str) {
    command.raw_arg(format!("\"{}\"", argument.replace('"', "\\\"")));
}

/// Adds text to the command line as it is.
pub fn add_verbatim(command: &mut Command, text: &str) {
    command.raw_arg(text);
}

/// Runs `command`, and ends as it does. It returns only if that cannot start.
pub fn exec(command: &mut Command) -> anyhow::Error {
    match wait_for(command) {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => anyhow::Error::new(error)
            .context(format!("cannot start {}", command.get_program().display())),
    }
}

/// Runs a command to its end, and leaves Ctrl-C to it.
pub fn wait_for(command: &mut Command) -> io::Result<std::process::ExitStatus> {
    extern "system" fn leave_to_the_child(_: u32) -> i32 {
        1
    }
    // SAFETY: the handler does nothing.
    unsafe { SetConsoleCtrlHandler(Some(leave_to_the_child), 1) };
    command.status()
}

/// With a hidden console of its own, and outside the agent's job object if that allows it.
fn start_apart(command: &mut Command) -> io::Result<Child> {
    let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
    command.stderr(Stdio::null()).current_dir("/");
    command
        .creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB)
        .spawn()
        .or_else(|_| command.creation_flags(flags).spawn())
}

pub fn companion(command: &mut Command) -> io::Result<Child> {
    start_apart(command.stdin(Stdio::piped()))
}

pub fn detached(command: &mut Command) -> io::Result<()> {
    start_apart(command.stdout(Stdio::null())).map(drop)
}

pub use detached as in_background;

pub fn reporting(command: &mut Command) -> io::Result<(u32, Option<ChildStdout>)> {
    start_apart(command.stdout(Stdio::piped())).map(|mut child| (child.id(), child.stdout.take()))
}

/// [`prepare_process`] has kept the starter from leaving any open.
///
/// # Safety
///
/// It does nothing.
pub unsafe fn close_inherited_files() {}

/// A child gets every handle that this process has inherited. An agent would then wait for its
/// pipes to close until the last async script, and the daemon, had ended.
pub fn prepare_process() {
    /// Handles are multiples of 4, and a shell has no more than these.
    const LAST: usize = 4 * 1024;
    for handle in (4..=LAST).step_by(4) {
        // SAFETY: for a number that is no handle, the call only fails.
        unsafe {
            SetHandleInformation(std::ptr::without_provenance_mut(handle), HANDLE_FLAG_INHERIT, 0)
        };
    }
}
