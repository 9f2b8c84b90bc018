#![cfg_attr(target_env = "gnu", no_main)]

#[cfg(not(target_env = "gnu"))]
fn main() -> std::process::ExitCode {
    tenter::cli::main()
}

/// Under glibc, Rust's own start reads `/proc/self/maps` just to name a stack overflow, which every
/// hook would pay for. This does the rest of that start.
#[cfg(target_env = "gnu")]
// SAFETY: with `no_main`, nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn main() -> libc::c_int {
    use std::process::ExitCode;

    // SAFETY: no thread runs yet, and the only pointer passed is to a constant string.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A closed stream's number would go to the next file that is opened.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    let code = std::panic::catch_unwind(tenter::cli::main).ok();
    let number = (0..=u8::MAX).find(|number| Some(ExitCode::from(*number)) == code);
    std::process::exit(number.map_or(101, Into::into))
}

/// The standard library starts scripts with `posix_spawn` only if it finds this function, and a
/// static link keeps it only if something names it. The alternative, `fork`, is slower.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[used]
static SPAWN_IN_A_FOLDER: unsafe extern "C" fn(
    *mut libc::posix_spawn_file_actions_t,
    *const libc::c_char,
) -> libc::c_int = libc::posix_spawn_file_actions_addchdir_np;
