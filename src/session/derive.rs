//! Events that follow from what the monitor sees. They are kept with the status that they belong
//! to, so each is fired once whichever process saw it.

use serde::{Deserialize, Serialize};

use super::Session;
use super::mailbox::push_bounded;
use crate::event::{Event, Evidence, Report, State, Time};

const MAX_DERIVED: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Derived {
    ApiError(String),
    AgentCancelled,
    SessionEnd(String),
}

impl Derived {
    pub fn event(self) -> Event {
        match self {
            Self::ApiError(error) => Event::ApiError { error },
            Self::AgentCancelled => Event::AgentCancelled {},
            Self::SessionEnd(reason) => Event::SessionEnd { reason },
        }
    }

    fn report(&self) -> Report {
        match self.clone() {
            Self::ApiError(error) => Report::ApiFailed { error, fatal: true },
            Self::AgentCancelled => Report::Interrupted,
            Self::SessionEnd(reason) => Report::Ended { reason },
        }
    }
}

impl Session {
    /// Takes evidence. `omitted` names the events that this agent never reports by itself.
    pub fn observe(&mut self, evidence: &Evidence, omitted: &[&str], now: Time) {
        if let Some(missed) = self.status.observe(evidence, now)
            && omitted.contains(&missed.clone().event().name())
        {
            self.derive(missed, now);
        }
    }

    /// The agent's process is gone.
    pub fn vanish(&mut self, now: Time) {
        // Only a dialog between turns, such as a trust question, can be left on purpose.
        let lost = self.status.turn.state.is_running();
        if lost {
            self.status.end(State::Lost, "The process died mid-turn", now);
        } else {
            self.status.end(State::Ended, "", now);
        }
        self.derive(Derived::SessionEnd(if lost { "lost" } else { "exit" }.to_owned()), now);
    }

    /// Another session has taken this one's place in its terminal.
    pub fn supersede(&mut self, now: Time) {
        self.status.end(State::Ended, "", now);
        self.derive(Derived::SessionEnd("clear".to_owned()), now);
    }

    fn derive(&mut self, derived: Derived, now: Time) {
        if self.turns.is_live() && !self.turns.events(&derived.report(), None).is_empty() {
            push_bounded(&mut self.derived, (derived, now), MAX_DERIVED);
        }
    }

    pub fn has_derived_events(&self) -> bool {
        !self.derived.is_empty()
    }

    pub fn has_status_changes(&self) -> bool {
        !self.status.changes.is_empty()
    }

    /// Whether the daemon has anything to announce.
    pub fn has_news(&self) -> bool {
        self.has_derived_events() || self.has_status_changes()
    }

    /// Takes the oldest of that, as the events to fire and their time.
    pub fn take_news(&mut self) -> Option<(Vec<Event>, Time)> {
        let next_change = self.status.changes.first().map(|change| change.at);
        if let Some((_, at)) = self.derived.first()
            && next_change.is_none_or(|change| *at <= change)
        {
            let (derived, at) = self.derived.remove(0);
            return Some((vec![derived.event()], at));
        }
        let change = next_change.map(|_| self.status.changes.remove(0))?;
        let (status, reason) = (change.state.status(), change.state.reason());
        // Being ready for a first prompt is no stop.
        let has_stopped =
            change.state.is_idle() && change.state != State::Ready && change.from.is_some();
        let changed =
            Event::StatusChange { from: change.from, status, reason, detail: change.detail };
        let idle = has_stopped.then_some(Event::AgentIdle { reason });
        Some(([changed].into_iter().chain(idle).collect(), change.at))
    }
}
