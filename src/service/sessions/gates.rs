//! A row's count of gates. The folders may change at any time, so it is worked out when it is
//! shown, unless the daemon knows that they have not.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::thread;

use itertools::Itertools;

use super::feed;
use crate::agents;
use crate::config::Env;
use crate::hooks::tree::Gates;
use crate::hooks::tree::trust::Trust;
use crate::problem::Problem;
use crate::store::Row;

/// For more than these, a second thread saves more time than its start takes.
const FEW_FOLDERS: usize = 4;

/// Reads each tree once.
pub struct Counter<'a> {
    env: &'a Env,
    own: Gates,
    /// `None` if no project's gates can run.
    by_folder: Option<HashMap<String, Gates>>,
    /// By agent: its events, and how many of the user's gates it has.
    agents: HashMap<&'static str, (Vec<&'static str>, usize)>,
}

impl<'a> Counter<'a> {
    pub fn new(env: &'a Env) -> Self {
        let is_on = !env.is_off();
        let own = if is_on { Gates::own(env) } else { Gates::default() };
        let by_folder = (is_on && !Trust::is_unused(env)).then(HashMap::new);
        Self { env, own, by_folder, agents: HashMap::new() }
    }

    pub fn count(&mut self, row: &mut Row) {
        let agent = row.agent.as_deref().and_then(|name| agents::find(name).ok());
        let Some(agent) = agent.filter(|_| row.gates.is_none()) else {
            return row.gates = row.gates.or(Some(0));
        };
        let (events, own) = self.agents.entry(agent.name).or_insert_with(|| {
            let events = agent.events();
            let own = self.own.count(agent, &events);
            (events, own)
        });
        let here = self.by_folder.as_mut().map_or(0, |known| {
            let read = || Gates::of_projects(self.env, row.cwd.as_ref());
            known.entry(row.cwd.clone()).or_insert_with(read).count(agent, events)
        });
        row.gates = Some(*own + here);
    }
}

/// This machine's sessions, with their counts.
pub fn rows(env: &Env) -> Result<Vec<Row>, Problem> {
    let mut rows = feed::rows_with(env, env.config_dir().ok().filter(|_| !env.is_off()))?;
    let uncounted = rows.iter().filter(|row| row.gates.is_none());
    let mut folders = uncounted.map(|row| row.cwd.clone()).unique().collect_vec();
    if folders.is_empty() {
        return Ok(rows);
    }
    let mut counter = Counter::new(env);
    if let Some(known) = counter.by_folder.as_mut().filter(|_| folders.len() > FEW_FOLDERS) {
        let read = |folders: Vec<String>| {
            let gates = |it: String| (it.clone(), Gates::of_projects(env, it.as_ref()));
            folders.into_iter().map(gates).collect_vec()
        };
        let second_half = folders.split_off(folders.len() / 2);
        thread::scope(|scope| {
            let other = scope.spawn(move || read(second_half));
            known.extend(read(folders));
            known.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        });
    }
    for row in &mut rows {
        counter.count(row);
    }
    Ok(rows)
}
