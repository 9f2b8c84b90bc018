//! A process, its terminal and its signals, on Linux and macOS.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
pub use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process};

use super::{Process, ProcessId, system};
use crate::os::{files, tty};

/// The arguments or variables of a process, which have a NUL after each.
pub(super) fn words(list: &[u8]) -> impl Iterator<Item = String> {
    let words = list.split(|byte| *byte == 0).filter(|word| !word.is_empty());
    words.map(|word| String::from_utf8_lossy(word).into_owned())
}

/// Takes apart what macOS tells of a process: a count, the program's path with some padding, that
/// many arguments, then the environment. An argument may be empty, as after a change of title.
#[cfg(any(test, target_os = "macos"))]
pub(super) fn split_arguments(block: &[u8]) -> Option<(Vec<String>, Vec<String>)> {
    let (count, rest) = block.split_first_chunk()?;
    let after_path = &rest[memchr::memchr(0, rest)?..];
    let list = &after_path[after_path.iter().position(|byte| *byte != 0)?..];
    let final_one = (u32::from_ne_bytes(*count) as usize).checked_sub(1)?;
    let (args, variables) =
        list.split_at(memchr::memchr_iter(0, list).nth(final_one).unwrap_or(list.len()));
    Some((words(args).collect(), words(variables).collect()))
}

fn device_number(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.file_type().is_char_device()).map(|file| file.rdev())
}

impl Process {
    /// The device number of the terminal that it reads. A sandbox may have taken its controlling
    /// terminal away and left it the same one as stdin.
    pub fn keyboard(&self) -> Option<u64> {
        if self.terminal == 0 {
            system::terminal_on_stdin(self.id.pid)
        } else {
            Some(self.terminal)
        }
    }

    pub fn is_on(&self, terminal: &Path) -> bool {
        device_number(terminal).is_some_and(|device| Some(device) == self.keyboard())
    }

    /// The device file of its terminal.
    pub fn terminal_path(&self) -> Option<PathBuf> {
        let keyboard = Some(self.keyboard()?);
        let devices = ["/dev/pts", "/dev"]
            .map(Path::new)
            .into_iter()
            .flat_map(files::entries)
            .filter(|device| device.file_type().is_ok_and(|kind| kind.is_char_device()))
            .map(|device| device.path());
        // In a sandbox with a `/dev` of its own, the terminal may have no other name.
        let stdin = PathBuf::from(format!("/proc/{}/fd/0", self.id.pid));
        devices.chain([stdin]).find(|path| device_number(path) == keyboard)
    }

    /// Whether its terminal gives it single keys, as it does for a UI.
    pub fn reads_keys(&self) -> bool {
        self.terminal_path().is_some_and(|path| tty::gives_single_keys(&path))
    }

    /// The rows and columns of its terminal, if that has been given a size.
    pub fn terminal_size(&self) -> Option<(u16, u16)> {
        tty::size(&self.terminal_path()?).filter(|size| *size != (0, 0))
    }

    /// Whether its job has its terminal.
    pub fn is_in_front(&self) -> bool {
        if self.terminal == 0 { self.keyboard().is_some() } else { self.group == self.foreground }
    }

    /// The same, also for each program above it that passes its terminal on to another.
    pub fn is_in_front_throughout(&self) -> bool {
        let lineage = self.clone().lineage().skip_while(|process| process.terminal == 0);
        let on_terminals = lineage.take_while(|process| process.terminal != 0);
        let mut nearest = on_terminals.dedup_by(|a, b| a.terminal == b.terminal).peekable();
        self.is_in_front()
            && nearest.peek().is_some()
            && nearest.all(|process| process.is_in_front())
    }
}

/// The arguments of this process's parent, if that reads single keys: it has then taken its
/// terminal out of line mode.
pub fn keyboard_reader() -> Option<Vec<String>> {
    let parent = Process::of(parent_id())?;
    let reads_keys = if parent.terminal == 0 {
        parent.reads_keys()
    } else {
        tty::gives_single_keys(tty::OWN.as_ref())
    };
    reads_keys.then(|| parent.args())
}

/// As Ctrl-C would.
pub fn interrupt(process: ProcessId) {
    signal(process, Signal::INT);
}

pub fn kill(process: ProcessId) {
    signal(process, Signal::KILL);
}

fn signal(process: ProcessId, signal: Signal) {
    if let Some(pid) = Pid::from_raw(process.pid.cast_signed()).filter(|_| process.is_alive()) {
        let _ = kill_process(pid, signal);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_empty_argument_takes_no_variable_into_the_arguments() {
        for (list, args) in
            [("pi\0-p\0x\0", "pi -p x"), ("pi\0\0x\0", "pi x"), ("pi\0\0\0\0\0", "pi")]
        {
            let text = format!("/bin/node\0\0\0{list}A=1\0B=2\0");
            let block = [&3_u32.to_ne_bytes(), text.as_bytes()].concat();
            let (found, variables) = super::split_arguments(&block).unwrap();
            assert_eq!([found.join(" "), variables.join(" ")], [args, "A=1 B=2"]);
        }
    }
}
