//! `tenter hook AGENT --wake`, which carries callbacks to a session that has no pane. The agent
//! starts it beside each prompt, and takes what it prints as its next.

use std::time::{Duration, Instant};

use super::identity::Place;
use crate::adapter::Agent;
use crate::agents;
use crate::config::Env;
use crate::json::Object;
use crate::os::{process, tty};
use crate::store::{Record, Store};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// The hook of the prompt runs at the same time, and may not have begun the turn yet.
const BEGINS_WITHIN: Duration = Duration::from_secs(10);

/// Waits through the turn, and then for as long as the session has callbacks. Returns the message
/// of the first that falls due.
pub fn await_callback(env: &Env, agent: &Agent, message: &str) -> Option<String> {
    let json = Object::salvage(message).0;
    // Others run this agent's entries too, and would wait for the process.
    if agents::sender(agent, &json, env).name != agent.name || !(agent.takes_wake_ups)(env) {
        return None;
    }
    let id = Record::id_of(agent.name, &agent.protocol.origin(&json)?.session?);
    let (store, own, start) = (Store::open(env).ok()?, std::process::id(), Instant::now());
    let parent = process::parent_id();
    let is_needed = |record: &Record| record.is_live() && record.lead().is_none();
    let has_ui = |record: &Record| Place::of(record).has_ui(agent, &json);
    store.get(&id).filter(|record| is_needed(record) && has_ui(record))?;
    store.update(&id, |record| record.waker = Some(own)).ok()?;
    loop {
        let record = store.get(&id).filter(|it| it.waker == Some(own) && is_needed(it))?;
        if record.is_agent_gone() || process::parent_id() != parent || tty::reader_has_left() {
            return None;
        }
        let may_get_one = !record.state().is_idle() || start.elapsed() < BEGINS_WITHIN;
        if record.due_callback().is_some() || (record.callbacks.is_empty() && !may_get_one) {
            // Under the lock, so that nobody sets a callback for a process that is about to end.
            let leave = |record: &mut Record| {
                let message = record.fire_callback();
                record.waker.take_if(|_| message.is_some() || record.callbacks.is_empty())?;
                Some(message)
            };
            if let Some(message) = store.update(&id, leave).ok()?? {
                return message;
            }
        }
        std::thread::sleep(LOOK_EVERY);
    }
}
