//! Processes on Windows. None has a terminal that Tenter could read.

use std::mem::{MaybeUninit, offset_of};
use std::os::windows::io::{AsRawHandle, FromRawHandle, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, FILETIME, WAIT_TIMEOUT,
};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_CHAR, GetFileType};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetProcessTimes, OpenProcess, PEB, PROCESS_BASIC_INFORMATION,
    PROCESS_DUP_HANDLE, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE,
    PROCESS_VM_READ, QueryFullProcessImageNameW, RTL_USER_PROCESS_PARAMETERS, TerminateProcess,
    WaitForSingleObject,
};

use super::{Namespace, Process, ProcessId};
use crate::os::windows::{as_buffer, check};

struct Open(OwnedHandle);

impl Open {
    fn new(pid: u32, rights: u32) -> Option<Self> {
        let rights = rights | PROCESS_QUERY_LIMITED_INFORMATION;
        // SAFETY: the handle is new.
        let handle = unsafe { HandleOrNull::from_raw_handle(OpenProcess(rights, 0, pid)) };
        handle.try_into().ok().map(Self)
    }

    fn basics(&self) -> Option<PROCESS_BASIC_INFORMATION> {
        let mut basics = PROCESS_BASIC_INFORMATION::default();
        let (process, (buffer, size)) = (self.0.as_raw_handle(), as_buffer(&mut basics));
        // SAFETY: the handle is open, and `basics` is the struct of this class.
        let status = unsafe {
            NtQueryInformationProcess(process, ProcessBasicInformation, buffer, size, null_mut())
        };
        (status >= 0).then_some(basics)
    }

    /// `T` must be plain data, for which any bytes are valid.
    fn read<T: Copy>(&self, address: *const T, count: usize) -> Option<Vec<T>> {
        let mut values = vec![MaybeUninit::<T>::zeroed(); count];
        let size = size_of_val(values.as_slice());
        let (process, buffer) = (self.0.as_raw_handle(), values.as_mut_ptr().cast());
        // SAFETY: the buffer has the size given, and the system checks the other process's address.
        let read = unsafe { ReadProcessMemory(process, address.cast(), buffer, size, null_mut()) };
        check(read).ok()?;
        // SAFETY: all of it was filled.
        Some(values.into_iter().map(|value| unsafe { value.assume_init() }).collect())
    }

    /// What it was started with.
    fn parameters(&self) -> Option<RTL_USER_PROCESS_PARAMETERS> {
        let field =
            self.basics()?.PebBaseAddress.wrapping_byte_add(offset_of!(PEB, ProcessParameters));
        self.read(self.read::<*const RTL_USER_PROCESS_PARAMETERS>(field.cast(), 1)?[0], 1)?.pop()
    }
}

pub fn inspect(pid: u32) -> Option<Process> {
    let process = Open::new(pid, PROCESS_SYNCHRONIZE)?;
    let (handle, mut times) = (process.0.as_raw_handle(), [FILETIME::default(); 4]);
    let (mut path, mut length) = (vec![0_u16; 32 << 10], 32 << 10);
    let [start, exit, kernel, user] = times.each_mut();
    // SAFETY: the handle is open, and `length` is that of the buffer.
    unsafe {
        (WaitForSingleObject(handle, 0) == WAIT_TIMEOUT).then_some(())?;
        check(GetProcessTimes(handle, start, exit, kernel, user)).ok()?;
        check(QueryFullProcessImageNameW(handle, 0, path.as_mut_ptr(), &raw mut length)).ok()?;
    }
    let path = String::from_utf16_lossy(&path[..length as usize]);
    // The start is a time of day here, so it needs no boot beside it. In milliseconds it is safe in
    // JSON.
    let started = (u64::from(start.dwHighDateTime) << 32 | u64::from(start.dwLowDateTime)) / 10_000;
    Some(Process {
        id: ProcessId { pid, started, boot: 0 },
        name: Path::new(&path).file_stem()?.to_string_lossy().to_lowercase(),
        parent: process.basics()?.InheritedFromUniqueProcessId.try_into().ok()?,
        group: pid,
        terminal: 0,
        foreground: 0,
        stopped: false,
    })
}

pub fn args(pid: u32) -> Vec<String> {
    let line = || {
        let process = Open::new(pid, PROCESS_VM_READ)?;
        let line = process.parameters()?.CommandLine;
        process.read(line.Buffer, usize::from(line.Length / 2))
    };
    line().map(|line| winsplit::split(&String::from_utf16_lossy(&line))).unwrap_or_default()
}

/// It is not read on Windows.
pub fn environment(_: u32) -> Vec<String> {
    Vec::new()
}

pub fn parent_id() -> u32 {
    let parent =
        || Open::new(std::process::id(), 0)?.basics()?.InheritedFromUniqueProcessId.try_into().ok();
    parent().unwrap_or(0)
}

/// Ends it, since Ctrl-C cannot be sent to one process alone.
pub fn interrupt(process: ProcessId) {
    if let Some(open) = Open::new(process.pid, PROCESS_TERMINATE).filter(|_| process.is_alive()) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(open.0.as_raw_handle(), 130) };
    }
}

/// The arguments of the program that has called this one, if that reads keys.
pub fn keyboard_reader() -> Option<Vec<String>> {
    let mut callers = Process::of(parent_id())?.lineage().map(|process| (process.args(), process));
    let (args, caller) = callers.find(|(args, process)| !process.is_shell(args))?;
    caller.reads_keys().then_some(args)
}

impl Process {
    /// Whether its stdin and its stdout are a console.
    pub fn reads_keys(&self) -> bool {
        let Some(process) = Open::new(self.id.pid, PROCESS_VM_READ | PROCESS_DUP_HANDLE) else {
            return false;
        };
        let is_console = |stream: &_| {
            let (other, access, mut copy) =
                (process.0.as_raw_handle(), DUPLICATE_SAME_ACCESS, null_mut());
            // SAFETY: the system checks the other process's handle, and the copy is new.
            unsafe {
                let own = GetCurrentProcess();
                DuplicateHandle(other, *stream, own, &raw mut copy, 0, 0, access) != 0
                    && GetFileType(OwnedHandle::from_raw_handle(copy).as_raw_handle())
                        == FILE_TYPE_CHAR
            }
        };
        // The two follow the console's own handle and its flags.
        process
            .parameters()
            .is_some_and(|parameters| parameters.Reserved2[2..4].iter().all(is_console))
    }

    /// A console has no jobs in the background.
    pub fn is_in_front(&self) -> bool {
        true
    }

    pub fn is_in_front_throughout(&self) -> bool {
        true
    }

    pub fn keyboard(&self) -> Option<u64> {
        None
    }

    pub fn is_on(&self, _: &Path) -> bool {
        false
    }

    pub fn terminal_path(&self) -> Option<PathBuf> {
        None
    }

    pub fn terminal_size(&self) -> Option<(u16, u16)> {
        None
    }
}

// These serve only to find the agent in a pane or in a sandbox.

pub fn cwd(_: u32) -> Option<PathBuf> {
    None
}

pub fn children(_: u32) -> Vec<u32> {
    Vec::new()
}

pub fn boot() -> u32 {
    0
}

pub fn own_namespace() -> Option<Namespace> {
    None
}

pub fn outer_pids(_: Namespace, _: u32) -> Vec<u32> {
    Vec::new()
}

pub fn machine_id() -> Option<String> {
    None
}
