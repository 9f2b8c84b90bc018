//! Process namespaces. In a sandbox a process has another pid, and sees nothing outside.

use serde::{Deserialize, Serialize};

use super::{Process, ProcessId, system};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Namespace(pub(super) u64);

impl Namespace {
    /// The machine's own, from which every process can be seen. Linux gives it this number.
    pub const FIRST: Self = Self(0xEFFF_FFFC);

    pub fn own() -> Self {
        system::own_namespace().unwrap_or(Self::FIRST)
    }

    /// Whether a process of this namespace that cannot be found is surely gone.
    pub fn is_in_sight(self) -> bool {
        [self, Self::FIRST].contains(&Self::own())
    }

    /// The process that is `id` in this namespace, with the pid that the caller knows it by.
    pub fn find(self, id: ProcessId) -> Option<Process> {
        let is_it = |found: &Process| found.id == ProcessId { pid: found.id.pid, ..id };
        self.numbered(id.pid).into_iter().find(is_it)
    }

    pub fn has(self, pid: u32) -> bool {
        !self.numbered(pid).is_empty()
    }

    fn numbered(self, pid: u32) -> Vec<Process> {
        let pids = if self == Self::own() { vec![pid] } else { system::outer_pids(self, pid) };
        pids.into_iter().filter_map(Process::of).collect()
    }
}
