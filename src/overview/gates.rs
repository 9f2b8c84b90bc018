//! How many gates apply to a session. It is worked out when it is shown, as the folders may change at any time.

use std::collections::HashMap;
use std::path::Path;

use crate::agents::{self, Support};
use crate::config::Env;
use crate::event::{CATALOG, Status};
use crate::hooks::{self, Tree};
use crate::store::Row;

/// Remembers its counts by folder and agent.
#[derive(Default)]
pub struct GateCounts(HashMap<(String, Option<String>), usize>);

impl GateCounts {
    pub fn fill(&mut self, env: &Env, row: &mut Row) {
        let count = self.0.entry((row.cwd.clone(), row.agent.clone())).or_insert_with(|| count(env, row));
        row.gates = Some(*count);
    }
}

fn count(env: &Env, row: &Row) -> usize {
    let Some(agent) = row.agent.as_deref().and_then(|name| agents::find(name).ok()).filter(|_| !env.is_off())
    else {
        return 0;
    };
    let events = CATALOG
        .iter()
        .map(|event| event.name)
        .filter(|name| agent.abilities.support(name) != Support::Absent);
    let (events, cwd): (Vec<&str>, _) = (events.collect(), Path::new(&row.cwd));
    Tree::find(env, cwd, cwd).iter().map(|tree| hooks::count_gates(tree, agent.name, &events)).sum()
}

/// Its hooks arrive, but nothing that it does would be stopped.
pub fn has_no_gate(row: &Row) -> bool {
    row.guarded && row.gates == Some(0) && row.status != Status::Done
}
