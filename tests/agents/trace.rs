//! A lab whose project has a trusted hooks folder, with a script in `all/` that records every
//! event.

use std::fs;
use std::ops::Deref;
use std::path::Path;

use serde_json::Value;

use crate::support::sandbox::poll;
use crate::support::{Agent, Lab, wait_for};

pub struct Traced(Lab);

impl Traced {
    pub fn connected(agent: Agent) -> Self {
        let lab = Lab::new(agent);
        lab.add_mcp_server();
        lab.tenter(&["connect", agent.name()]).ok();
        Self::of(lab)
    }

    pub fn of(lab: Lab) -> Self {
        lab.tenter(&["init"]).ok();
        lab.project_hook(
            "all/record.sh",
            r#"f=$HOME/../events/$(date +%s%N)-$$; cat >"$f.part" && mv "$f.part" "$f.json""#,
        );
        fs::create_dir(lab.root.join("events")).unwrap();
        Self(lab)
    }

    /// Adds a gate such as `tool_use/shell`, until the result is dropped.
    pub fn gate(&self, folder: &str, body: &str) -> Gate<'_> {
        Gate(self.project_hook(&format!("{folder}/sync-gate.sh"), body), self)
    }

    /// The payloads recorded so far, oldest first.
    pub fn all(&self) -> Vec<Value> {
        let mut files: Vec<_> = fs::read_dir(self.root.join("events"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
        files.sort();
        files.iter().map(|file| serde_json::from_str(&self.read(file)).unwrap()).collect()
    }

    pub fn seen(&self, event: &str) -> Vec<Value> {
        self.all().into_iter().filter(|payload| payload["event"] == event).collect()
    }

    /// Every payload of `event`, once no script is on its way any more.
    pub fn events(&self, event: &str) -> Vec<Value> {
        self.settle();
        self.seen(event)
    }

    /// The one payload of `event`.
    #[track_caller]
    pub fn only(&self, event: &str) -> Value {
        let mut events = self.events(event);
        assert_eq!(events.len(), 1, "{event} should fire once in {}", self.summary());
        events.remove(0)
    }

    /// Checks that a run without a UI has reported this prompt and no other, if the agent reports
    /// any then.
    #[track_caller]
    pub fn assert_headless_prompt(&self, prompt: &str) {
        let prompts: Vec<Value> =
            self.events("user_message").iter().map(|event| event["prompt"].clone()).collect();
        assert_eq!(
            prompts,
            Vec::from_iter(self.agent.headless_reports("user_message").then_some(prompt))
        );
    }

    /// What a plain turn without a UI fires, from launch to exit.
    pub fn lifecycle(&self) -> impl Iterator<Item = &'static str> {
        let events =
            ["session_start", "user_message", "agent_run_start", "agent_complete", "session_end"];
        events.into_iter().filter(|event| self.agent.headless_reports(event))
    }

    /// Waits for a payload of `event` that meets `condition`.
    #[track_caller]
    pub fn wait(&self, event: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let found = poll(|| self.seen(event).into_iter().find(&condition));
        found.unwrap_or_else(|| {
            panic!("no such {event} came in {}\n{}", self.summary(), self.screens())
        })
    }

    /// Forgets what has been recorded.
    pub fn reset(&self) {
        self.settle();
        for entry in fs::read_dir(self.root.join("events")).unwrap() {
            fs::remove_file(entry.unwrap().path()).unwrap();
        }
    }

    /// Waits until Tenter runs nothing that could start a script.
    pub fn settle(&self) {
        let binary = Path::new(env!("CARGO_BIN_EXE_tenter")).canonicalize().unwrap();
        let is_at_work = |pid: &u32| {
            fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|program| program == binary)
                && !matches!(
                    self.read(format!("/proc/{pid}/cmdline")).split('\0').collect::<Vec<_>>()[..],
                    // The carrier of callbacks stays for ten seconds after each prompt.
                    [_, "run" | tenter::model::COMMAND, ..] | [_, "hook", _, "--wake", ..]
                )
        };
        // A process can hand over to another between the listing and the look, so it takes two in a
        // row.
        wait_for("the scripts to end", || (0..2).all(|_| !self.processes().iter().any(is_at_work)));
    }

    pub fn summary(&self) -> String {
        let word =
            |payload: &Value, key: &str| payload[key].as_str().unwrap_or_default().to_owned();
        let line = |payload: Value| {
            let detail = ["prompt", "message", "source", "reason", "error"]
                .map(|key| word(&payload, key))
                .concat();
            let (event, verdict) = (word(&payload, "event"), word(&payload, "verdict"));
            let tool = word(&payload["tool"], "name") + " " + &word(&payload["tool"], "command");
            format!("\n  {event} [{verdict}] {} {tool} {detail:.100}", word(&payload, "subagent"))
        };
        self.all().into_iter().map(line).collect()
    }
}

impl Deref for Traced {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

#[must_use]
pub struct Gate<'a>(std::path::PathBuf, &'a Lab);

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        if fs::remove_file(&self.0).is_ok() && !std::thread::panicking() {
            self.1.approve_own_edit();
        }
    }
}

/// The body of a gate that fails with `reason`.
pub fn refuse(reason: &str) -> String {
    format!("echo '{reason}' >&2; exit 1")
}

/// The body of a gate that fails with `holds-a-key` if the payload holds `word`.
pub fn refuse_if_it_holds(word: &str) -> String {
    format!("case $4 in *{word}*) {};; esac", refuse("holds-a-key"))
}

/// The body of a gate that fails until `file` exists. Its reason makes the model create that file.
pub fn demand(file: &str) -> String {
    format!("test -e {file} || {{ printf 'lacks-{file}\\nRUN touch {file}\\n.' >&2; exit 1; }}")
}
