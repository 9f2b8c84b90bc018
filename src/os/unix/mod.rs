//! What Linux and macOS do alike.

pub mod child;
pub mod crash;
pub mod files;
pub mod folder;
pub mod lifeline;
pub mod pty;
mod ready;
pub mod socket;
pub mod spawn;
pub mod tty;

pub fn user_id() -> u32 {
    rustix::process::getuid().as_raw()
}

pub fn max_open_files() -> u64 {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX)
}
