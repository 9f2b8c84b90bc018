//! An agent that Tenter knows only from a user's rules.

use crate::support::{Pane, Sandbox, Tmux};

const RULES: &str = r#"
screen = [
    { look = "question", matches = '^Sure\?\z' },
    { look = "working", matches = '^working\z' },
    { look = "idle", matches = '^toy>.*\z' },
]
empty_input = [{ matches = '^toy>\z' }]
"#;

pub struct Toy {
    pub sandbox: Sandbox,
    pub tmux: Tmux,
    pub pane: Pane,
}

impl Toy {
    pub fn start() -> Self {
        let sandbox = Sandbox::new().with_daemon();
        sandbox.write(sandbox.home.join(".config/tenter/agents/toy.toml"), RULES);
        sandbox.script(sandbox.bin.join("toy"), include_str!("toy.sh"));
        let tmux = Tmux::start(&sandbox);
        let pane = tmux.new_window();
        pane.enter("toy");
        let toy = Self { sandbox, tmux, pane };
        toy.is("ready");
        toy
    }

    #[track_caller]
    pub fn is(&self, reason: &str) {
        self.sandbox.statuses_in(&self.tmux).wait_for(&[reason]);
    }

    pub fn heard(&self) -> Vec<String> {
        self.sandbox.lines(self.sandbox.home.join("heard"))
    }

    #[track_caller]
    pub fn hears(&self, prompts: &[&str]) {
        self.pane.wait_for(&format!("{prompts:?}"), || self.heard().len() >= prompts.len());
        assert_eq!(self.heard(), prompts);
    }

    /// Ends the turn that the prompt `hold` began.
    pub fn release(&self) {
        self.sandbox.write(self.sandbox.home.join("go"), "");
    }
}
