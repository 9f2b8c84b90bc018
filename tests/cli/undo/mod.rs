//! Checkpoints, `tenter diff` and `tenter undo`.

mod borrowed;
mod bounds;
mod catching_up;
mod everywhere;
mod killed;
mod left_out;
mod owners;
mod paths;
mod places;
mod random;
mod random_owners;
mod refusals;
mod turns;
mod worst;

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::tree::{Tree, tree_of};
use crate::support::{Output, Sandbox, wait_for};

/// A command that names no file.
const SCRIPT: &str = "./script";

impl Sandbox {
    /// With a commit of `a` and `b`.
    pub fn with_checkpoints() -> Self {
        let sandbox = Self::new();
        sandbox.shell("echo one >a; echo one >b; git add .; git commit -qm first");
        sandbox
    }

    /// A turn of the session `s1`, with a command that does what the shell code does.
    #[track_caller]
    pub fn turn(&self, code: &str) {
        self.turn_of("s1", || self.runs("s1", SCRIPT, code));
    }

    /// The same, where the command is that code.
    #[track_caller]
    fn plain_turn(&self, code: &str) {
        self.turn_of("s1", || self.runs("s1", code, code));
    }

    #[track_caller]
    fn turn_of(&self, session: &str, work: impl FnOnce()) {
        let prompt = self
            .claude_sends("UserPromptSubmit", json!({"session_id": session, "prompt": "go on"}));
        assert!(prompt.decision() != "block" && prompt.notice().is_empty(), "{}", prompt.0);
        work();
        assert_eq!(self.claude_sends("Stop", json!({"session_id": session})).0, json!({}));
    }

    /// Waits until the disk's clock has moved on, so that a file's time tells on which side of
    /// a hook it was written.
    pub fn tick(&self) {
        let now = || {
            let probe = self.write(self.root.join("clock"), ".").metadata().unwrap();
            (probe.ctime(), probe.ctime_nsec())
        };
        let start = now();
        wait_for("the clock", || now() > start);
    }

    /// Does `work` between the two hooks of the call that `message` describes.
    #[track_caller]
    pub fn within_call(&self, mut message: Value, work: impl FnOnce()) {
        self.tick();
        assert_ne!(self.claude_sends("PreToolUse", message.clone()).decision(), "block");
        work();
        message["tool_response"] = json!({"stdout": ""});
        self.claude_sends("PostToolUse", message);
        self.tick();
    }

    #[track_caller]
    pub fn runs(&self, session: &str, command: &str, code: &str) {
        self.within_call(bash(session, command), || drop(self.shell(code)));
    }

    #[track_caller]
    pub fn edits(&self, session: &str, path: &str, content: &str) {
        let call = json!({"session_id": session, "tool_name": "Write",
            "tool_input": {"file_path": self.path(path)}});
        self.within_call(call, || drop(self.write(path, content)));
    }

    fn tree(&self) -> Tree {
        tree_of(&self.project)
    }

    fn undo(&self, more: &[&str]) -> Output {
        self.tenter_with(&["undo", "--yes"]).args(more).run()
    }

    /// Without git's own files.
    fn files(&self) -> Tree {
        self.tree().into_iter().filter(|(name, _)| !name.starts_with(".git")).collect()
    }

    #[track_caller]
    fn assert_refuses(&self, more: &[&str]) {
        let before = self.tree();
        let undo = |flag| self.tenter_with(&["undo", flag]).args(more).run().exits(1);
        assert_eq!(undo("--yes").matches_snapshot().stderr, undo("--dry-run").stderr);
        assert_eq!(self.tree(), before);
    }
}

fn bash(session: &str, command: &str) -> Value {
    json!({"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}})
}
