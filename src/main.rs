#![cfg_attr(all(unix, target_env = "gnu"), no_main)]

#[cfg(not(all(unix, target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    #[cfg(windows)]
    tenter::os::spawn::prepare_process();
    tenter::cli::main()
}

/// Under glibc, Rust's own start reads `/proc/self/maps` just to name a stack overflow, which every
/// hook would pay for. This does the rest of that start.
#[cfg(all(unix, target_env = "gnu"))]
// SAFETY: with `no_main`, nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    use std::process::ExitCode;

    // SAFETY: no thread runs yet.
    unsafe { tenter::os::spawn::prepare_process() };
    let code = std::panic::catch_unwind(tenter::cli::main).ok();
    let number = (0..=u8::MAX).find(|number| Some(ExitCode::from(*number)) == code);
    std::process::exit(number.map_or(101, Into::into))
}
