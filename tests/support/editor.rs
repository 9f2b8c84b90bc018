//! An editor that drives a real agent over ACP. Claude Code and Codex get the adapters that
//! editors use, which speak stream-json and the app-server's protocol to them.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::lab::Launch;
use super::sandbox::{lab_folder, poll};
use super::{Agent, Lab};

pub struct Editor<'a> {
    lab: &'a Lab,
    agent: RefCell<Child>,
    session: Value,
    requests: Cell<u32>,
    /// How many of the agent's messages came before the last prompt or answer.
    dealt_with: Cell<usize>,
}

impl Lab {
    /// The agent's command for an editor, from which `launch` has its other settings.
    pub fn editor_words(&self, launch: Launch, is_relayed: bool) -> Vec<String> {
        let run = if is_relayed { "tenter run" } else { "" };
        let (adapter, variable) = match self.agent {
            Agent::Claude => ("claude-agent-acp", "CLAUDE_CODE_EXECUTABLE"),
            Agent::Codex => ("codex-acp", "CODEX_PATH"),
            // Droid only looks whether there is a key.
            _ => {
                let launch = launch.env("LAB_WRAP", run).env("FACTORY_API_KEY", "dummy");
                return launch.args(self.agent.facts().editor).words(&[]);
            }
        };
        let (lab, name) = (lab_folder().join("bin"), self.agent);
        let program = self.script(self.root.join("agent"), &format!(r#"exec {run} {name} "$@""#));
        let line = format!("exec '{0}/node' '{0}/{adapter}'", lab.display());
        let adapter = self.script(self.root.join("adapter"), &line);
        let launch = launch.env(variable, program.to_str().unwrap());
        launch.env("LAB_WRAP", adapter.to_str().unwrap()).words(&[])
    }

    /// Stores what its dialog would. The flag that bypasses the review does not reach its server.
    fn review_codex_s_hooks(&self) {
        let mut command = self.launch().command(&["app-server"]).into_command();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let client = json!({"clientInfo": {"name": "lab", "version": "1"}});
        let hello = json!({"id": 1, "method": "initialize", "params": client});
        let list = json!({"id": 2, "method": "hooks/list", "params": {"cwds": [self.project]}});
        writeln!(server.stdin.as_mut().unwrap(), "{hello}\n{list}").unwrap();
        let lines = BufReader::new(server.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let reply = lines.flat_map(|line| line.parse::<Value>()).find(|it| it["id"] == 2).unwrap();
        server.wait().unwrap();
        let file = self.home.join(".codex/config.toml");
        for hook in reply["result"]["data"][0]["hooks"].as_array().unwrap() {
            let (config, key, hash) = (self.read(&file), &hook["key"], &hook["currentHash"]);
            self.write(&file, format!("{config}\n[hooks.state.{key}]\ntrusted_hash = {hash}\n"));
        }
    }

    pub fn editor(&self, launch: Launch, is_relayed: bool) -> Editor<'_> {
        if self.agent == Agent::Codex {
            self.review_codex_s_hooks();
        }
        let words = self.editor_words(launch, is_relayed);
        let mut command = self.command(&words[0]).args(&words[1..]).into_command();
        let [mut heard, errors] =
            ["heard", "errors"].map(|it| File::create(self.root.join(it)).unwrap());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors);
        let mut agent = command.spawn().unwrap();
        let mut output = agent.stdout.take().unwrap();
        std::thread::spawn(move || std::io::copy(&mut output, &mut heard));
        let agent = agent.into();
        let (session, requests, dealt_with) = Default::default();
        let mut editor = Editor { lab: self, agent, session, requests, dealt_with };
        let abilities = json!({"elicitation": {"form": {}}});
        editor.call("initialize", &json!({"protocolVersion": 1, "clientCapabilities": abilities}));
        let opened = editor.call("session/new", &json!({"cwd": self.project, "mcpServers": []}));
        editor.session = opened["sessionId"].clone();
        let session = &editor.session;
        if self.agent == Agent::Codex {
            editor.call("session/set_mode", &json!({"sessionId": session, "modeId": "read-only"}));
        } else if self.agent == Agent::Claude {
            editor.call("session/set_mode", &json!({"sessionId": session, "modeId": "default"}));
        } else if self.agent == Agent::Droid {
            editor.call(
                "session/set_model",
                &json!({"sessionId": session, "modelId": "custom:mock-0"}),
            );
        }
        editor
    }
}

impl Editor<'_> {
    pub fn heard(&self) -> Vec<Value> {
        let lines = self.lab.lines(self.lab.root.join("heard"));
        lines.iter().filter_map(|line| line.parse().ok()).collect()
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.agent.borrow_mut().stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&self, method: &str, params: &Value) {
        self.requests.set(self.requests.get() + 1);
        self.dealt_with.set(self.heard().len());
        self.send(json!({"id": self.requests.get(), "method": method, "params": params}));
    }

    /// The answer to the last request, once it is there.
    fn reply(&self) -> Option<Value> {
        let is_it = |it: &Value| it["id"] == self.requests.get() && it["method"].is_null();
        self.heard().into_iter().find(is_it)
    }

    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, probe: impl FnMut() -> Option<T>) -> T {
        let Some(found) = poll(probe) else {
            let heard = self.lab.read(self.lab.root.join("heard"));
            let (last, rows) = (heard.lines().rev().take(5), self.lab.statuses().rows());
            let errors = self.lab.read(self.lab.root.join("errors"));
            panic!(
                "timed out waiting for {what}\n{rows:#?}\n{:#?}\n{errors}",
                last.collect::<Vec<_>>()
            )
        };
        found
    }

    #[track_caller]
    fn call(&self, method: &str, params: &Value) -> Value {
        self.request(method, params);
        let reply = self.wait_for(method, || self.reply());
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].clone()
    }

    pub fn prompt(&self, text: &str) {
        let prompt = json!([{"type": "text", "text": text}]);
        self.request("session/prompt", &json!({"sessionId": self.session, "prompt": prompt}));
    }

    pub fn interrupt(&self) {
        self.send(json!({"method": "session/cancel", "params": {"sessionId": self.session}}));
    }

    /// The next request of the agent's, with its place among the messages.
    fn next_dialog(&self) -> Option<(usize, Value)> {
        let mut new = self.heard().into_iter().enumerate().skip(self.dealt_with.get());
        new.find(|(_, message)| message["method"].is_string() && !message["id"].is_null())
    }

    /// Waits for a dialog to open.
    #[track_caller]
    pub fn dialog(&self) -> Value {
        let (place, dialog) = self.wait_for("a dialog", || self.next_dialog());
        self.dealt_with.set(place + 1);
        dialog
    }

    /// Chooses the option of this kind, such as `allow_once`.
    pub fn click(&self, dialog: &Value, kind: &str) {
        let options = dialog["params"]["options"].as_array().into_iter().flatten();
        let result = match options.into_iter().find(|option| option["kind"] == kind) {
            Some(it) => json!({"outcome": {"outcome": "selected", "optionId": it["optionId"]}}),
            None => json!({"outcome": {"outcome": "cancelled"}, "action": "cancel"}),
        };
        self.send(json!({"id": dialog["id"], "result": result}));
    }

    /// Waits for the turn to end, and says yes to each dialog until then.
    #[track_caller]
    pub fn finish(&self) {
        self.wait_for("the turn's end", || {
            if self.next_dialog().is_some() {
                self.click(&self.dialog(), "allow_once");
            }
            self.reply()
        });
    }

    /// Its session's row in `tenter status`.
    pub fn row(&self) -> Value {
        let mut rows = self.lab.statuses().rows().into_iter();
        rows.find(|row| row["session"] == self.session).unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_until_shown(&self, reasons: &[&str]) {
        let is_shown =
            || reasons.iter().any(|reason| self.row()["reason"] == *reason).then_some(());
        self.wait_for(&format!("{reasons:?}"), is_shown);
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let _ = self.agent.get_mut().kill();
        let _ = self.agent.get_mut().wait();
    }
}
