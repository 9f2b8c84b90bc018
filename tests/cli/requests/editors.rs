//! `tenter run` between an editor and a stand-in for its agent, both of which the test plays.

use std::fs::File;
use std::io::Write;
use std::process::{Child, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::sandbox::poll;
use crate::support::{Sandbox, wait_for};

struct Relay {
    sandbox: Sandbox,
    process: Child,
    /// What is written here, the agent says.
    agent: File,
}

impl Relay {
    /// In a turn of Codex's session `s`.
    fn start() -> Self {
        let sandbox = Sandbox::new();
        sandbox.command("mkfifo").arg("says").run().ok();
        sandbox.script(sandbox.bin.join("codex"), "cat says & cat > heard");
        let mut command =
            sandbox.tenter_with(&["run", "--typed", "codex", "app-server"]).into_command();
        let shown = File::create(sandbox.path("shown")).unwrap();
        let process = command.stdin(Stdio::piped()).stdout(shown).spawn().unwrap();
        let agent = File::options().write(true).open(sandbox.path("says")).unwrap();
        let mut relay = Self { sandbox, process, agent };
        relay.editor_says(&json!({"id": 1, "method": "turn/start", "params": {"threadId": "s"}}));
        relay.last_of("heard", 1);
        let (cwd, event) = (&relay.sandbox.project, "UserPromptSubmit");
        let prompt =
            json!({"hook_event_name": event, "session_id": "s", "cwd": cwd, "prompt": "Go"});
        relay.sandbox.hook("codex", &prompt).ok();
        relay
    }

    fn editor_says(&mut self, message: &Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn agent_asks(&mut self, id: u32, method: &str, mut params: Value) {
        params["threadId"] = "s".into();
        writeln!(self.agent, "{}", json!({"id": id, "method": method, "params": params})).unwrap();
    }

    /// Waits until a side has got this many lines, and returns the last.
    #[track_caller]
    fn last_of(&self, file: &str, count: usize) -> Value {
        let line = poll(|| self.sandbox.lines(file).get(count - 1)?.parse().ok());
        assert_eq!(self.sandbox.lines(file).len(), count, "{}", self.sandbox.read(file));
        line.unwrap()
    }
}

const APPROVAL: &str = "item/commandExecution/requestApproval";

#[test]
fn every_byte_passes_and_so_does_the_exit_code() {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join("gemini"), "tee heard; echo oops >&2; exit 7");
    let long = format!(r#"{{"id":1,"result":{{"content":"{}"}}}}"#, "x".repeat(3 << 20));
    let lines = [
        &b"{ \"id\" : 1.0, \"result\":{}}\r\n\n\xff\xfe\n[1]\n{\"id\":\n"[..],
        long.as_bytes(),
        b"\nend",
    ];
    let output =
        sandbox.tenter_with(&["run", "--typed", "gemini", "--acp"]).stdin(lines.concat()).run();
    assert!(std::fs::read(sandbox.path("heard")).unwrap() == lines.concat());
    assert!(output.stdout == sandbox.read("heard"));
    assert_eq!((output.code, &*output.stderr), (7, "oops\n"));
}

#[test]
fn of_two_answers_the_agent_gets_the_first() {
    let mut relay = Relay::start();
    relay.agent_asks(0, APPROVAL, json!({"command": "/bin/sh -lc 'rm a'"}));
    let request = relay.sandbox.request_about("rm a");
    assert_eq!(request["tool"]["command"], "rm a");
    relay.sandbox.answer(&request, "no").ok();
    assert_eq!(relay.last_of("heard", 2)["result"]["decision"], "decline");
    relay.editor_says(&json!({"id": 0, "result": {"decision": "accept"}}));

    relay.agent_asks(1, APPROVAL, json!({"command": "rm b"}));
    let request = relay.sandbox.request_about("rm b");
    relay.editor_says(&json!({"id": 1, "result": {"decision": "accept"}}));
    assert_eq!(relay.last_of("heard", 3)["id"], 1);
    relay.sandbox.answer_is_late(&request, "no");
    relay.last_of("shown", 2);
}

#[test]
fn each_of_two_open_dialogs_gets_its_own_answer() {
    let mut relay = Relay::start();
    relay.agent_asks(5, APPROVAL, json!({"command": "rm first"}));
    relay.agent_asks(
        6,
        "item/permissions/requestApproval",
        json!({"permissions": {"network": true}}),
    );
    relay.last_of("shown", 2);
    relay.sandbox.answer(&relay.sandbox.request_about("rm first"), "no").ok();
    assert_eq!(relay.last_of("heard", 2)["id"], 5);
    relay.sandbox.answer(&relay.sandbox.request_about("network"), "yes").ok();
    let granted = json!({"permissions": {"network": true}, "scope": "turn"});
    assert_eq!(relay.last_of("heard", 3), json!({"id": 6, "result": granted, "jsonrpc": "2.0"}));
}

#[test]
fn a_form_is_answered_field_by_field() {
    let mut relay = Relay::start();
    let colours = json!([{"const": "r", "title": "Red"}, {"const": "b", "title": "Blue"}]);
    let fields = json!({
        "one": {"type": "string", "title": "First", "oneOf": colours},
        "many": {"type": "array", "title": "Second", "items": {"anyOf": colours}},
        "own": {"type": "string", "title": "Third", "enum": ["x"]}, "own_custom": {"type": "string"},
        "sure": {"type": "boolean", "title": "Fourth"}, "count": {"type": "integer", "title": "Fifth"}});
    let form = json!({"message": "Fill it in", "requestedSchema": {"properties": fields}});
    relay.agent_asks(0, "mcpServer/elicitation/request", form);
    let refusal = relay.sandbox.answer(&relay.sandbox.request_about("First"), "teal").exits(2);
    assert!(refusal.says("only one of its listed options"), "{refusal}");
    for (question, words) in
        [("First", "blue"), ("Second", "1,2"), ("Third", "mine"), ("Fourth", "no"), ("Fifth", "12")]
    {
        let is_asked = |row: &Value| row["request"]["text"] == question;
        let rows = relay.sandbox.statuses().try_wait(|rows| rows.iter().any(is_asked)).unwrap();
        relay.sandbox.answer(&rows[0]["request"], words).ok();
    }
    let content =
        json!({"one": "b", "many": ["r", "b"], "own_custom": "mine", "sure": false, "count": 12});
    assert_eq!(
        relay.last_of("heard", 2)["result"],
        json!({"action": "accept", "content": content})
    );

    let question = json!({"id": "q", "question": "Which?", "options": [{"label": "Up"}]});
    relay.agent_asks(1, "item/tool/requestUserInput", json!({"questions": [question]}));
    relay.sandbox.answer(&relay.sandbox.request_about("Which?"), "1").ok();
    assert_eq!(relay.last_of("heard", 3)["result"], json!({"answers": {"q": {"answers": ["Up"]}}}));
}

#[test]
fn a_request_ends_with_its_dialog_and_with_a_relay_that_is_killed() {
    let mut relay = Relay::start();
    relay.agent_asks(0, APPROVAL, json!({"command": "rm a"}));
    let request = relay.sandbox.request_about("rm a");
    let resolved = json!({"method": "serverRequest/resolved", "params": {"requestId": 0}});
    writeln!(relay.agent, "{resolved}").unwrap();
    relay.last_of("shown", 2);
    relay.sandbox.answer_is_late(&request, "yes");

    relay.agent_asks(1, APPROVAL, json!({"command": "rm b"}));
    let request = relay.sandbox.request_about("rm b");
    relay.sandbox.signal(relay.process.id(), Signal::KILL);
    relay.process.wait().unwrap();
    relay.sandbox.answer_is_late(&request, "yes");
    wait_for("the agent to end", || relay.sandbox.processes_running("app-server").is_empty());
}
