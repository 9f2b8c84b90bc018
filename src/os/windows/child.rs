//! A process in a job object, which contains all that it starts.

use std::io::{self, Read};
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{
    ERROR_BAD_EXE_FORMAT, ERROR_EXE_MACHINE_TYPE_MISMATCH, HANDLE,
};
use windows_sys::Win32::System::Console::GetConsoleCP;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED, WaitForSingleObject,
};

use super::{as_buffer, check};
use crate::os::child::{CHUNK, CHUNKS_AFTER_EXIT, Exit};
const GRACE_MS: u32 = 300;

// The standard library does not give out the thread that `ResumeThread` would need.
windows_link::link!("ntdll.dll" "system" fn NtResumeProcess(process: HANDLE) -> i32);

/// Whether a start failed because the file is no program.
pub fn is_not_a_program(error: &io::Error) -> bool {
    [ERROR_BAD_EXE_FORMAT, ERROR_EXE_MACHINE_TYPE_MISMATCH]
        .iter()
        .any(|code| error.raw_os_error() == Some(code.cast_signed()))
}

#[derive(Clone)]
pub(super) struct Job(Arc<OwnedHandle>);

impl Job {
    fn new() -> io::Result<Self> {
        // SAFETY: both arguments may be null, and the handle is new.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        Ok(Self(Arc::new(job.try_into().map_err(|_| io::Error::last_os_error())?)))
    }

    fn end(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    /// Whether its processes end once nobody has it open.
    pub(super) fn set_ends_with_us(&self, ends: bool) {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            if ends { JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE } else { 0 };
        let (job, (buffer, size)) = (self.0.as_raw_handle(), as_buffer(&mut limits));
        // SAFETY: the handle is open, and `limits` is the struct of this class.
        unsafe { SetInformationJobObject(job, JobObjectExtendedLimitInformation, buffer, size) };
    }
}

pub struct Child {
    process: std::process::Child,
    pub(super) job: Job,
}

impl Child {
    /// It is in its job before it runs, so that nothing it starts can get out.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        // SAFETY: the call takes no arguments.
        let window = if unsafe { GetConsoleCP() } == 0 { CREATE_NO_WINDOW } else { 0 };
        let job = Job::new()?;
        command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP | window);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let handle = process.as_raw_handle();
        // SAFETY: both handles are open.
        let assigned = check(unsafe { AssignProcessToJobObject(job.0.as_raw_handle(), handle) });
        // SAFETY: the handle is open.
        let started = assigned.and_then(|()| match unsafe { NtResumeProcess(handle) } {
            0.. => Ok(()),
            code => Err(io::Error::other(format!("it could not be resumed (status {code:#x})"))),
        });
        started.inspect_err(|_| drop(process.kill()))?;
        Ok(Self { process, job })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn killer(&self) -> impl Fn() + use<> {
        let job = self.job.clone();
        move || job.end()
    }

    /// What the process leaves running needs no reader here.
    pub(in crate::os) fn leave(self) {
        drop(self);
    }

    pub fn wait(
        &mut self,
        limit: Duration,
        sink: &mut impl FnMut(usize, &[u8]),
    ) -> io::Result<Exit> {
        let start = Instant::now();
        let exit = loop {
            if let Some(status) = self.process.try_wait()? {
                break Exit::Code(status.code().unwrap_or(1));
            }
            if start.elapsed() >= limit {
                self.job.end();
                self.pause(GRACE_MS);
                break Exit::TimedOut(limit);
            }
            if !self.read(sink) {
                let ms = (start.elapsed().as_millis() / 20).clamp(1, 20);
                self.pause(u32::try_from(ms).unwrap_or(20));
            }
        };
        for _ in 0..CHUNKS_AFTER_EXIT {
            if !self.read(sink) {
                break;
            }
        }
        Ok(exit)
    }

    /// The process's exit ends it early.
    fn pause(&self, ms: u32) {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.process.as_raw_handle(), ms) };
    }

    /// Returns whether there was anything to read.
    fn read(&mut self, sink: &mut impl FnMut(usize, &[u8])) -> bool {
        let stdout = read_waiting(self.process.stdout.as_mut(), |bytes| sink(0, bytes));
        read_waiting(self.process.stderr.as_mut(), |bytes| sink(1, bytes)) || stdout
    }
}

/// A read would wait for as long as anything that the process has left behind keeps the pipe open.
fn read_waiting(pipe: Option<&mut (impl Read + AsRawHandle)>, mut sink: impl FnMut(&[u8])) -> bool {
    let (Some(pipe), mut waiting, mut buffer) = (pipe, 0, [0; CHUNK]) else { return false };
    // SAFETY: the handle is open, and only the count is asked for.
    unsafe {
        PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &raw mut waiting, null_mut())
    };
    waiting > 0 && pipe.read(&mut buffer).map(|length| sink(&buffer[..length])).is_ok()
}
