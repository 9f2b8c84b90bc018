//! A prompt that waits in a session's record until its time has come.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Record;
use crate::event::Time;
use crate::os::process::ProcessId;
use crate::session::Session;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Callback {
    pub id: String,
    pub message: String,
    pub delay_ms: u64,
    /// How often it is to fire in all. `None` is for ever.
    pub times: Option<u32>,
    pub fired: u32,
    /// When its delay runs out.
    pub due: Time,
    /// Since when its clock stands still.
    pub paused: Option<Time>,
    /// The agent that it was set for. It does not come back when the session is resumed in another.
    pub lead: ProcessId,
}

impl Callback {
    pub fn delay(&self) -> Duration {
        Duration::from_millis(self.delay_ms)
    }

    /// If it fell due during the turn that has now ended: a full delay after that turn.
    pub fn postponed(&self, session: &Session) -> Option<Time> {
        let missed =
            self.paused.is_none() && session.state().is_idle() && self.due < session.since();
        missed.then(|| session.since().plus(self.delay()))
    }

    pub fn is_due(&self, session: &Session, now: Time) -> bool {
        self.paused.is_none()
            && session.state().is_idle()
            && self.postponed(session).unwrap_or(self.due) <= now
    }

    /// Counts one firing. Returns whether there is another to come.
    pub fn fire(&mut self, now: Time) -> bool {
        self.fired = self.fired.saturating_add(1);
        self.due = now.plus(self.delay());
        self.times.is_none_or(|times| self.fired < times)
    }

    pub fn pause(&mut self, now: Time) {
        self.paused.get_or_insert(now);
    }

    /// Goes on with the time that was left. One that was overdue starts its delay anew.
    pub fn resume(&mut self, now: Time) {
        if let Some(paused) = self.paused.take() {
            self.due =
                now.plus(if self.due > paused { self.due.since(paused) } else { self.delay() });
        }
    }
}

impl Record {
    pub fn due_callback(&self) -> Option<&Callback> {
        let due = self.callbacks.iter().filter(|it| it.is_due(&self.session, Time::now()));
        due.min_by_key(|callback| callback.due)
    }

    /// Counts a firing of that one, and returns its message.
    pub fn fire_callback(&mut self) -> Option<String> {
        let Callback { id, message, .. } = self.due_callback()?.clone();
        self.callbacks.retain_mut(|callback| callback.id != id || callback.fire(Time::now()));
        Some(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::State;
    use strum::IntoEnumIterator;

    fn every_ten_seconds() -> Callback {
        Callback {
            id: "a".to_owned(),
            message: "check".to_owned(),
            delay_ms: 10_000,
            times: Some(2),
            fired: 0,
            due: Time(10_000),
            paused: None,
            lead: ProcessId { pid: 1, started: 1, boot: 1 },
        }
    }

    fn session(state: State, since: i64) -> Session {
        serde_json::from_value(serde_json::json!({"standing": {"state": state, "since": since}}))
            .unwrap()
    }

    #[test]
    fn it_is_due_only_while_the_agent_is_idle() {
        let callback = every_ten_seconds();
        assert!(!callback.is_due(&session(State::Finished, 5_000), Time(9_999)));
        for state in State::iter() {
            let is_due = callback.is_due(&session(state, 5_000), Time(10_000));
            assert_eq!(is_due, state.is_idle(), "{state:?}");
        }
    }

    #[test]
    fn one_that_fell_due_mid_turn_waits_a_full_delay_after_it() {
        let (callback, finished) = (every_ten_seconds(), session(State::Finished, 60_000));
        assert!(!callback.is_due(&finished, Time(69_999)));
        assert!(callback.is_due(&finished, Time(70_000)));
    }

    #[test]
    fn a_pause_keeps_the_time_that_was_left() {
        let mut callback = every_ten_seconds();
        callback.pause(Time(4_000));
        callback.pause(Time(9_000));
        assert!(!callback.is_due(&session(State::Ready, 0), Time(50_000)));
        callback.resume(Time(100_000));
        assert_eq!(callback.due, Time(106_000));
    }

    #[test]
    fn it_fires_as_often_as_asked() {
        let mut callback = every_ten_seconds();
        assert!(callback.fire(Time(11_000)));
        assert_eq!(callback.due, Time(21_000));
        assert!(!callback.fire(Time(21_000)));
        callback.times = None;
        assert!(callback.fire(Time(31_000)));
    }
}
