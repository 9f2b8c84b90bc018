use serde::Serialize;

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

/// What Tenter can do under one agent. An event in none of the lists is observed.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    pub blocks: &'static [&'static str],
    pub derived: &'static [&'static str],
    /// Each with the reason.
    pub absent: &'static [(&'static str, &'static str)],
    /// Which of [`Self::ANSWERS`] it takes.
    pub answers: &'static [&'static str],
    /// Events at which it waits less than the usual hour, with the seconds that it does wait.
    pub hurried: &'static [(&'static str, u64)],
}

impl Abilities {
    pub const ANSWERS: [&str; 6] = ["block", "context", "ask", "allow", "rewrite", "output"];
    /// Every event at which a gate can steer an agent.
    pub const STEERING: [&str; 9] = [
        "session_start",
        "user_message",
        "agent_run_start",
        "tool_use",
        "mcp_call",
        "permission_request",
        "tool_result",
        "subagent_complete",
        "agent_complete",
    ];
    /// The daemon fires these under every agent.
    const ALWAYS_DERIVED: [&str; 3] = ["agent_idle", "status_change", "alert"];

    pub fn support(&self, event: &str) -> Support {
        if self.blocks.contains(&event) {
            Support::Blocks
        } else if self.derived.contains(&event) || Self::ALWAYS_DERIVED.contains(&event) {
            Support::Derived
        } else if self.why_absent(event).is_some() {
            Support::Absent
        } else {
            Support::Observes
        }
    }

    pub fn why_absent(&self, event: &str) -> Option<&'static str> {
        self.absent.iter().find(|(name, _)| *name == event).map(|(_, why)| *why)
    }

    pub fn patience(&self, event: &str) -> std::time::Duration {
        let seconds = self.hurried.iter().find(|(name, _)| *name == event).map(|(_, seconds)| *seconds);
        seconds.map_or(crate::event::Takes::PATIENCE, std::time::Duration::from_secs)
    }
}
