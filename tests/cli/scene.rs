//! Short forms for setting a scene and seeing what happened in it.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::calls::Answer;
use crate::support::{Output, Sandbox, wait_for};

/// A script that leaves `word` in [`Sandbox::notes`].
pub fn note(word: &str) -> String {
    format!("echo \"{word}\" >>\"$HOME/notes\"")
}

/// A gate that blocks with this reason.
pub fn refuse(reason: &str) -> String {
    format!("echo '{reason}' >&2; exit 1")
}

/// Shell code that waits until a file appears in the home folder.
pub fn until(file: &str) -> String {
    format!("until [ -e \"$HOME/{file}\" ]; do sleep 0.02; done")
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

impl Output {
    /// For output that is too long or too changeable for [`Self::matches_snapshot`].
    #[track_caller]
    pub fn saying(self, parts: &[&str]) -> Self {
        assert_has(&self.to_string(), parts);
        self
    }
}

impl Sandbox {
    /// With a live tree in its project.
    pub fn with_live_tree() -> Self {
        let sandbox = Self::new();
        sandbox.tenter(&["init"]).ok();
        sandbox
    }

    pub fn state(&self, path: &str) -> PathBuf {
        self.home.join(".local/state/tenter").join(path)
    }

    #[track_caller]
    pub fn shell(&self, code: &str) -> String {
        self.command("sh").args(["-ec", code]).run().ok().stdout
    }

    /// The notes left since the last look.
    pub fn notes(&self) -> Vec<String> {
        let notes = self.lines(self.home.join("notes"));
        self.write(self.home.join("notes"), "");
        notes
    }

    /// The same, sorted, once async scripts have left `count` of them.
    #[track_caller]
    pub fn wait_for_notes(&self, count: usize) -> Vec<String> {
        wait_for(&format!("{count} notes"), || self.lines(self.home.join("notes")).len() >= count);
        let mut notes = self.notes();
        notes.sort();
        notes
    }

    /// The JSON that scripts have left as notes.
    #[track_caller]
    pub fn noted_json(&self, count: usize) -> Vec<Value> {
        self.wait_for_notes(count).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// What `tenter why` knows of the latest session's events.
    pub fn history(&self) -> Vec<Value> {
        let why = self.tenter(&["why", "--json", "-n", "100000"]).ok().json();
        why["events"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|line| line["event"].is_string())
            .cloned()
            .collect()
    }

    pub fn event_names(&self) -> Vec<String> {
        self.history().iter().map(|line| line["event"].as_str().unwrap().to_owned()).collect()
    }

    /// Each script of those events, as `PATH: RESULT`. It is complete as soon as the hook has
    /// answered.
    pub fn results(&self) -> Vec<String> {
        let scripts =
            self.history().into_iter().flat_map(|line| line["scripts"].as_array().unwrap().clone());
        scripts
            .map(|run| {
                format!("{}: {}", run["script"].as_str().unwrap(), run["result"].as_str().unwrap())
            })
            .collect()
    }

    pub fn at_start(&self) -> Answer {
        self.claude_sends("SessionStart", json!({"source": "startup"}))
    }

    pub fn before_command_in(&self, folder: impl AsRef<std::path::Path>) -> Answer {
        let call =
            json!({"cwd": self.path(folder), "tool_name": "Bash", "tool_input": {"command": "ls"}});
        self.claude_sends("PreToolUse", call)
    }

    /// The text of a shell call in the session `s1`.
    pub fn call_text(&self, command: &str) -> String {
        let mut message = self.payload("claude", "PreToolUse-Bash");
        (message["session_id"], message["tool_input"]["command"]) = ("s1".into(), command.into());
        message.to_string()
    }

    /// Claude's answer to any bytes.
    #[track_caller]
    pub fn answer_to_bytes(&self, bytes: impl Into<Vec<u8>>) -> Answer {
        self.answer_of(self.tenter_with(&["hook", "claude"]).stdin(bytes))
    }

    /// Every file and folder below `folder`, with each file's checksum.
    pub fn inventory_of(&self, folder: &str) -> String {
        self.shell(&format!(
            "cd \"{folder}\"; find . -name .local -prune -o -type f -exec cksum {{}} + -o -print \
             | sort"
        ))
    }

    /// The process whose id a script has left as its only note.
    #[track_caller]
    pub fn noted_process(&self) -> u32 {
        self.wait_for_notes(1)[0].parse().unwrap()
    }

    #[track_caller]
    pub fn wait_until_ended(&self, pid: u32) {
        wait_for("the process to end", || !self.processes().contains(&pid));
    }
}

impl Output {
    /// The answer that a `tenter hook` printed, without its events.
    #[track_caller]
    pub fn answer(self) -> Answer {
        let output = self.ok();
        Answer(if output.stdout.is_empty() { json!({}) } else { output.json() }, Vec::new())
    }
}
