use std::sync::Arc;

use serde_json::{Map, Value};

use super::Tool;

/// A gate that said no.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// The script's file name.
    pub hook: String,
    /// Absent if it timed out, was killed or could not start.
    pub exit_code: Option<i32>,
    /// Names the script and says why.
    pub reason: String,
}

/// What an event's gates said, together.
#[derive(Debug, Default, Clone)]
pub struct Verdict {
    pub failure: Option<Failure>,
    pub ask: Option<String>,
    pub allow: bool,
    /// The call as a gate rewrote it, and as all gates then passed it.
    pub rewritten: Option<Arc<Tool>>,
    /// In place of the tool's output.
    pub output: Option<Arc<String>>,
    /// Fields of answers in Claude Code's format that only Claude Code itself can act on.
    pub claude_fields: Map<String, Value>,
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub notices: Vec<String>,
}

impl Verdict {
    /// Why it blocks or asks.
    pub fn reason(&self) -> Option<&str> {
        self.failure.as_ref().map(|failure| &failure.reason).or(self.ask.as_ref()).map(String::as_str)
    }

    /// The payload's `verdict`.
    pub fn word(&self) -> &'static str {
        match self {
            Self { failure: Some(_), .. } => "block",
            Self { ask: Some(_), .. } => "ask",
            Self { allow: true, .. } => "allow",
            _ => "pass",
        }
    }
}

/// Ordered by strength: block beats ask beats allow.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// No objection, and no approval either.
    #[default]
    Pass,
    Allow,
    Ask(String),
    Block(String),
}

/// What the agent is told. It holds only what the message [`Accepts`](super::Accepts).
#[derive(Debug, Default, Clone)]
pub struct Answer {
    pub decision: Decision,
    pub rewritten: Option<Arc<Tool>>,
    /// In place of the tool's output. It holds beside a block, too.
    pub output: Option<Arc<String>>,
    pub claude_fields: Map<String, Value>,
    pub context: Option<String>,
    pub notice: Option<String>,
}

impl Answer {
    pub fn is_empty(&self) -> bool {
        self.decision == Decision::Pass
            && self.rewritten.is_none()
            && self.output.is_none()
            && self.claude_fields.is_empty()
            && self.context.is_none()
            && self.notice.is_none()
    }

    pub fn block_reason(&self) -> Option<&str> {
        match &self.decision {
            Decision::Block(reason) => Some(reason),
            _ => None,
        }
    }

    /// The notice and a block's reason, for agents that would keep the reason from the user.
    pub fn notice_with_reason(&self) -> Option<String> {
        let lines: Vec<&str> = self.notice.as_deref().into_iter().chain(self.block_reason()).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

/// Adds `from` to `into`, object by object. Of two other values the later one stays.
pub fn merge_fields(into: &mut Map<String, Value>, from: Map<String, Value>) {
    for (name, value) in from {
        match (into.get_mut(&name), value) {
            (Some(Value::Object(old)), Value::Object(new)) => merge_fields(old, new),
            (_, value) => drop(into.insert(name, value)),
        }
    }
}
