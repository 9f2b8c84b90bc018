//! Claude Code's messages to `tenter hook`, and what its answers mean.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::sandbox::Run;

/// The JSON that `tenter hook` printed, and the journal's traces of the events that it fired.
pub struct Answer(pub Value, pub Vec<Value>);

impl Answer {
    /// `block`, `ask`, `allow` or `pass`. A hook that gave up prints nothing either, so without an
    /// event in the journal it is `unjudged`.
    #[track_caller]
    pub fn decision(&self) -> &str {
        let specific = &self.0["hookSpecificOutput"];
        let words = [
            &specific["permissionDecision"],
            &specific["decision"]["behavior"],
            &self.0["decision"],
        ];
        let known = ["systemMessage", "hookSpecificOutput", "suppressOutput"];
        match words.into_iter().find(|word| !word.is_null()).map(Value::as_str) {
            Some(Some("deny" | "block")) => "block",
            Some(Some(word @ ("ask" | "allow"))) => word,
            None if self.0.as_object().unwrap().keys().all(|key| known.contains(&key.as_str())) => {
                if self.1.is_empty() {
                    "unjudged"
                } else {
                    "pass"
                }
            }
            _ => panic!("this is no answer that the tests know: {}", self.0),
        }
    }

    /// Whether the script at this path in its tree ran and exited with 0.
    pub fn was_passed_by(&self, script: &str) -> bool {
        let mut runs = self.1.iter().flat_map(|event| event["scripts"].as_array().unwrap());
        runs.any(|run| run["script"].as_str().unwrap().ends_with(script) && run["exit_code"] == 0)
    }

    pub fn reason(&self) -> &str {
        let specific = self.0["hookSpecificOutput"]["permissionDecisionReason"].as_str();
        specific.or(self.0["reason"].as_str()).unwrap_or_default()
    }

    pub fn context(&self) -> &str {
        self.0["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
    }

    /// Without the line that comes with every block.
    pub fn notice(&self) -> &str {
        let whole = self.0["systemMessage"].as_str().unwrap_or_default();
        whole.strip_suffix(self.way_through()).unwrap_or(whole).trim_end()
    }

    pub fn way_through(&self) -> &str {
        let last = self.0["systemMessage"].as_str().and_then(|whole| whole.lines().last());
        last.filter(|line| line.ends_with("through once.") || line.contains("lifts all gates"))
            .unwrap_or_default()
    }

    #[track_caller]
    pub fn assert_blocks(&self, reason: &str) {
        assert!(self.decision() == "block" && self.reason().contains(reason), "{}", self.0);
    }

    /// It was judged, and there was nothing to say.
    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!((&self.0, self.decision()), (&json!({}), "pass"));
    }

    /// It fired no event.
    #[track_caller]
    pub fn assert_passed_over(&self) {
        assert_eq!((&self.0, self.decision()), (&json!({}), "unjudged"));
    }

    #[track_caller]
    pub fn assert_passed_by(&self, script: &str) {
        assert!(
            self.decision() == "pass" && self.was_passed_by(script),
            "{} after {:?}",
            self.0,
            self.1
        );
    }
}

impl Sandbox {
    #[track_caller]
    pub fn answer_to(&self, agent: &str, message: &Value) -> Answer {
        self.answer_of(self.tenter_with(&["hook", agent]).stdin(message.to_string()))
    }

    /// Runs a command that ends in `tenter hook`.
    #[track_caller]
    pub fn answer_of(&self, hook: Run) -> Answer {
        let start = self.journal().metadata().map_or(0, |file| file.len());
        let output = hook.run().ok();
        Answer(
            if output.stdout.trim().is_empty() { json!({}) } else { output.json() },
            self.events_since(start),
        )
    }

    fn journal(&self) -> PathBuf {
        let moved =
            self.variables().get("XDG_STATE_HOME").map(|state| Path::new(state).join("tenter"));
        moved.unwrap_or_else(|| self.state("")).join("journal/now.jsonl")
    }

    /// Those that were noted after `start` bytes of the journal.
    pub fn events_since(&self, start: u64) -> Vec<Value> {
        let (mut bytes, now) = (Vec::new(), self.journal());
        let has_rotated = now.metadata().map_or(0, |file| file.len()) < start;
        let files =
            has_rotated.then(|| now.with_file_name("before.jsonl")).into_iter().chain([now]);
        for (mut file, from) in files.filter_map(|path| File::open(path).ok()).zip([start, 0]) {
            file.seek(SeekFrom::Start(from)).and_then(|_| file.read_to_end(&mut bytes)).unwrap();
        }
        let lines = bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        lines.map(|mut line| line["event"].take()).filter(Value::is_object).collect()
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
        self.claude_sends(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        )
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
