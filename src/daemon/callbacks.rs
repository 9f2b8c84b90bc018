//! Fires the callbacks that are due, one at a time for each session.

use std::collections::HashMap;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Duration;

use crate::config::Env;
use crate::monitor::RuleBook;
use crate::os::host::Host;
use crate::store::{Cache, Record, Store, journal};
use crate::terminal::{Prompt, Typist};

/// How long to leave a terminal alone that was not ready, such as for a half-written prompt.
const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Callbacks<'s> {
    /// By record. Typing takes a while, and must not delay the watch.
    firing: HashMap<String, ScopedJoinHandle<'s, ()>>,
}

impl<'s> Callbacks<'s> {
    pub fn tick<'e>(&mut self, env: &'e Env, scope: &'s Scope<'s, 'e>, cache: &mut Cache) {
        self.firing.retain(|_, thread| !thread.is_finished());
        let timed =
            cache.records().filter(|it| !it.callbacks.is_empty() && it.is_local(&Host::own()));
        for mut record in timed.cloned().collect::<Vec<_>>() {
            if update(&mut record) {
                cache.update(&record.id, |stored| _ = update(stored));
            }
            if record.due_callback().is_some() && !self.firing.contains_key(&record.id) {
                let store = cache.store.clone();
                self.firing
                    .insert(record.id.clone(), scope.spawn(move || fire(env, &store, &record)));
            }
        }
    }
}

/// Drops the callbacks of an agent that is gone, and postpones those that a turn made late.
/// Returns whether that changed any.
fn update(record: &mut Record) -> bool {
    let (before, is_live) = (record.callbacks.clone(), record.is_live());
    record.callbacks.retain(|callback| is_live && callback.lead.is_alive());
    for callback in &mut record.callbacks {
        callback.due = callback.postponed(&record.session).unwrap_or(callback.due);
    }
    record.callbacks != before
}

fn fire(env: &Env, store: &Store, record: &Record) {
    let book = RuleBook::load(env);
    let typist = Typist::new(env, store, book.of_record(record), record).ok();
    let permit = typist.as_ref().and_then(|typist| typist.ask_permit().ok()?.ok());
    let Some((typist, permit)) = typist.zip(permit) else { return std::thread::sleep(RETRY) };
    // Counted before it is typed, so that a daemon that is killed meanwhile repeats nothing.
    let Ok(Some(Some(message))) = store.update(&record.id, Record::fire_callback) else { return };
    if let Err(problem) = Prompt::new(&message).and_then(|prompt| typist.submit(permit, &prompt)) {
        let fault = format!("a callback failed: {}", problem.sentence());
        journal::note_fault(store, &record.id, &fault);
    }
}
