//! What the command hooks of Claude Code, Codex and Gemini CLI have in common.

use serde_json::{Map, Value, json};

use super::Origin;
use super::message::Object;
use crate::event::{Answer, Decision, Report};

pub fn event_name(message: &Object) -> String {
    message.text("hook_event_name")
}

pub fn origin(message: &Object) -> Option<Origin> {
    message.has("hook_event_name").then(|| Origin {
        session: message.string("session_id"),
        subagent: message.string("agent_id"),
        cwd: message.string("cwd"),
        start: None,
        model: message.string("model"),
    })
}

/// A clear starts a new session, under a new id.
pub fn started(source: String) -> Vec<Report> {
    (source == "clear").then_some(Report::Cleared).into_iter().chain([Report::Started { source }]).collect()
}

/// The end of a turn, which is also the only model reply that these hooks report.
pub fn stopped(message: &Object) -> [Report; 2] {
    let text = message.text("last_assistant_message");
    [
        Report::Reply { message: text.clone() },
        Report::Stop { message: text, again: message.flag("stop_hook_active") },
    ]
}

/// An answer under construction. Codex discards one with any key that it does not know.
pub struct Output {
    event: String,
    top: Map<String, Value>,
    specific: Map<String, Value>,
}

impl Output {
    pub fn new(message: &Object, context: Option<&str>, notice: Option<&str>) -> Self {
        let entry = |key: &str, text: Option<&str>| {
            text.map(|text| (key.to_owned(), json!(text))).into_iter().collect()
        };
        Self {
            event: event_name(message),
            top: entry("systemMessage", notice),
            specific: entry("additionalContext", context),
        }
    }

    pub fn decide(&mut self, decision: &str, reason: &str) {
        self.top.extend([("decision".to_owned(), json!(decision)), ("reason".to_owned(), json!(reason))]);
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.specific.insert(key.to_owned(), value.into());
    }

    pub fn finish(mut self) -> Value {
        if !self.specific.is_empty() {
            self.specific.shift_insert(0, "hookEventName".to_owned(), self.event.into());
            self.top.insert("hookSpecificOutput".to_owned(), self.specific.into());
        }
        self.top.into()
    }
}

/// The answer in Claude Code's format, which Codex shares.
pub fn claude_style(message: &Object, answer: &Answer) -> Output {
    let mut output = Output::new(message, answer.context.as_deref(), answer.notice.as_deref());
    match (output.event.as_str(), &answer.decision) {
        ("PreToolUse", Decision::Allow) => output.set("permissionDecision", "allow"),
        ("PreToolUse", Decision::Ask(reason) | Decision::Block(reason)) => {
            output.set("permissionDecision", if answer.block_reason().is_some() { "deny" } else { "ask" });
            output.set("permissionDecisionReason", reason.as_str());
        }
        ("PermissionRequest", Decision::Allow) => output.set("decision", json!({"behavior": "allow"})),
        ("PermissionRequest", Decision::Block(reason)) => {
            output.set("decision", json!({"behavior": "deny", "message": reason}));
        }
        (_, Decision::Block(reason)) => output.decide("block", reason),
        (_, Decision::Pass | Decision::Allow | Decision::Ask(_)) => {}
    }
    if let Some(tool) = &answer.rewritten {
        output.set("updatedInput", json!(tool.input));
    }
    output
}

/// The answer to a tool's result, for agents whose only way to replace it is to block it. They
/// present the reason as the tool's error, so its first line keeps the model from trying again.
pub fn in_place_of_result(message: &Object, answer: &Answer) -> Output {
    let Some(replacement) = &answer.output else { return beside_result(message, answer) };
    let lead = "The tool has run. A hook replaced its output with this:";
    let beside = answer.block_reason().or(answer.context.as_deref());
    let lines: Vec<&str> = [lead, replacement].into_iter().chain(beside).collect();
    let mut output = Output::new(message, None, answer.notice_with_reason().as_deref());
    output.decide("block", &lines.join("\n"));
    output
}

/// A block of a tool's result, as context beside that result. A real block would replace it.
pub fn beside_result(message: &Object, answer: &Answer) -> Output {
    Output::new(
        message,
        answer.block_reason().or(answer.context.as_deref()),
        answer.notice_with_reason().as_deref(),
    )
}
