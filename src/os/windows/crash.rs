//! Starts this program anew for a process that has crashed: by a failed allocation, a stack
//! overflow or a bad address. Windows lets no process catch its own abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_POINTERS, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, SetThreadStackGuarantee, TerminateProcess,
};

use super::spawn;

/// What stays of an overflowed stack, to start a process with.
const STACK_BYTES: u32 = 128 << 10;

static COMMAND: Mutex<Option<Command>> = Mutex::new(None);
static INPUT: Mutex<Option<Vec<u8>>> = Mutex::new(None);
static IS_ARMED: AtomicBool = AtomicBool::new(false);

pub fn catch(args: &[&str]) {
    unsafe extern "system" fn filter(_: *const EXCEPTION_POINTERS) -> i32 {
        start_anew();
        0
    }
    if let (Ok(mut command), Ok(mut kept)) = (spawn::own_command(None), COMMAND.lock()) {
        command.args(args);
        *kept = Some(command);
    }
    prepare_thread();
    // SAFETY: the filter reads nothing of its argument.
    unsafe { SetUnhandledExceptionFilter(Some(filter)) };
}

pub fn hand_over(input: Vec<u8>) {
    if let Ok(mut kept) = INPUT.lock() {
        *kept = Some(input);
    }
    IS_ARMED.store(true, Ordering::SeqCst);
}

pub fn finish() {
    if let Ok(mut kept) = INPUT.lock() {
        *kept = None;
    }
}

pub fn prepare_thread() {
    let mut bytes = STACK_BYTES;
    // SAFETY: the pointer is to a number that outlives the call.
    unsafe { SetThreadStackGuarantee(&raw mut bytes) };
}

/// The new process shares stdout. This one ends at once, since the other needs its locks.
fn start_anew() {
    if !IS_ARMED.swap(false, Ordering::SeqCst) {
        return;
    }
    if let (Ok(mut command), Ok(input)) = (COMMAND.try_lock(), INPUT.try_lock())
        && let Some((command, input)) = command.as_mut().zip(input.as_ref())
        && let Ok(mut child) = spawn::companion(command)
        && let Some(mut stdin) = child.stdin.take()
    {
        let _ = stdin.write_all(input);
    }
    // SAFETY: the handle stands for this process.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
}

/// The system's allocator. Its failure would otherwise end in an abort.
struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        start_anew();
    }
    memory
}

// SAFETY: each call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(memory, layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { System.realloc(memory, layout, size) })
    }
}
