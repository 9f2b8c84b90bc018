//! Asking a sandbox how its sessions stand.

use serde_json::Value;

use super::processes::command_line;
use super::sandbox::{Output, Run, Sandbox, poll};
use super::tmux::Tmux;

/// The reason, or `done`.
pub fn word(row: &Value) -> &str {
    row["reason"].as_str().or(row["status"].as_str()).unwrap()
}

/// `tenter status`, as a user would run it inside `tmux`, or outside any.
#[derive(Clone, Copy)]
pub struct Statuses<'a> {
    pub sandbox: &'a Sandbox,
    pub tmux: Option<&'a Tmux>,
}

impl Sandbox {
    pub fn statuses(&self) -> Statuses<'_> {
        Statuses { sandbox: self, tmux: None }
    }

    pub fn statuses_in<'a>(&'a self, tmux: &'a Tmux) -> Statuses<'a> {
        Statuses { sandbox: self, tmux: Some(tmux) }
    }

    /// Makes a user script that appends each of an event's payloads to a file. See [`Self::fired`].
    pub fn record_event(&self, event: &str) {
        self.user_hook(&format!("{event}/record.sh"), r#"printf '%s\n' "$4" >> "$HOME/fired-$1""#);
    }

    pub fn fired(&self, event: &str) -> Vec<Value> {
        self.lines(self.home.join(format!("fired-{event}")))
            .iter()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// Waits until a recorded event has fired `count` times, and fails if it fired more often.
    #[track_caller]
    pub fn wait_until_fired(&self, event: &str, count: usize) -> Vec<Value> {
        let fired = poll(|| Some(self.fired(event)).filter(|fired| fired.len() >= count))
            .unwrap_or_else(|| self.fired(event));
        assert_eq!(fired.len(), count, "{event}: {fired:#?}\n{}", self.tenter(&["why"]).stdout);
        fired
    }
}

impl Statuses<'_> {
    pub fn tenter(&self, args: &[&str]) -> Run {
        let run = self.sandbox.tenter_with(args);
        match self.tmux {
            Some(tmux) => run.env("TMUX", format!("{},0,0", tmux.socket.display())),
            None => run,
        }
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        serde_json::from_value(self.tenter(&["status", "--json"]).run().ok().json()).unwrap()
    }

    pub fn words(&self) -> Vec<String> {
        self.rows().iter().map(|row| word(row).to_owned()).collect()
    }

    /// The rows, once they are as `wanted`; else the last ones seen.
    pub fn try_wait(&self, wanted: impl Fn(&[Value]) -> bool) -> Result<Vec<Value>, Vec<Value>> {
        poll(|| Some(self.rows()).filter(|rows| wanted(rows))).ok_or_else(|| self.rows())
    }

    /// Waits until the sessions, in order of urgency, have just these reasons.
    #[track_caller]
    pub fn wait_for(&self, words: &[&str]) -> Vec<Value> {
        match self.try_wait(|rows| rows.iter().map(word).eq(words.iter().copied())) {
            Ok(rows) => rows,
            Err(rows) => panic!("expected {words:?}, not {rows:#?}"),
        }
    }
}

impl Sandbox {
    /// Waits for an open request that holds `text` somewhere.
    #[track_caller]
    pub fn request_about(&self, text: &str) -> Value {
        let fits =
            |row: &&Value| row["request"].is_object() && row["request"].to_string().contains(text);
        match self.statuses().try_wait(|rows| rows.iter().any(|row| fits(&row))) {
            Ok(rows) => rows.iter().find(fits).unwrap()["request"].clone(),
            Err(rows) => {
                panic!("no request about {text:?} in {rows:#?}\n{}", self.tenter(&["why"]).stdout)
            }
        }
    }

    pub fn answer(&self, request: &Value, words: &str) -> Output {
        self.tenter(&["answer", request["id"].as_str().unwrap(), words])
    }

    #[track_caller]
    pub fn answer_is_late(&self, request: &Value, words: &str) {
        let output = self.answer(request, words).exits(1);
        assert!(output.says("too late"), "{output}");
    }

    /// The processes of this sandbox whose command line holds `words`.
    pub fn processes_running(&self, words: &str) -> Vec<u32> {
        self.processes().into_iter().filter(|pid| command_line(*pid).contains(words)).collect()
    }
}
