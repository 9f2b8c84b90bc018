//! Droid as an editor drives it, over JSON-RPC. That needs no account, and has prompts, dialogs,
//! interrupts and compaction.

use std::fs::File;
use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::peculiar_to;
use crate::support::sandbox::poll;
use crate::support::{Agent, wait_for};
use crate::trace::{Traced, refuse};

/// The cells that the tests here prove.
pub const PROVED: [&str; 6] = [
    "session_start",
    "user_message",
    "agent_run_start",
    "permission_request",
    "compact",
    "agent_cancelled",
];

struct Editor<'a> {
    lab: &'a Traced,
    droid: Child,
}

impl<'a> Editor<'a> {
    fn open(lab: &'a Traced) -> Self {
        let args =
            ["exec", "--input-format", "stream-jsonrpc", "--output-format", "stream-jsonrpc"];
        let mut command = lab.launch().asking().command(&args).into_command();
        let log = File::create(lab.root.join("rpc")).unwrap();
        let mut editor =
            Self { lab, droid: command.stdin(Stdio::piped()).stdout(log).spawn().unwrap() };
        editor.call(
            "initialize_session",
            &json!({"machineId": "m", "cwd": lab.project, "modelId": "custom:mock-0"}),
        );
        editor
    }

    fn heard(&self) -> Vec<Value> {
        self.lab
            .lines(self.lab.root.join("rpc"))
            .iter()
            .filter_map(|line| line.parse().ok())
            .collect()
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        message["factoryApiVersion"] = json!("1.0.0");
        writeln!(self.droid.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn call(&mut self, method: &str, params: &Value) {
        let id = self.heard().len().to_string();
        self.send(json!({"type": "request", "id": id, "method": format!("droid.{method}"),
                "params": params}));
        wait_for(method, || self.heard().iter().any(|message| message["id"] == id));
    }

    fn prompt(&mut self, text: &str) {
        self.call("add_user_message", &json!({"text": text}));
    }

    /// Sends a prompt, and waits until Droid takes the next.
    fn turn(&mut self, text: &str) {
        let before = self.heard().len();
        self.prompt(text);
        let is_idle = |message: &Value| message["params"]["notification"]["newState"] == "idle";
        wait_for("the turn's end", || self.heard()[before..].iter().any(is_idle));
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let _ = self.droid.kill();
        let _ = self.droid.wait();
    }
}

peculiar_to!(Droid, prompts_are_refused_and_a_compaction_is_reported);
fn prompts_are_refused_and_a_compaction_is_reported() {
    let lab = Traced::connected(Agent::Droid);
    let hold = lab.gate("session_start", &refuse("no-from-session_start"));
    let mut editor = Editor::open(&lab);
    let mut refused = |event: &str| {
        editor.turn(&format!("SAY hidden-from-{event}"));
        assert!(
            lab.read(lab.root.join("rpc")).contains(&format!("no-from-{event}")),
            "{}",
            lab.summary()
        );
    };
    refused("session_start");
    drop(hold);
    for event in ["user_message", "agent_run_start"] {
        let _gate = lab.gate(event, &refuse(&format!("no-from-{event}")));
        refused(event);
    }
    editor.turn("SAY on-time");
    assert!(lab.model_saw("on-time") && !lab.model_saw("hidden-from"));

    editor.call("compact_session", &json!({}));
    lab.only("compact");
}

peculiar_to!(Droid, a_dialog_is_reported_and_left_to_the_user);
fn a_dialog_is_reported_and_left_to_the_user() {
    let lab = Traced::connected(Agent::Droid);
    let _gate = lab.gate("permission_request", &refuse("never-approved"));
    let mut editor = Editor::open(&lab);

    editor.prompt(concat!(
        r#"TOOL Execute {"command":"touch "#,
        r#"requested","summary":"s","riskLevel":"high","riskLevelReason":"r"}"#,
    ));

    assert_eq!(lab.wait("permission_request", |_| true)["tool"]["command"], "touch requested");
    let is_dialog = |message: &Value| message["method"] == "droid.request_permission";
    let dialog = poll(|| editor.heard().into_iter().find(is_dialog)).expect("a dialog");
    editor.send(json!({"type": "response", "id": dialog["id"],
            "result": {"selectedOption": "proceed_once"}}));
    lab.wait("agent_complete", |_| true);
    assert!(lab.exists("requested"));
}

peculiar_to!(Droid, an_interrupt_is_reported_and_a_clear_only_ends_the_session);
fn an_interrupt_is_reported_and_a_clear_only_ends_the_session() {
    let lab = Traced::connected(Agent::Droid);
    let mut editor = Editor::open(&lab);
    editor.prompt("SLOW 100");
    wait_for("the reply", || lab.read(lab.root.join("rpc")).contains("tick3"));

    editor.call("interrupt_session", &json!({}));
    lab.wait("agent_cancelled", |_| true);
    lab.statuses().wait_for(&["interrupted"]);
    assert!(lab.events("agent_complete").is_empty());

    editor.turn("SAY on");
    editor.call("close_session", &json!({"reason": "clear"}));
    assert_eq!(lab.only("session_end")["reason"], "clear");
    lab.only("agent_cancelled");
}
