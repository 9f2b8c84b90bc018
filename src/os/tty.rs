//! Terminals, and this process's standard streams.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};

pub use super::system::tty::*;

/// The columns of the terminal on stdout.
pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// A flag that Ctrl-C and a request to end set, in place of ending the process.
pub fn catch_interrupts() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, flag.clone())?;
    signal_hook::flag::register(SIGTERM, flag.clone())?;
    Ok(flag)
}

/// The same, and a closed terminal sets it too. Not for a reader of keys, which would never notice.
pub fn catch_interrupts_and_hang_ups() -> io::Result<Arc<AtomicBool>> {
    let flag = catch_interrupts()?;
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, flag.clone())?;
    Ok(flag)
}
