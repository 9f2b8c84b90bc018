//! Starts this program anew in place of a process that has crashed: by a failed allocation, an
//! abort, a stack overflow, a bad address, or a limit on its time or its files. Its locks go, and
//! its gates are killed.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

const SIGNALS: &[c_int] = &[
    libc::SIGABRT,
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    #[cfg(not(target_arch = "x86_64"))]
    libc::SIGTRAP,
    libc::SIGXCPU,
    libc::SIGXFSZ,
];
/// The handler cannot run on a stack that has overflowed.
const STACK_BYTES: usize = 64 << 10;

// The handler must not allocate, so all that it needs is made beforehand and never freed.
/// The program's path, its arguments, and a null.
static WORDS: AtomicPtr<*const c_char> = AtomicPtr::new(ptr::null_mut());
static INPUT: AtomicPtr<Vec<u8>> = AtomicPtr::new(ptr::null_mut());
/// That of the first thread. The heap would have to grow for it, by a system call.
static mut STACK: [u8; STACK_BYTES] = [0; STACK_BYTES];
static IS_FINISHED: AtomicBool = AtomicBool::new(false);

/// From now on, a crash starts this program with `args`.
pub fn catch(args: &[&str]) {
    let path = if cfg!(target_os = "linux") {
        "/proc/self/exe".into()
    } else {
        std::env::current_exe().unwrap_or_default()
    };
    let own = [path.into_os_string(), std::env::args_os().next().unwrap_or_default()];
    let in_c = |word: OsString| CString::new(word.into_vec()).unwrap_or_default().into_raw();
    let words = own.into_iter().chain(args.iter().map(OsString::from)).map(in_c);
    let words: Vec<_> = words.map(<*mut c_char>::cast_const).chain([ptr::null()]).collect();
    WORDS.store(words.leak().as_mut_ptr(), Ordering::SeqCst);
    set_stack((&raw mut STACK).cast());
    // SAFETY: all zeros is an action with an empty mask, and the handler makes only
    // async-signal-safe calls.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = start_anew as extern "C" fn(c_int) as libc::sighandler_t;
        // A signal that was blocked in the handler would stay so in the new program.
        action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER | libc::SA_RESETHAND;
        for signal in SIGNALS {
            libc::sigaction(*signal, &raw const action, ptr::null_mut());
        }
    }
}

/// The new program's stdin. It must fit into a pipe.
pub fn hand_over(input: Vec<u8>) {
    INPUT.store(Box::into_raw(Box::new(input)), Ordering::SeqCst);
}

/// The work is done, so a crash now only ends the process, with 0.
pub fn finish() {
    IS_FINISHED.store(true, Ordering::SeqCst);
}

/// Lets an overflow of this thread's stack be caught too.
pub fn prepare_thread() {
    if !WORDS.load(Ordering::SeqCst).is_null() {
        set_stack(Box::into_raw(Box::<[u8]>::new_uninit_slice(STACK_BYTES)).cast());
    }
}

fn set_stack(memory: *mut c_void) {
    let stack = libc::stack_t { ss_sp: memory, ss_flags: 0, ss_size: STACK_BYTES };
    // SAFETY: the memory has that size, and is never freed or used otherwise.
    unsafe { libc::sigaltstack(&raw const stack, ptr::null_mut()) };
}

extern "C" fn start_anew(_: c_int) {
    // SAFETY: each call is async-signal-safe. `catch` has set the words before this handler, and
    // nothing frees them or the input.
    unsafe {
        if let Some(input) =
            INPUT.load(Ordering::SeqCst).as_ref().filter(|_| !IS_FINISHED.load(Ordering::SeqCst))
        {
            // These two would only come again.
            libc::signal(libc::SIGXCPU, libc::SIG_IGN);
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            let mut ends = [-1; 2];
            libc::pipe(ends.as_mut_ptr());
            libc::fcntl(ends[1], libc::F_SETFL, libc::O_NONBLOCK);
            libc::write(ends[1], input.as_ptr().cast(), input.len());
            libc::close(ends[1]);
            libc::dup2(ends[0], libc::STDIN_FILENO);
            let words = WORDS.load(Ordering::SeqCst).cast_const();
            libc::execv(*words, words.add(1));
            // Without `/proc`, the name that it was called by is its path.
            libc::execv(*words.add(1), words.add(1));
        }
        libc::_exit(0);
    }
}
