//! The process table.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod namespace;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use namespace::Namespace;
pub(super) use system::machine_id;
#[cfg(unix)]
pub use unix::{interrupt, keyboard_reader, kill, parent_id};
#[cfg(windows)]
pub use windows::{interrupt, interrupt as kill, keyboard_reader, parent_id};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use macos as system;
#[cfg(windows)]
use windows as system;

use crate::text::{Names, lists};

/// Programs that run an agent named in their arguments.
const RUNTIMES: [&str; 6] = ["node", "bun", "deno", "python", "sh", "bash"];
pub const POSIX_SHELLS: Names = "sh bash dash ash zsh ksh mksh";
const WINDOWS_SHELLS: Names = "cmd powershell pwsh";

pub fn is_a_shell(name: &str) -> bool {
    lists(POSIX_SHELLS, name) || name == "fish"
}

/// One process for all time: a reused pid or a reboot does not make another pass for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    pub started: u64,
    pub boot: u32,
}

impl ProcessId {
    pub fn is_alive(self) -> bool {
        Process::of(self.pid).is_some_and(|process| process.id == self)
    }

    /// Whether it started on this machine, since the last boot. Only Linux can tell.
    pub fn is_of_this_boot(self) -> bool {
        self.boot != 0 && self.boot == system::boot()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    pub id: ProcessId,
    pub name: String,
    pub parent: u32,
    pub group: u32,
    /// The device number of its terminal, or 0.
    pub terminal: u64,
    /// The group that has its terminal.
    pub foreground: u32,
    pub stopped: bool,
}

impl Process {
    /// `None` for a process that is gone, or a zombie.
    pub fn of(pid: u32) -> Option<Self> {
        system::inspect(pid)
    }

    pub fn args(&self) -> Vec<String> {
        system::args(self.id.pid)
    }

    /// The environment that `pid` was started with, by name.
    pub fn variables(pid: u32) -> Vec<(String, String)> {
        let split = |pair: &String| {
            pair.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
        };
        system::environment(pid).iter().filter_map(split).collect()
    }

    pub fn cwd(&self) -> Option<PathBuf> {
        system::cwd(self.id.pid)
    }

    pub fn children(&self) -> impl Iterator<Item = Self> + use<> {
        system::children(self.id.pid).into_iter().filter_map(Self::of)
    }

    /// This process, its parent, and so on.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |process| {
            let parent = Some(process.parent).filter(|parent| *parent > 0).and_then(Self::of)?;
            // On Windows an orphan keeps its parent's pid, which a later process may have.
            Some(parent).filter(|parent| cfg!(unix) || parent.id.started <= process.id.started)
        })
    }

    /// Whether a shell runs here, be it for a command, a script or the user.
    pub fn is_shell(&self, args: &[String]) -> bool {
        if cfg!(windows) {
            return is_a_shell(&self.name) || lists(WINDOWS_SHELLS, &self.name);
        }
        let called = args.first().and_then(|path| path.rsplit('/').next()).unwrap_or(&self.name);
        is_a_shell(called.trim_start_matches('-'))
    }

    /// The names that this program goes by: its own and, under a runtime, its script's.
    pub fn program_names(&self, args: &[String]) -> Vec<String> {
        let stem = |path: &String| {
            let name = Path::new(path.trim_end()).file_name().unwrap_or_default().to_string_lossy();
            let bare = [".exe", ".js", ".mjs"].iter().find_map(|ending| name.strip_suffix(ending));
            // Nix gives a program's name to a launcher, and this one to the program.
            let unwrapped = || name.strip_prefix('.')?.strip_suffix("-wrapped");
            bare.or_else(unwrapped).unwrap_or(&name).to_owned()
        };
        let called = args.first().map(stem);
        let is_runtime = |name: &String| {
            let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            RUNTIMES.contains(&family.to_lowercase().as_str())
        };
        let options_end = args.iter().skip(1).find(|word| !word.starts_with('-') || *word == "-c");
        let script = options_end.filter(|_| called.as_ref().is_some_and(is_runtime)).map(stem);
        std::iter::once(self.name.clone()).chain(called).chain(script).collect()
    }
}
