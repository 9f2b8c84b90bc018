//! Fires the events that a record has waiting: derived ones, `status_change` and `agent_idle`.

use std::time::Duration;

use crate::config::Env;
use crate::dispatch::Passage;
use crate::event::{Event, State, Time};
use crate::session::Session;
use crate::store::Shelf;

/// What happened while no daemon ran is no longer news.
const STALE: Duration = Duration::from_mins(5);

/// One at a time and in order. Each is taken from the record first, so none fires twice.
pub fn announce(env: &Env, shelf: &Shelf, id: &str) {
    while let Ok(Some(Some(((events, at), record)))) =
        shelf.update(id, |record| Some((take_next(&mut record.state)?, record.clone())))
    {
        if Time::now().since(at) < STALE {
            let mut passage = Passage::derived(env, shelf, record);
            for event in &events {
                passage.fire(event);
            }
            passage.finish();
        }
    }
}

fn take_next(session: &mut Session) -> Option<(Vec<Event>, Time)> {
    let next_change = session.standing.changes.first().map(|change| change.at);
    if session.owed.first().is_some_and(|(_, at)| next_change.is_none_or(|change| *at <= change)) {
        let (owed, at) = session.owed.remove(0);
        return Some((vec![owed.event()], at));
    }
    let change = next_change.map(|_| session.standing.changes.remove(0))?;
    let (status, reason) = (change.state.status(), change.state.reason());
    // Being ready for a first prompt is no stop.
    let has_stopped = change.state.is_idle() && change.state != State::Ready && change.from.is_some();
    let changed = Event::StatusChange { from: change.from, status, reason, detail: change.detail };
    Some((
        std::iter::once(changed).chain(has_stopped.then_some(Event::AgentIdle { reason })).collect(),
        change.at,
    ))
}
