//! The board and `send`, used as a person would, and sessions staged for them.

use std::time::Duration;

use serde_json::Value;
use tenter::event::{State, Time};
use tenter::store::Record;

use super::sandbox::{Output, Sandbox, poll};
use super::tmux::{Pane, Tmux};

impl Tmux {
    /// Runs `line`, which starts a board, in a new window of that size.
    pub fn board(&self, line: &str, columns: u16, rows: u16) -> Pane {
        let pane = self.new_window();
        pane.resize(columns, rows);
        pane.enter(line);
        pane.wait_for_text("? keys");
        pane
    }

    /// A terminal that is attached to this server: a pane of another one.
    pub fn attach(&self, sandbox: &Sandbox) -> Pane {
        let terminal = Self::start(sandbox).new_window();
        terminal.enter(&format!("TMUX= tmux -u -S {} attach -t lab", self.socket.display()));
        terminal.wait_for("the client", || !self.run(&["list-clients"]).is_empty());
        terminal
    }

    /// The pane that the attached client shows.
    pub fn pane_in_view(&self) -> String {
        self.run(&["list-clients", "-F", "#{pane_id}"])
    }
}

impl Pane {
    pub fn resize(&self, columns: u16, rows: u16) {
        self.tmux.run(&[
            "resize-window",
            "-t",
            &self.id,
            "-x",
            &columns.to_string(),
            "-y",
            &rows.to_string(),
        ]);
    }

    /// Waits for a line that holds all of `words`.
    #[track_caller]
    pub fn wait_for_line(&self, words: &[&str]) {
        self.wait_for(&format!("a line with {words:?}"), || {
            self.screen().lines().any(|line| words.iter().all(|word| line.contains(word)))
        });
    }
}

impl Sandbox {
    /// Stores a session that has stood like this for some minutes, with nothing behind it to watch.
    pub fn stage(
        &self,
        folder: &str,
        agent: &str,
        (state, detail): (State, &str),
        minutes: u64,
        edit: impl FnOnce(&mut Record),
    ) {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let mut record = Record::new(&Record::id_of(agent, folder), host);
        (record.agent, record.guarded) = (Some(agent.to_owned()), true);
        record.cwd = self.root.join(folder).to_string_lossy().into_owned();
        let age = i64::try_from(Duration::from_mins(minutes).as_millis()).unwrap();
        let mut session = serde_json::to_value(&record.session).unwrap();
        let status = &mut session["standing"];
        (status["state"], status["since"]) =
            (serde_json::json!(state), (Time::now().0 - age).into());
        (status["detail"], status["unseen"]) = (detail.into(), state.is_news().into());
        record.session = serde_json::from_value(session).unwrap();
        edit(&mut record);
        let file = self.home.join(format!(".local/state/tenter/records/{}.json", record.id));
        self.write(file, serde_json::to_vec(&record).unwrap());
    }

    /// Makes a folder beside the project look like a repository on that branch.
    pub fn stage_branch(&self, folder: &str, branch: &str) {
        self.write(self.root.join(folder).join(".git/HEAD"), format!("ref: refs/heads/{branch}\n"));
    }

    pub fn callbacks(&self) -> Vec<Value> {
        serde_json::from_value(self.tenter(&["callback", "list", "--json"]).ok().json()).unwrap()
    }

    /// Tries to send without waiting, until that is refused for the given cause. It must never be
    /// sent.
    #[track_caller]
    pub fn send_is_refused(&self, session: &str, cause: &str) {
        let attempt =
            || self.tenter(&["send", session, "SAY intruder", "--timeout", "0"]).exits(124);
        let refusal = poll(|| Some(attempt()).filter(|output: &Output| output.says(cause)));
        assert!(refusal.is_some(), "expected {cause:?}:\n{}", attempt());
    }
}
