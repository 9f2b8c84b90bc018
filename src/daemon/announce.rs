//! Fires the events that a record has waiting: derived ones, `status_change` and `agent_idle`.

use std::sync::LazyLock;
use std::time::Duration;

use crate::config::Env;
use crate::dispatch::{Dispatcher, Seen};
use crate::event::Time;
use crate::store::Store;

/// What happened while no daemon ran is no longer news.
const STALE: Duration = Duration::from_mins(5);

pub static STARTED: LazyLock<Time> = LazyLock::new(Time::now);

/// One at a time and in order. Each is taken from the record first, so none fires twice.
pub fn announce(env: &Env, store: &Store, id: &str) {
    while let Ok(Some(Some(((events, at), record)))) =
        store.update(id, |record| Some((record.session.take_news()?, record.clone())))
    {
        if Time::now().since(at) < STALE {
            let seen = Seen { at, since: *STARTED };
            Dispatcher::fire_derived(env, store, record, &events, Some(seen));
        }
    }
}
