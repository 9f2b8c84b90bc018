//! When a file was made. Unlike its number, a later file at the same path does not get that too.

use std::path::Path;

/// In nanoseconds since 1970, if the file is there and its disk keeps that time.
#[cfg(target_os = "linux")]
pub fn of(path: &Path) -> Option<u64> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    // The standard library asks for it only under glibc.
    let file = statx(CWD, path, AtFlags::empty(), StatxFlags::BTIME).ok()?;
    let seconds = u64::try_from(file.stx_btime.tv_sec).ok()?;
    (file.stx_mask & StatxFlags::BTIME.bits() != 0)
        .then(|| seconds.wrapping_mul(1_000_000_000).wrapping_add(file.stx_btime.tv_nsec.into()))
}

#[cfg(not(target_os = "linux"))]
pub fn of(path: &Path) -> Option<u64> {
    let made = path.metadata().and_then(|file| file.created()).ok()?;
    made.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}
