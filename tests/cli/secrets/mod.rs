//! What is secret, and that it is hidden wherever text is kept or sent.

mod arguments;
mod everywhere;
mod keeping;
mod output;

use crate::support::{Sandbox, wait_for};

/// Made up, like all that these tests use.
const PASSWORD: &str = "Tr0ub4dor-and-3";

fn token() -> String {
    format!("ghp_{}", "a1B2c3".repeat(6))
}

impl Sandbox {
    /// The files that Tenter and its recipes have written and that hold `text`. Git's objects are
    /// unpacked for it.
    fn kept_with(&self, text: &str) -> Vec<String> {
        let search = r#"cd "$HOME"; grep -rlaF -e "$1" .local ../project/.tenter/sessions ../tmp
            for git in .local/state/tenter/checkpoints/*/git; do
              git --git-dir "$git" cat-file --batch-all-objects --batch | grep -qaF -e "$1" &&
              echo "$git"
            done"#;
        self.command("sh")
            .args(["-c", search, "-", text])
            .run()
            .stdout
            .lines()
            .map(str::to_owned)
            .collect()
    }

    #[track_caller]
    fn assert_keeps_no(&self, text: &str) {
        let files = self.kept_with(text);
        let lines = || files.iter().flat_map(|file| self.lines(self.home.join(file)));
        assert!(
            files.is_empty(),
            "{text} is in {files:?}: {:?}",
            lines().find(|line| line.contains(text))
        );
    }

    fn settle(&self) {
        wait_for("the scripts to end", || self.processes().is_empty());
    }
}
