//! Requests and blocked calls, with recorded messages in place of agents.

mod allow;
mod board;
mod callers;
mod desktop;
mod editors;
mod keys;
mod phone;
mod waiting;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::sandbox::Running;

/// Markup, terminal codes, and what a shell, tmux, curl or a template would expand.
const HOSTILE: &str = "echo \"<b>x</b> & \x1b[2J\x1b]0;t\x07 $(touch ran) #(touch ran) {{.x}} \\n \
    %s\" @/etc/hostname";
const HOSTILE_SHOWN: &str =
    "echo \"<b>x</b> & ␛[2J␛]0;t␇ $(touch ran) #(touch ran) {{.x}} \\n %s\" @/etc/hostname";

impl Sandbox {
    /// A gate asks about every call, and a call waits although no agent's UI is there.
    pub fn ask_about_every_call(&self, more_settings: &str) {
        self.user_hook("tool_use/sync-careful.sh", "tenter reply --ask think-twice");
        crate::status::configure(self, &format!("[requests]\nheadless = true\n{more_settings}"));
    }

    fn with_asks(self, more_settings: &str) -> Self {
        self.ask_about_every_call(more_settings);
        self
    }

    fn start_hook(&self, session: &str, tool: &str, input: &Value) -> Running {
        let message = json!({
            "hook_event_name": "PreToolUse", "session_id": session, "cwd": self.project,
            "tool_name": tool, "tool_input": input,
        });
        self.tenter_with(&["hook", "claude"]).stdin(message.to_string()).spawn()
    }

    /// The hook of a shell call that waits, and its request.
    pub fn hold(&self, session: &str, command: &str) -> (Running, Value) {
        let hook = self.start_hook(session, "Bash", &json!({"command": command}));
        let is_it =
            |row: &Value| row["session"] == session && row["request"]["tool"]["command"] == command;
        let rows = self.statuses().try_wait(|rows| rows.iter().any(is_it)).unwrap();
        (hook, rows.into_iter().find(is_it).unwrap()["request"].clone())
    }
}

/// Why the hook's call is refused, or nothing if it may run.
#[track_caller]
pub fn refusal(hook: Running) -> Option<String> {
    let output = hook.wait().ok();
    (!output.stdout.is_empty()).then(|| {
        let specific = &output.json()["hookSpecificOutput"];
        assert_eq!(specific["permissionDecision"], "deny", "{output}");
        specific["permissionDecisionReason"].as_str().unwrap().to_owned()
    })
}
