//! Where a session runs, and what can be told of its processes from here.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Record;
use crate::os::host::Host;
use crate::os::process::{Namespace, Process, ProcessId};

/// How a sandboxed agent and its hooks see themselves.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inside {
    pub host: String,
    pub namespace: Namespace,
    pub process: ProcessId,
}

impl Record {
    pub fn on(id: &str, host: &Host) -> Self {
        let mut record = Self::new(id, String::new());
        record.move_to(host);
        record
    }

    /// From now on its pids are those that `host` sees.
    pub fn move_to(&mut self, host: &Host) {
        let Host { name, id, namespace } = host.clone();
        (self.host, self.machine, self.namespace, self.inside) = (name, id, Some(namespace), None);
    }

    /// Whether it runs on that machine, be it in a sandbox.
    pub fn is_on(&self, host: &Host) -> bool {
        self.host == host.name || (self.machine.is_some() && self.machine == host.id)
    }

    /// Whether its pids are those of `host`, which then has to watch it.
    pub fn is_local(&self, host: &Host) -> bool {
        self.is_on(host) && self.namespace.is_none_or(|namespace| namespace == host.namespace)
    }

    /// Whether it runs in the sandbox `host`, and is watched from outside.
    pub fn is_inside(&self, host: &Host) -> bool {
        let is_there = |own: &Inside| own.host == host.name && own.namespace == host.namespace;
        self.inside.as_ref().is_some_and(is_there)
    }

    /// The host's name, as its hooks know it.
    pub fn own_host(&self) -> &str {
        self.inside.as_ref().map_or(&self.host, |inside| &inside.host)
    }

    /// The agent's process, as it knows itself.
    pub fn own_process(&self) -> Option<ProcessId> {
        self.inside.as_ref().map(|inside| inside.process).or(self.process)
    }

    /// Whether `process`, which the caller sees, is its agent.
    pub fn runs_in(&self, process: ProcessId) -> bool {
        [self.process, self.own_process()].contains(&Some(process))
    }

    fn pid_namespace(&self) -> Namespace {
        self.namespace.unwrap_or_else(Namespace::own)
    }

    /// One of the processes that this record names, if it runs and can be seen from here.
    pub fn find(&self, id: ProcessId) -> Option<Process> {
        self.pid_namespace().find(id)
    }

    pub fn find_agent(&self) -> Option<Process> {
        match &self.inside {
            Some(inside) if inside.namespace == Namespace::own() => {
                inside.namespace.find(inside.process)
            }
            _ => self.find(self.process?),
        }
    }

    /// What a sandbox hides does not count as gone.
    pub fn is_gone(&self, id: ProcessId) -> bool {
        self.pid_namespace().is_in_sight() && self.find(id).is_none()
    }

    pub fn is_agent_gone(&self) -> bool {
        self.process.is_some_and(|process| self.is_gone(process))
    }

    /// The same for one of its hooks.
    pub fn is_hook_gone(&self, pid: u32) -> bool {
        let own =
            self.inside.as_ref().map_or_else(|| self.pid_namespace(), |inside| inside.namespace);
        (own.is_in_sight() || self.pid_namespace().is_in_sight()) && !own.has(pid)
    }

    /// The agent's topmost process in its terminal, once that is verified.
    pub fn lead(&self) -> Option<ProcessId> {
        self.pane.as_ref()?.lead
    }

    /// The `tenter run` that relays its terminal.
    pub fn relay(&self) -> Option<ProcessId> {
        self.pane.as_ref()?.relay
    }

    /// The socket of the tmux server that its pane is in.
    pub fn tmux(&self) -> Option<&PathBuf> {
        self.pane.as_ref()?.tmux.as_ref()
    }

    /// Whether keys in its terminal would reach `lead`.
    pub fn has_keyboard(&self, lead: &Process) -> bool {
        // Above a relay lies the user's terminal program, which may itself be a job in the
        // background.
        let is_relayed = self.relay().is_some();
        !lead.stopped && if is_relayed { lead.is_in_front() } else { lead.is_in_front_throughout() }
    }
}
