//! Windows. A function is described in `unix/`, and here only where it differs.

mod access;
pub mod child;
pub mod crash;
pub mod files;
pub mod folder;
pub mod lifeline;
pub mod pty;
pub mod socket;
pub mod spawn;
pub mod tty;

use std::ffi::c_void;
use std::io;

/// Turns the result of a call that returns 0 on failure into its error.
pub fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The address and the size of `value`, as the system's calls take a struct.
pub fn as_buffer<T>(value: &mut T) -> (*mut c_void, u32) {
    (std::ptr::from_mut(value).cast(), u32::try_from(size_of::<T>()).unwrap_or_default())
}

/// Only the name of tmux's folder needs it, and Windows has no tmux.
pub fn user_id() -> u32 {
    0
}

pub fn max_open_files() -> u64 {
    1 << 24
}
