//! Takes over the sessions whose hooks run in a sandbox. They know only the pids in there, and a
//! daemon that they start ends with the sandbox.

use super::{AgentPane, Monitor};
use crate::os::host::Host;
use crate::os::process::{Process, ProcessId};
use crate::store::{Cache, Inside, Record};

/// Whether `record` may be of a sandbox on this machine, with nobody watching from outside.
pub fn is_sandboxed(record: &Record, host: &Host) -> bool {
    let is_near = |process: ProcessId| record.is_on(host) || process.is_of_this_boot();
    !record.is_local(host) && record.inside.is_none() && record.process.is_some_and(is_near)
}

impl Monitor<'_> {
    /// Leaves a session to its own daemon where that sees more: if its tmux or its relay is in the
    /// sandbox too.
    pub(super) fn adopt(&self, cache: &mut Cache, terminals: &[AgentPane], alone: bool) {
        let is_ours = |record: &Record, agent: &Process| {
            let is_root =
                |process: Process| terminals.iter().any(|terminal| terminal.root == process.id.pid);
            agent.clone().lineage().any(is_root)
                || (!alone && record.is_on(&self.host) && record.tmux_hint.is_none())
        };
        let found = cache.records().filter_map(|record| {
            let is_relayed = record.relay().is_some();
            let is_free = record.is_live() && !is_relayed && is_sandboxed(record, &self.host);
            let agent =
                is_free.then(|| record.find_agent())?.filter(|agent| is_ours(record, agent))?;
            Some((record.id.clone(), record.process?, agent.id))
        });
        for (id, inner, outer) in found.collect::<Vec<_>>() {
            cache.update(&id, |record| self.take_over(record, inner, outer));
        }
    }

    /// Their end is still to be noted or announced.
    pub(super) fn adopt_the_dead(&self, cache: &mut Cache) {
        let is_dead = |record: &Record, process: ProcessId| {
            let is_of_another_namespace =
                record.is_on(&self.host) && is_sandboxed(record, &self.host);
            is_of_another_namespace && (!process.is_of_this_boot() || record.is_gone(process))
        };
        let open = cache.records().filter(|record| record.is_live() || record.session.has_news());
        let dead = open.filter_map(|record| {
            Some((record.id.clone(), record.process.filter(|process| is_dead(record, *process))?))
        });
        for (id, process) in dead.collect::<Vec<_>>() {
            cache.update(&id, |record| self.take_over(record, process, process));
        }
    }

    fn take_over(&self, record: &mut Record, inner: ProcessId, outer: ProcessId) {
        // A hook or another watcher may have come in between.
        if record.process != Some(inner) || record.inside.is_some() {
            return;
        }
        let namespace = record.namespace.unwrap_or(self.host.namespace);
        let inside = Inside { host: record.host.clone(), namespace, process: inner };
        for callback in &mut record.callbacks {
            callback.lead = namespace.find(callback.lead).map_or(callback.lead, |found| found.id);
        }
        // From here a wrapper may show above the agent, so the pane is verified anew.
        if inner != outer {
            record.pane.iter_mut().for_each(|pane| pane.lead = None);
        }
        record.move_to(&self.host);
        (record.process, record.inside) = (Some(outer), Some(inside));
    }
}
