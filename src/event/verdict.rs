use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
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
    /// Absent if no gate could be asked.
    pub gate: Option<GateId>,
}

/// One gate among all trees.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateId {
    pub identity: String,
    /// `mode=final`.
    pub is_final: bool,
}

/// What an event's gates said, together.
#[derive(Debug, Default, Clone)]
pub struct Verdict {
    /// A gate asked where nobody can answer, which blocks.
    pub could_not_ask: bool,
    pub failure: Option<Failure>,
    /// The first gate that asked, as the block that it becomes without a yes.
    pub ask: Option<Failure>,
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
        self.failure.as_ref().or(self.ask.as_ref()).map(|failure| failure.reason.as_str())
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

/// What the agent is told. It contains only what the message [`Accepts`](super::Accepts).
#[derive(Debug, Default, Clone)]
pub struct Answer {
    pub decision: Decision,
    pub rewritten: Option<Arc<Tool>>,
    /// In place of the tool's output. It applies beside a block, too.
    pub output: Option<Arc<String>>,
    pub claude_fields: Map<String, Value>,
    pub context: Option<String>,
    pub notice: Option<String>,
    /// The id of a request that this message has opened, and that its hook or plugin is to wait on.
    pub request: Option<String>,
    /// The decision is the user's own.
    pub is_users: bool,
    /// What the user chose for each question of the call.
    pub answers: Option<Vec<Vec<String>>>,
}

impl Answer {
    pub fn is_empty(&self) -> bool {
        self.decision == Decision::Pass
            && self.rewritten.is_none()
            && self.output.is_none()
            && self.claude_fields.is_empty()
            && self.context.is_none()
            && self.notice.is_none()
            && self.request.is_none()
            && self.answers.is_none()
    }

    /// The arguments of the rewritten call.
    pub fn new_input(&self) -> Option<&RawValue> {
        self.rewritten.as_ref()?.raw_input()
    }

    pub fn block_reason(&self) -> Option<&str> {
        match &self.decision {
            Decision::Block(reason) => Some(reason),
            _ => None,
        }
    }

    /// The notice and a block's reason, for agents that would keep the reason from the user.
    pub fn notice_with_reason(&self) -> Option<String> {
        let lines: Vec<&str> =
            self.notice.as_deref().into_iter().chain(self.block_reason()).collect();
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
