//! Finds the agents that are seen at work while none of their hooks arrives.

use std::path::Path;
use std::time::Duration;

use super::Monitor;
use crate::agents;
use crate::event::Time;
use crate::hooks::tree;
use crate::store::{Cache, Record};

/// On a busy machine, an agent looks busy this long before its first hook has been stored.
const PATIENCE: Duration = Duration::from_secs(10);

impl Monitor<'_> {
    /// Each turn is looked at once, since that reads the trees.
    pub(super) fn check_hooks(&mut self, cache: &mut Cache) {
        let turn = |record: &Record| {
            let began = record.session.turn_began()?;
            let is_open = !record.guarded && record.session.watch.sign.is_none();
            (is_open && record.is_on(&self.host) && Time::now().since(began) >= PATIENCE)
                .then(|| (record.id.clone(), began))
        };
        let turns = cache.records().filter_map(turn).collect();
        let before = std::mem::replace(&mut self.turns_without_hooks, turns);
        for (id, began) in self.turns_without_hooks.iter().filter(|turn| !before.contains(turn)) {
            let is_unguarded = |record: &Record| {
                !cache.records().any(|other| may_be_its_session(other, record, *began))
                    && self.has_gates(record)
            };
            if cache.get(id).is_some_and(is_unguarded) {
                cache.update(id, Record::note_missing_hooks);
            }
        }
    }

    fn has_gates(&self, record: &Record) -> bool {
        let agent = record.agent.as_deref().and_then(|name| agents::find(name).ok());
        let count = |agent| tree::gates_in(self.env, agent, Path::new(&record.cwd));
        !record.is_off() && agent.is_some_and(|agent| count(agent) > 0)
    }
}

/// The hooks of an agent in a sandbox or under a shared server may go to a record that no terminal
/// could be found for.
fn may_be_its_session(other: &Record, seen: &Record, began: Time) -> bool {
    other.guarded
        && other.agent == seen.agent
        && (other.pane.is_none() || other.pane == seen.pane)
        && (other.state().is_running() || other.touched.plus(PATIENCE) >= began)
}
