//! This process's standard streams. Another process's console has no name to open it by.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::path::{Path, PathBuf};

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_PIPE_CLOSING_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation,
    NtQueryInformationFile,
};
use windows_sys::Win32::System::Console::{STD_ERROR_HANDLE, SetStdHandle};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::{as_buffer, check};

pub const OWN: &str = "CONOUT$";

pub fn of_stdin() -> Option<PathBuf> {
    None
}

pub fn write(device: &Path, text: &str) -> bool {
    use io::{IsTerminal, Write};
    let opened = File::options().read(true).write(true).open(device);
    opened.is_ok_and(|mut console| {
        console.is_terminal() && console.write_all(text.as_bytes()).is_ok()
    })
}

/// A detached process has a hidden console already.
pub fn give_up() {}

pub fn redirect_stderr(file: &File) -> io::Result<()> {
    let handle = file.try_clone()?.into_raw_handle();
    // SAFETY: the handle is never closed.
    check(unsafe { SetStdHandle(STD_ERROR_HANDLE, handle) })
}

pub fn reader_has_left() -> bool {
    let (mut status, mut pipe) =
        (IO_STATUS_BLOCK::default(), FILE_PIPE_LOCAL_INFORMATION::default());
    let (stdout, (buffer, size)) = (io::stdout().as_raw_handle(), as_buffer(&mut pipe));
    // SAFETY: `pipe` is the struct of this class. For any other handle the call only fails.
    let asked = unsafe {
        NtQueryInformationFile(stdout, &raw mut status, buffer, size, FilePipeLocalInformation)
    };
    asked >= 0 && pipe.NamedPipeState == FILE_PIPE_CLOSING_STATE
}
