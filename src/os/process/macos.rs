use std::ffi::OsString;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use libc::{c_char, c_int};

use super::{Namespace, Process, ProcessId};

/// `T` must be the plain C struct that belongs to `flavor`.
fn info<T>(pid: u32, flavor: c_int) -> Option<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    let size = c_int::try_from(size_of::<T>()).ok()?;
    // SAFETY: the buffer is `size` bytes long, and the kernel writes no more than that.
    let written = unsafe {
        libc::proc_pidinfo(pid.cast_signed(), flavor, 0, value.as_mut_ptr().cast(), size)
    };
    // SAFETY: the kernel has filled the whole struct, which contains only integers.
    (written == size).then(|| unsafe { value.assume_init() })
}

fn c_bytes(text: &[c_char]) -> Vec<u8> {
    text.iter().map(|byte| byte.cast_unsigned()).take_while(|byte| *byte != 0).collect()
}

pub fn inspect(pid: u32) -> Option<Process> {
    let Some(bsd) = info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) else {
        return of_another_user(pid);
    };
    // The start is a time of day here, so it needs no boot beside it.
    let started = bsd.pbi_start_tvsec * 1_000_000 + bsd.pbi_start_tvusec;
    (bsd.pbi_status != libc::SZOMB).then(|| Process {
        id: ProcessId { pid, started, boot: 0 },
        name: String::from_utf8_lossy(&c_bytes(&bsd.pbi_comm)).into_owned(),
        parent: bsd.pbi_ppid,
        group: bsd.pbi_pgid,
        terminal: if bsd.e_tdev == u32::MAX { 0 } else { bsd.e_tdev.into() },
        foreground: bsd.e_tpgid,
        stopped: bsd.pbi_status == libc::SSTOP,
    })
}

/// Such as `launchd`, which takes in orphans, or `login`. Its start and its terminal are hidden.
fn of_another_user(pid: u32) -> Option<Process> {
    let bsd: libc::proc_bsdshortinfo = info(pid, libc::PROC_PIDT_SHORTBSDINFO)?;
    (bsd.pbsi_status != libc::SZOMB).then(|| Process {
        id: ProcessId { pid, started: 0, boot: 0 },
        name: String::from_utf8_lossy(&c_bytes(&bsd.pbsi_comm)).into_owned(),
        parent: bsd.pbsi_ppid,
        group: bsd.pbsi_pgid,
        terminal: 0,
        foreground: 0,
        stopped: bsd.pbsi_status == libc::SSTOP,
    })
}

pub fn args(pid: u32) -> Vec<String> {
    args_and_environment(pid).0
}

pub fn environment(pid: u32) -> Vec<String> {
    args_and_environment(pid).1
}

fn args_and_environment(pid: u32) -> (Vec<String>, Vec<String>) {
    let mut buffer = vec![0_u8; 1 << 20];
    let (mut name, mut length) =
        ([libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()], buffer.len());
    let (start, unchanged) = (buffer.as_mut_ptr().cast(), std::ptr::null_mut());
    // SAFETY: `name` has three items, and `length` is the size of the buffer.
    let failed =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, start, &raw mut length, unchanged, 0) };
    let block = Some(&buffer[..length]).filter(|_| failed == 0);
    block.and_then(super::unix::split_arguments).unwrap_or_default()
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    let paths: libc::proc_vnodepathinfo = info(pid, libc::PROC_PIDVNODEPATHINFO)?;
    Some(OsString::from_vec(c_bytes(paths.pvi_cdir.vip_path.as_flattened())).into())
}

pub fn children(pid: u32) -> Vec<u32> {
    let mut pids = [0_u32; 1024];
    // SAFETY: the size given is the buffer's, in bytes.
    let count =
        unsafe { libc::proc_listchildpids(pid.cast_signed(), pids.as_mut_ptr().cast(), 4096) };
    pids.into_iter().take(usize::try_from(count).unwrap_or(0)).filter(|child| *child != 0).collect()
}

pub fn boot() -> u32 {
    0
}

/// A sandbox here leaves a process its terminal and its pid.
pub fn terminal_on_stdin(_: u32) -> Option<u64> {
    None
}

pub fn own_namespace() -> Option<Namespace> {
    None
}

pub fn outer_pids(_: Namespace, _: u32) -> Vec<u32> {
    Vec::new()
}

/// A digest of the hardware's id.
pub fn machine_id() -> Option<String> {
    let (mut id, wait) = ([0_u8; 16], libc::timespec { tv_sec: 1, tv_nsec: 0 });
    // SAFETY: the buffer has the 16 bytes of a UUID, and `wait` outlives the call.
    let failed = unsafe { libc::gethostuuid(id.as_mut_ptr(), &raw const wait) };
    (failed == 0).then(|| crate::text::digest(&id, 16))
}
