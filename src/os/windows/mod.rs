//! Windows.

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

use std::io;

use windows_sys::Win32::System::SystemInformation::{
    ComputerNamePhysicalDnsHostname, GetComputerNameExW,
};

/// Turns the result of a call that returns 0 on failure into its error.
pub fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub fn host_name() -> String {
    let (mut name, mut length) = ([0_u16; 256], 256);
    // SAFETY: `length` is that of the buffer.
    let asked = unsafe {
        GetComputerNameExW(ComputerNamePhysicalDnsHostname, name.as_mut_ptr(), &raw mut length)
    };
    check(asked).map(|()| String::from_utf16_lossy(&name[..length as usize])).unwrap_or_default()
}

/// Only the name of tmux's folder needs it, and Windows has no tmux.
pub fn user_id() -> u32 {
    0
}

pub fn max_open_files() -> u64 {
    1 << 24
}
