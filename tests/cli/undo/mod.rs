//! The recipe `checkpoint`, `tenter diff` and `tenter undo`.

mod bounds;
mod killed;
mod left_out;
mod random;
mod refusals;
mod turns;

use serde_json::json;

use crate::support::tree::{Tree, tree_of};
use crate::support::{Output, Sandbox};

impl Sandbox {
    /// With the recipe in the user's tree, and a commit of `a` and `b`.
    pub fn with_checkpoints() -> Self {
        let sandbox = Self::new();
        sandbox.shell(
            "tenter recipe add --user checkpoint; echo one >a; echo one >b; git add .; git commit -qm first",
        );
        sandbox
    }

    /// A turn of the session `s1`, in which shell code runs.
    #[track_caller]
    pub fn turn(&self, code: &str) {
        self.turn_of("s1", || drop(self.shell(code)));
    }

    #[track_caller]
    fn turn_of(&self, session: &str, work: impl FnOnce()) {
        let prompt = self.claude_sends("UserPromptSubmit", json!({"session_id": session, "prompt": "go on"}));
        assert_eq!((prompt.decision(), prompt.notice()), ("pass", ""));
        work();
        self.claude_sends("Stop", json!({"session_id": session})).assert_silent();
    }

    fn tree(&self) -> Tree {
        tree_of(&self.project)
    }

    fn undo(&self, more: &[&str]) -> Output {
        self.tenter_with(&["undo", "--yes"]).args(more).run()
    }

    #[track_caller]
    fn assert_refuses(&self, more: &[&str], cause: &[&str]) {
        let everything = || (self.tree(), self.shell("cat ~/.local/state/tenter/checkpoints/*/turns.json"));
        let before = everything();
        for flag in ["--yes", "--dry-run"] {
            self.tenter_with(&["undo", flag]).args(more).run().exits(1).saying(cause);
        }
        assert_eq!(everything(), before);
    }
}
