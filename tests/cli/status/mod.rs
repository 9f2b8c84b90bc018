//! Statuses, the daemon, alerts and the relay, with a puppet in place of an agent.

pub mod alerts;
mod commands;
mod daemon;
mod evidence;
mod notify;
mod relay;
mod screens;
mod stalls;
mod starts;
mod surroundings;

use std::cell::Cell;

use serde_json::Value;

use crate::support::sandbox::repository;
use crate::support::{Pane, Sandbox, Tmux, wait_for};

/// A process named like an agent, in a tmux pane. It calls hooks and draws screens on demand.
pub struct Puppet<'a> {
    sandbox: &'a Sandbox,
    agent: &'static str,
    pub pane: Pane,
    pub session: String,
    steps: Cell<usize>,
}

impl<'a> Puppet<'a> {
    pub fn start(sandbox: &'a Sandbox, tmux: &Tmux, agent: &'static str) -> Self {
        if !sandbox.bin.join(agent).exists() {
            sandbox.script(
                sandbox.bin.join(agent),
                "stty -echo; : > \"$1.0\"; while read -r n; do . \"$1.step$n\"; : > \
                 \"$1.$n\"; done",
            );
        }
        let pane = tmux.new_window();
        let puppet = Self {
            sandbox,
            agent,
            session: format!("session-{}", &pane.id[1..]),
            pane,
            steps: Cell::new(0),
        };
        puppet.pane.enter(&format!("clear; {agent} {}", puppet.file("").display()));
        wait_for("the puppet", || puppet.file(".0").exists());
        puppet
    }

    fn file(&self, ending: &str) -> std::path::PathBuf {
        let server = self.pane.tmux.socket.file_name().unwrap().display();
        self.sandbox.root.join(format!("puppet-{server}-{}{ending}", &self.pane.id[1..]))
    }

    /// Runs shell code in the puppet's own process, and waits for it.
    pub fn act(&self, code: &str) {
        let step = self.steps.replace(self.steps.get() + 1) + 1;
        self.sandbox.write(self.file(&format!(".step{step}")), code);
        self.pane.enter(&step.to_string());
        wait_for("the puppet's step", || self.file(&format!(".{step}")).exists());
    }

    /// The command that sends a recorded message as `session`.
    pub fn hook_command(&self, session: &str, name: &str) -> String {
        let mut message = self.sandbox.payload(self.agent, name);
        message["session_id"] = Value::from(session);
        let file =
            self.sandbox.write(self.file(&format!(".{session}.{name}")), message.to_string());
        format!("tenter hook {} < {} > /dev/null\n", self.agent, file.display())
    }

    pub fn send(&self, names: &[&str]) {
        self.act(
            &names.iter().map(|name| self.hook_command(&self.session, name)).collect::<String>(),
        );
    }

    pub fn draw(&self, screen: &str) {
        let file = repository(&format!("tests/recordings/{}/screens/{screen}.txt", self.agent));
        self.act(&format!("printf '\\033[H\\033[2J%s' \"$(cat {})\"", file.display()));
    }
}

/// Sends Claude's recorded messages as one session, with no process behind it.
pub fn send(sandbox: &Sandbox, session: &str, names: &[&str]) {
    for name in names {
        let mut message = sandbox.payload("claude", name);
        message["session_id"] = Value::from(session);
        sandbox.hook("claude", &message).ok();
    }
}

pub fn configure(sandbox: &Sandbox, settings: &str) {
    sandbox.write(sandbox.home.join(".config/tenter/config.toml"), settings);
}

pub const TURN: [&str; 3] = ["SessionStart-startup", "UserPromptSubmit", "Stop"];
pub const WORKING: [&str; 2] = ["SessionStart-startup", "UserPromptSubmit"];
pub const ASKING: [&str; 3] =
    ["SessionStart-startup", "UserPromptSubmit", "PermissionRequest-Bash"];
