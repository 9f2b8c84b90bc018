//! Finds the processes of one sandbox, detached ones included, and ends them by id.

use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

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

/// Every live process whose environment or arguments name `root`.
#[cfg(not(target_os = "linux"))]
pub fn belonging_to(root: &Path) -> Vec<u32> {
    let name = format!("{}/", root.display());
    let table = std::process::Command::new("ps").args(["-axEww", "-o", "pid=,command="]).output();
    let table = String::from_utf8_lossy(&table.expect("ps runs").stdout).into_owned();
    let rows = table.lines().filter(|row| row.contains(&name));
    rows.filter_map(|row| row.split_whitespace().next()?.parse().ok()).collect()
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
