//! A private tmux server inside a sandbox: its own socket, no config.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use super::sandbox::{Sandbox, poll};

const SHELL: &str = "PS1='lab$ ' exec bash --norc --noprofile";
/// What the shell in a pane shows when it waits for a command.
pub const SHELL_PROMPT: &str = "lab$";

/// The server ends with its sandbox.
#[derive(Clone)]
pub struct Tmux {
    pub socket: PathBuf,
    path: std::ffi::OsString,
}

impl Tmux {
    /// Starts a server with the sandbox's environment and one session, `lab`, of 100 by 30 cells.
    pub fn start(sandbox: &Sandbox) -> Self {
        static SERVERS: AtomicU32 = AtomicU32::new(0);
        let socket = sandbox.root.join(format!("tmux{}", SERVERS.fetch_add(1, Ordering::Relaxed)));
        let server =
            sandbox.command("tmux").env("SHELL", "/bin/sh").args(["-u", "-f", "/dev/null", "-S"]);
        server
            .arg(&socket)
            .args(["new-session", "-d", "-s", "lab", "-x", "100", "-y", "30", SHELL])
            // A test types so fast that tmux would take its keys for a paste.
            .args([";", "set-option", "-g", "assume-paste-time", "0"])
            .run()
            .ok();
        Self { socket, path: sandbox.variables()["PATH"].clone() }
    }

    /// Runs a tmux command and gives what it printed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        let mut client = Command::new("tmux");
        client.env_clear().env("PATH", &self.path).args(["-u", "-S"]).arg(&self.socket).args(args);
        let output = client.output().expect("tmux runs");
        assert!(
            output.status.success(),
            "tmux {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// A shell in the project, in a new window that is not the current one.
    pub fn new_window(&self) -> Pane {
        self.shell(&["new-window", "-t", "lab:"])
    }

    fn shell(&self, command: &[&str]) -> Pane {
        let id = self.run(
            &[command, &["-d", "-P", "-F", "#{pane_id}", "-c", "#{session_path}", SHELL]].concat(),
        );
        let pane = Pane { id, tmux: self.clone() };
        pane.wait_for_text(SHELL_PROMPT);
        pane
    }
}

#[derive(Clone)]
pub struct Pane {
    /// Such as `%3`.
    pub id: String,
    pub tmux: Tmux,
}

impl Pane {
    /// A shell in a new pane beside this one.
    pub fn split(&self) -> Self {
        self.tmux.shell(&["split-window", "-t", &self.id])
    }

    pub fn type_text(&self, text: &str) {
        // tmux takes a trailing semicolon for the end of its own command.
        let text =
            text.strip_suffix(';').map_or_else(|| text.to_owned(), |rest| format!("{rest}\\;"));
        self.tmux.run(&["send-keys", "-t", &self.id, "-l", "--", &text]);
    }

    /// Presses keys by tmux's names, such as `Enter`, `Escape` or `C-c`.
    pub fn keys(&self, keys: &[&str]) {
        self.tmux.run(&[&["send-keys", "-t", &self.id], keys].concat());
    }

    /// Types a line for the shell.
    pub fn enter(&self, line: &str) {
        self.type_text(line);
        self.keys(&["Enter"]);
    }

    pub fn screen(&self) -> String {
        self.tmux.run(&["capture-pane", "-p", "-t", &self.id])
    }

    /// The screen with what has scrolled off it.
    pub fn history(&self) -> String {
        self.tmux.run(&["capture-pane", "-p", "-J", "-S", "-", "-t", &self.id])
    }

    /// Expands a tmux format such as `#{pane_pid}`.
    pub fn format(&self, format: &str) -> String {
        self.tmux.run(&["display-message", "-p", "-t", &self.id, format])
    }

    pub fn title(&self) -> String {
        self.format("#{pane_title}")
    }

    /// Waits for a condition, and shows the screen if it does not come.
    #[track_caller]
    pub fn wait_for(&self, what: &str, mut condition: impl FnMut() -> bool) {
        let came = poll(|| condition().then_some(())).is_some();
        assert!(came, "timed out waiting for {what}; the screen:\n{}", self.screen());
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        self.wait_for(&format!("{text:?}"), || self.screen().contains(text));
    }

    #[track_caller]
    pub fn wait_until_gone(&self, text: &str) {
        self.wait_for(&format!("{text:?} to go"), || !self.screen().contains(text));
    }
}
