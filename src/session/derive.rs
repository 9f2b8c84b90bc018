//! Events that follow from what the sensors see. They are kept with the status that they belong
//! to, so each is fired once whichever process saw it.

use serde::{Deserialize, Serialize};

use super::Session;
use super::mailbox::push_bounded;
use crate::event::{Event, Evidence, Report, State, Time};

const MAX_OWED: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owed {
    ApiError(String),
    AgentCancelled,
    SessionEnd(String),
}

impl Owed {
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
        if let Some(missed) = self.standing.observe(evidence, now)
            && omitted.contains(&missed.clone().event().name())
        {
            self.owe(missed, now);
        }
    }

    /// The agent's process is gone.
    pub fn vanish(&mut self, now: Time) {
        // Only a dialog between turns, such as a trust question, can be left on purpose.
        let lost = self.standing.turn.state.is_running();
        if lost {
            self.standing.end(State::Lost, "The process died mid-turn", now);
        } else {
            self.standing.end(State::Ended, "", now);
        }
        self.owe(Owed::SessionEnd(if lost { "lost" } else { "exit" }.to_owned()), now);
    }

    /// Another session has taken this one's place in its terminal.
    pub fn supersede(&mut self, now: Time) {
        self.standing.end(State::Ended, "", now);
        self.owe(Owed::SessionEnd("clear".to_owned()), now);
    }

    fn owe(&mut self, owed: Owed, now: Time) {
        if self.flow.is_live() && !self.flow.events(&owed.report(), None).is_empty() {
            push_bounded(&mut self.owed, (owed, now), MAX_OWED);
        }
    }

    /// Whether the daemon has anything to announce.
    pub fn has_news(&self) -> bool {
        !self.owed.is_empty() || !self.standing.changes.is_empty()
    }
}
