//! Finds the processes of one sandbox, detached ones included, and ends them by id.

use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, kill_process};
use tenter::os::process::Process;

/// Every live process whose environment, arguments or working folder names `root`.
#[cfg(target_os = "linux")]
pub fn belonging_to(root: &Path) -> Vec<u32> {
    use std::fs;

    let name = format!("{}/", root.display());
    let belongs = |pid: &u32| {
        let mentions = |file| {
            fs::read(format!("/proc/{pid}/{file}"))
                .is_ok_and(|text| String::from_utf8_lossy(&text).contains(&name))
        };
        mentions("environ")
            || mentions("cmdline")
            || fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|cwd| cwd.starts_with(root))
    };
    let entries = fs::read_dir("/proc").expect("/proc is readable").flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(belongs).collect()
}

/// The same. `ps` alone would not do, since macOS hides the environment of its own programs.
#[cfg(target_os = "macos")]
pub fn belonging_to(root: &Path) -> Vec<u32> {
    let name = format!("{}/", root.display());
    let belongs = |pid: &u32| {
        Process::of(*pid).and_then(|process| process.cwd()).is_some_and(|cwd| cwd.starts_with(root))
            || command_line(*pid).contains(&name)
            || Process::variables(*pid).iter().any(|(_, value)| value.contains(&name))
    };
    let table = std::process::Command::new("/bin/ps").args(["-xo", "pid="]).output();
    let table = String::from_utf8(table.expect("ps runs").stdout).unwrap();
    table.split_whitespace().filter_map(|pid| pid.parse().ok()).filter(belongs).collect()
}

/// Its arguments, with a space after each.
pub fn command_line(pid: u32) -> String {
    Process::of(pid).iter().flat_map(Process::args).map(|word| word + " ").collect()
}

/// The real path of the file that it runs.
#[cfg(target_os = "linux")]
pub fn program(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/exe")).ok()
}

#[cfg(target_os = "macos")]
pub fn program(pid: u32) -> Option<PathBuf> {
    let mut path = [0_u8; 4096];
    // SAFETY: the size given is the buffer's.
    let length = unsafe { libc::proc_pidpath(pid.cast_signed(), path.as_mut_ptr().cast(), 4096) };
    let length = usize::try_from(length).ok().filter(|length| *length > 0)?;
    Some(str::from_utf8(&path[..length]).ok()?.into())
}

pub fn signal(pid: u32, signal: Signal) {
    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        // It may have ended by itself since it was listed.
        let _ = kill_process(pid, signal);
    }
}

/// Ends them all, in rounds, because one may fork between being listed and being killed.
pub fn end_all(root: &Path) {
    for _ in 0..200 {
        let left = belonging_to(root);
        if left.is_empty() {
            return;
        }
        for pid in left {
            signal(pid, Signal::KILL);
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
