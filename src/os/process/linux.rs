use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;
use std::sync::OnceLock;

use super::{Namespace, Process, ProcessId};
use crate::os::files;

/// One `read`, where `fs::read` makes four calls.
fn short_file(path: &str) -> Option<String> {
    let mut buffer = [0; 1024];
    let length = File::open(path).ok()?.read(&mut buffer).ok()?;
    Some(String::from_utf8_lossy(&buffer[..length]).into_owned())
}

pub fn boot() -> u32 {
    static BOOT: OnceLock<u32> = OnceLock::new();
    *BOOT.get_or_init(|| {
        short_file("/proc/sys/kernel/random/boot_id")
            .and_then(|id| u32::from_str_radix(id.get(..8)?, 16).ok())
            .unwrap_or(0)
    })
}

pub fn inspect(pid: u32) -> Option<Process> {
    let stat = short_file(&format!("/proc/{pid}/stat"))?;
    let (head, rest) = stat.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').take(20).collect();
    let state = *fields.first().filter(|state| !matches!(**state, "Z" | "X"))?;
    let number =
        |index: usize| fields.get(index).and_then(|field| field.parse().ok()).unwrap_or(0_u32);
    Some(Process {
        id: ProcessId { pid, started: fields.get(19)?.parse().ok()?, boot: boot() },
        name: head.split_once('(')?.1.to_owned(),
        parent: number(1),
        group: number(2),
        terminal: number(4).into(),
        foreground: number(5),
        stopped: state == "T",
    })
}

pub fn args(pid: u32) -> Vec<String> {
    words_in(&format!("/proc/{pid}/cmdline"))
}

pub fn environment(pid: u32) -> Vec<String> {
    words_in(&format!("/proc/{pid}/environ"))
}

fn words_in(file: &str) -> Vec<String> {
    // Such a file has no size, so it would be read in many small steps.
    let mut line = Vec::with_capacity(16 << 10);
    let _ = File::open(file).and_then(|file| file.take(u64::MAX).read_to_end(&mut line));
    super::unix::words(&line).collect()
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

pub fn children(pid: u32) -> Vec<u32> {
    let of_thread = |thread| fs::read_to_string(format!("/proc/{pid}/task/{thread}/children")).ok();
    if of_thread(pid).is_none() {
        // A kernel built without those files.
        return numbered("/proc")
            .filter(|other| inspect(*other).is_some_and(|other| other.parent == pid))
            .collect();
    }
    let lists: Vec<String> = numbered(&format!("/proc/{pid}/task")).filter_map(of_thread).collect();
    lists.join(" ").split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    files::entries(folder.as_ref()).filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub fn terminal_on_stdin(pid: u32) -> Option<u64> {
    const PSEUDO_TERMINALS: std::ops::Range<u32> = 136..144;
    let stdin = fs::metadata(format!("/proc/{pid}/fd/0")).ok()?;
    (stdin.file_type().is_char_device()
        && PSEUDO_TERMINALS.contains(&rustix::fs::major(stdin.rdev())))
    .then(|| stdin.rdev())
}

/// The number in a link such as `pid:[4026531836]`.
fn namespace_at(path: &str) -> Option<u64> {
    fs::read_link(path).ok()?.to_str()?.split(['[', ']']).nth(1)?.parse().ok()
}

pub fn own_namespace() -> Option<Namespace> {
    static OWN: OnceLock<Option<Namespace>> = OnceLock::new();
    *OWN.get_or_init(|| namespace_at("/proc/self/ns/pid").map(Namespace))
}

/// Our pids of the processes that may be `pid` in `namespace`. One that guards against debuggers
/// hides its namespace, but not its pids.
pub fn outer_pids(namespace: Namespace, pid: u32) -> Vec<u32> {
    let may_be_in = |outer: &u32| {
        namespace_at(&format!("/proc/{outer}/ns/pid")).is_none_or(|own| own == namespace.0)
    };
    let inner_pid = |outer: &u32| {
        let status = fs::read_to_string(format!("/proc/{outer}/status")).ok()?;
        let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:"))?;
        pids.split_whitespace().skip(1).last()?.parse().ok()
    };
    numbered("/proc").filter(may_be_in).filter(|outer| inner_pid(outer) == Some(pid)).collect()
}

/// The boot, and the namespace that contains the host's name. `/etc/machine-id` would not do:
/// machines that are made from one image share it.
pub fn machine_id() -> Option<String> {
    static ID: OnceLock<Option<String>> = OnceLock::new();
    let read = || Some(format!("{:x}-{:x}", boot(), namespace_at("/proc/self/ns/uts")?));
    ID.get_or_init(|| read().filter(|_| boot() != 0)).clone()
}
