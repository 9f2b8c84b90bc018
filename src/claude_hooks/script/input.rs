//! What Claude Code would have written to a hook's stdin.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::tools::{self, ClaudeCall};
use super::{ClaudeEvent, Matcher};
use crate::claude_hooks::response;
use crate::event::{Event, Tool};

/// Where an event happened.
pub struct EventSource<'a> {
    pub session: &'a str,
    pub cwd: &'a Path,
    pub subagent: Option<&'a str>,
    /// The agent's own message.
    pub native: Value,
    pub agent: Option<&'a str>,
}

/// The stdin of one run.
#[derive(Debug)]
pub struct Input {
    pub event: ClaudeEvent,
    pub message: Value,
    pub is_under_claude: bool,
}

impl Input {
    /// What a matcher is held against.
    pub fn subject(&self) -> Option<&str> {
        let field = match self.event {
            ClaudeEvent::SessionStart => "source",
            ClaudeEvent::SessionEnd => "reason",
            ClaudeEvent::PostCompact => "trigger",
            ClaudeEvent::StopFailure => "error",
            ClaudeEvent::SubagentStop => "agent_type",
            _ => "tool_name",
        };
        self.message[field].as_str()
    }

    pub fn fits(&self, matchers: &[Matcher]) -> bool {
        let Some(subject) = self.subject().filter(|_| !matchers.is_empty()) else { return true };
        // Older settings know a tool by its former names.
        let names = match subject {
            "Agent" => &["Agent", "Task"][..],
            "TaskStop" => &["TaskStop", "KillShell", "KillBash"],
            _ => &[subject],
        };
        matchers.iter().any(|matcher| names.iter().any(|name| matcher.matches(name)))
    }

    pub fn path(&self) -> Option<&str> {
        self.message["tool_input"]["file_path"].as_str()
    }
}

impl EventSource<'_> {
    pub fn is_under_claude(&self) -> bool {
        self.agent == Some("claude")
    }

    /// One input for each time that Claude Code would have run a hook of `wanted`.
    pub fn inputs(&self, event: &Event, wanted: ClaudeEvent) -> Vec<Input> {
        let input = |fields: Value| Input {
            event: wanted,
            message: self.message(wanted, fields),
            is_under_claude: self.is_under_claude(),
        };
        let Some(tool) = event.tool() else {
            return Self::fields(event, wanted).map(input).into_iter().collect();
        };
        let result = match event {
            Event::ToolResult { ok, .. } if *ok != (wanted == ClaudeEvent::PostToolUse) => return Vec::new(),
            Event::ToolResult { ok, output, .. } => Some((*ok, output.as_str())),
            _ => None,
        };
        let calls = if self.is_under_claude() {
            vec![tools::as_given(tool)]
        } else {
            tools::translate(tool, self.cwd)
        };
        calls.into_iter().map(|call| input(tool_fields(tool, call, result))).collect()
    }

    fn fields(event: &Event, wanted: ClaudeEvent) -> Option<Value> {
        Some(match event {
            Event::SessionStart { source } => json!({"source": source}),
            Event::Compact { .. } if wanted == ClaudeEvent::SessionStart => json!({"source": "compact"}),
            Event::Compact { trigger } => json!({"trigger": trigger}),
            Event::SessionEnd { reason } => {
                let known = matches!(reason.as_str(), "clear" | "resume" | "logout" | "prompt_input_exit");
                json!({"reason": if known { reason } else { "other" }})
            }
            Event::UserMessage { prompt } => json!({"prompt": prompt}),
            Event::AgentComplete { message, attempt, .. } => {
                json!({"stop_hook_active": *attempt > 1, "last_assistant_message": message})
            }
            Event::SubagentComplete { message, attempt } => json!({
                "stop_hook_active": *attempt > 1,
                "agent_type": "general-purpose",
                "last_assistant_message": message,
            }),
            Event::ApiError { error } => json!({"error": "unknown", "last_assistant_message": error}),
            Event::AgentCancelled {} => json!({"source": "user", "reason": "stop"}),
            _ => return None,
        })
    }

    fn message(&self, event: ClaudeEvent, fields: Value) -> Value {
        let mut message = json!({
            "session_id": self.session,
            // Another agent's transcript would not be in Claude's format, so it reads as empty.
            "transcript_path": "/dev/null",
            "cwd": self.cwd.to_string_lossy(),
            "permission_mode": "default",
        });
        if let Some(id) = self.subagent {
            message["agent_id"] = id.into();
        }
        let tool_input = fields.get("tool_input").cloned();
        merge(&mut message, fields);
        if self.is_under_claude() {
            merge(&mut message, self.native.clone());
        }
        // Claude's own message does not show a rewrite.
        if let Some(tool_input) = tool_input {
            message["tool_input"] = tool_input;
        }
        message["hook_event_name"] = event.name().into();
        message
    }
}

fn merge(into: &mut Value, from: Value) {
    if let (Value::Object(into), Value::Object(from)) = (into, from) {
        into.extend(from);
    }
}

fn tool_fields(tool: &Tool, call: ClaudeCall, result: Option<(bool, &str)>) -> Value {
    let mut fields = match (result, call.name.as_str()) {
        (None, _) => Map::new().into(),
        (Some((false, output)), _) => json!({"error": output, "is_interrupt": false}),
        (Some(_), "Write" | "Edit") => {
            json!({"tool_response": {"filePath": call.input["file_path"], "success": true}})
        }
        (Some((_, output)), name) => {
            json!({"tool_response": response::with_text(name, &call.input, None, output)})
        }
    };
    fields["tool_name"] = call.name.into();
    fields["tool_input"] = call.input;
    if let Some(id) = &tool.id {
        fields["tool_use_id"] = id.as_str().into();
    }
    fields
}
