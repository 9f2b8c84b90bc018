//! Claude Code's messages to `tenter hook`, and what its answers mean.

use serde_json::{Value, json};

use crate::support::Sandbox;

pub struct Answer(pub Value);

impl Answer {
    /// `block`, `ask`, `allow` or `pass`.
    pub fn decision(&self) -> &str {
        let specific = self.0["hookSpecificOutput"]["permissionDecision"].as_str();
        match specific.or(self.0["decision"].as_str()) {
            Some("deny") => "block",
            other => other.unwrap_or("pass"),
        }
    }

    pub fn reason(&self) -> &str {
        let specific = self.0["hookSpecificOutput"]["permissionDecisionReason"].as_str();
        specific.or(self.0["reason"].as_str()).unwrap_or_default()
    }

    pub fn context(&self) -> &str {
        self.0["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
    }

    pub fn notice(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn assert_blocks(&self, reason: &str) {
        assert!(self.decision() == "block" && self.reason().contains(reason), "{}", self.0);
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(self.0, json!({}));
    }
}

impl Sandbox {
    pub fn answer_to(&self, agent: &str, message: &Value) -> Answer {
        let output = self.hook(agent, message).ok();
        Answer(if output.stdout.trim().is_empty() { json!({}) } else { output.json() })
    }

    /// Sends `event` with these fields, in the session `s1` unless they name another.
    pub fn claude_sends(&self, event: &str, mut fields: Value) -> Answer {
        for (name, value) in [("session_id", json!("s1")), ("cwd", json!(self.project))] {
            fields.as_object_mut().unwrap().entry(name).or_insert(value);
        }
        fields["hook_event_name"] = event.into();
        self.answer_to("claude", &fields)
    }

    pub fn before_command(&self, command: &str) -> Answer {
        self.claude_sends("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    }

    pub fn before_file_tool(&self, tool: &str, path: &str) -> Answer {
        self.claude_sends(
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": {"file_path": self.path(path)}}),
        )
    }

    /// Writes a file and reports it, as the agent's tool would.
    pub fn after_writing(&self, path: &str, content: &str) -> Answer {
        let input = json!({"file_path": self.write(path, content), "content": content});
        self.claude_sends(
            "PostToolUse",
            json!({"tool_name": "Write", "tool_input": input, "tool_response": {}}),
        )
    }

    pub fn at_prompt(&self) -> Answer {
        self.claude_sends("UserPromptSubmit", json!({"prompt": "go on"}))
    }

    pub fn at_stop(&self) -> Answer {
        self.claude_sends("Stop", json!({"last_assistant_message": "done"}))
    }
}
