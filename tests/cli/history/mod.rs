//! What the history keeps, how it is listed, and how its calls are replayed.

mod keeping;
mod listing;
mod replay;
mod summary;

use serde_json::{Value, json};

use crate::support::{Output, Sandbox};

impl Output {
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let read =
            |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}:\n{self}"));
        self.stdout.lines().map(read).collect()
    }
}

impl Sandbox {
    /// The lines of `tenter history --json`, which must have nothing to complain of.
    #[track_caller]
    pub fn kept(&self, filters: &[&str]) -> Vec<Value> {
        let output = self.tenter_with(&["history", "--json"]).args(filters).run().ok();
        assert_eq!(output.stderr, "");
        output.json_lines()
    }

    #[track_caller]
    fn kept_commands(&self, filters: &[&str]) -> String {
        let calls = self.kept(filters).into_iter().filter(|line| line["event"] == "tool_use");
        calls
            .map(|line| line["tool"]["command"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Holds the clock of every later command at this time, such as `2026-02-10 14:00:00`. That
    /// takes a preloaded library, which macOS keeps out of its own programs.
    #[cfg(target_os = "linux")]
    pub fn set_clock(&mut self, time: &str) {
        self.start_commands_through(
            ["faketime", "--exclude-monotonic", "-f", time].map(str::to_owned).into(),
        );
    }

    /// A command's events after its `PreToolUse`, if the agent opens its dialog and the user says
    /// yes.
    fn approve_in_the_dialog(&self, command: &str) {
        for event in ["PermissionRequest", "PostToolUse"] {
            self.claude_sends(
                event,
                json!({"tool_name": "Bash", "tool_input": {"command": command}}),
            );
        }
    }
}
