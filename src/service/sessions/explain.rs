//! What `why` tells of a session.

use std::path::Path;

use itertools::{Itertools, chain};

use super::{Describer, damage};
use crate::adapter::Agent;
use crate::agents;
use crate::config::{Env, Repository};
use crate::problem::Problem;
use crate::store::journal::{self, Line, NO_SESSION};
use crate::store::{Record, Row, Store};

pub struct Explanation {
    /// Absent for the events outside a session.
    pub session: Option<(Record, Row)>,
    pub lines: Vec<Line>,
    pub damage: Option<Problem>,
    notes: Vec<Problem>,
    agent: Option<&'static Agent>,
}

impl Explanation {
    /// It starts the agent to learn its version, which can take seconds.
    pub fn notes(&self, env: &Env) -> Vec<Problem> {
        let newer = self.agent.and_then(|agent| {
            agent.newer_than_tested(agent.site(env, &env.binary().ok()?, None).version()?)
        });
        self.notes.iter().cloned().chain(newer).collect()
    }
}

/// The last `events` of the session with this name, else of the latest one.
pub fn explain(env: &Env, name: Option<&str>, events: usize) -> Result<Explanation, Problem> {
    let store = Store::open(env)?;
    let (mut lines, newer) = journal::read_and_count_newer(&store);
    let record = match name {
        Some(NO_SESSION) => None,
        Some(name) => Some(store.find(name)?),
        None => latest(env, &store, &lines),
    };
    let id = record.as_ref().map_or(NO_SESSION, |record| &record.id);
    // A message that was passed over belongs to no session, and may be just what the user is
    // looking for.
    let stray =
        lines.iter().rfind(|line| line.id == NO_SESSION && line.id != id && line.fault.is_some());
    let stray = stray.filter(|_| name.is_none()).and_then(|line| {
        let cause = format!("at {}: {}", line.time, line.fault.as_ref()?);
        Some(Problem::new(cause, "`tenter why none` lists all events that belong to no session"))
    });
    lines.retain(|line| {
        line.id == id && (line.event.is_some() || line.told.is_some() || line.fault.is_some())
    });
    let agent = record.as_ref().and_then(|record| agents::find(record.agent.as_deref()?).ok());
    let unknown =
        agent.and_then(|agent| agent.unknown_tools(&journal::unknown_tools(&lines, agent.name)));
    let notes =
        chain!(stray, unknown, store.newer_besides(&[]), journal::newer_lines(newer)).collect();
    let is_a_start =
        |line: &Line| line.event.is_some() || (id == NO_SESSION && line.fault.is_some());
    let first = lines.iter().positions(is_a_start).rev().take(events).last().unwrap_or(0);
    lines.drain(..first);
    let session = record.map(|record| {
        let mut row = record.row();
        Describer::new(env).complete(&mut row);
        (record, row)
    });
    Ok(Explanation { session, lines, damage: damage(env, &store), notes, agent })
}

/// The session heard from last, in this project if there is one.
fn latest(env: &Env, store: &Store, lines: &[Line]) -> Option<Record> {
    let mut records = store.current();
    records.extend(store.past());
    let project = env.cwd().map(|cwd| Repository::project_of(env, &cwd)).unwrap_or_default();
    let is_here = |record: &Record| Path::new(&record.cwd).starts_with(&project);
    if records.iter().any(is_here) {
        records.retain(is_here);
    }
    let last =
        lines.iter().rev().filter(|line| line.event.is_some()).find(|line| {
            line.id == NO_SESSION || records.iter().any(|record| record.id == line.id)
        });
    match last {
        Some(line) => records.into_iter().find(|record| record.id == line.id),
        None => records.into_iter().max_by_key(|record| record.session.since()),
    }
}
