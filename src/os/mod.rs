//! The operating system. No other folder uses `rustix`, `libc`, `windows_sys` or `std::os`.

pub mod birth;
pub mod changes;
pub mod child;
pub mod files;
pub mod git;
pub mod host;
pub mod paths;
pub mod process;
pub mod pty;
pub mod real_paths;
pub mod scratch;
pub mod socket;
pub mod standard_folders;
pub mod tty;
#[cfg(unix)]
mod unix;
pub mod wait;
pub mod watch;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub use system::{crash, folder, lifeline, max_open_files, spawn, user_id};
