use std::time::Duration;

use serde::Serialize;

use crate::event::{Accepts, info};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Support {
    /// A failed gate has its effect on the agent.
    Blocks,
    Observes,
    /// The daemon fires it.
    Derived,
    Absent,
}

impl Support {
    pub fn word(self) -> &'static str {
        ["blocks", "observes", "derived", "absent"][self as usize]
    }
}

/// What Tenter can do under one agent. A gate blocks at every event that can steer an agent,
/// unless one of these lists has it.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    pub observes: &'static [&'static str],
    pub derived: &'static [&'static str],
    /// Each with the reason.
    pub absent: &'static [(&'static str, &'static str)],
    /// Which of [`Self::ANSWERS`] it takes.
    pub answers: &'static [&'static str],
    /// How `tenter answer` reaches each of [`Self::REQUESTS`]: by `hook`, `plugin` or `keys`, or
    /// the call `waits` in Tenter. Empty for a dialog that it does not have.
    pub requests: [&'static str; 3],
    /// Events at which it waits less than the usual hour, with the seconds that it does wait. `*`
    /// is any.
    pub timeouts: &'static [(&'static str, u64)],
}

impl Abilities {
    pub const ALL: Self = Self {
        observes: &[],
        derived: &[],
        absent: &[],
        answers: &Self::ANSWERS,
        requests: ["hook"; 3],
        timeouts: &[],
    };

    pub const REQUESTS: [&str; 3] = ["permission", "question", "ask"];

    pub const ANSWERS: [&str; 6] = ["block", "context", "ask", "allow", "rewrite", "output"];
    /// The daemon fires these under every agent.
    const ALWAYS_DERIVED: [&str; 3] = ["agent_idle", "status_change", "alert"];

    pub fn support(&self, event: &str) -> Support {
        match event {
            _ if self.derived.contains(&event) || Self::ALWAYS_DERIVED.contains(&event) => {
                Support::Derived
            }
            _ if self.why_absent(event).is_some() => Support::Absent,
            _ if self.observes.contains(&event)
                || info(event).is_none_or(|info| info.gate.is_none()) =>
            {
                Support::Observes
            }
            _ => Support::Blocks,
        }
    }

    /// What a message about a tool call accepts, at best.
    pub fn accepts(&self) -> Accepts {
        let [ask, allow, rewrite, output] =
            ["ask", "allow", "rewrite", "output"].map(|answer| self.answers.contains(&answer));
        Accepts { ask, allow, rewrite, output, ..Accepts::EVERYTHING }
    }

    /// Each kind of request that it has, with the way to it.
    pub fn routes(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        Self::REQUESTS.into_iter().zip(self.requests).filter(|(_, route)| !route.is_empty())
    }

    pub fn why_absent(&self, event: &str) -> Option<&'static str> {
        self.absent.iter().find(|(name, _)| *name == event).map(|(_, why)| *why)
    }

    pub fn timeout(&self, event: &str) -> Duration {
        let listed = self.timeouts.iter().find(|(name, _)| [event, "*"].contains(name));
        listed.map_or(Accepts::TIMEOUT, |(_, seconds)| Duration::from_secs(*seconds))
    }
}
