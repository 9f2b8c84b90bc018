//! The `phone` recipe, against a real ntfy server in a network of its own.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use super::{HOSTILE, HOSTILE_SHOWN, refusal};
use crate::support::sandbox::{Running, lab_folder, poll};
use crate::support::{Sandbox, lab, wait_for};

const SERVER: &str = "http://127.0.0.1:2586";

struct Phone {
    sandbox: Sandbox,
    topic: String,
    server: Running,
    _network: Running,
}

fn start_server(sandbox: &Sandbox) -> Running {
    start_server_with(sandbox, "visitor-request-limit-exempt-hosts: 127.0.0.1")
}

fn start_server_with(sandbox: &Sandbox, limits: &str) -> Running {
    let program = lab_folder().join("ntfy/bin/ntfy");
    assert!(program.exists(), "{} is missing: run scripts/test", program.display());
    let config = format!("listen-http: 127.0.0.1:2586\ncache-file: ../ntfy.db\n{limits}\n");
    let server = sandbox
        .command(program)
        .args(["serve", "--config"])
        .arg(sandbox.write("../ntfy.yml", config))
        .spawn();
    wait_for("ntfy", || {
        sandbox.command("curl").args(["-sf", &format!("{SERVER}/v1/health")]).run().code == 0
    });
    server
}

impl Phone {
    fn new() -> Self {
        let mut sandbox = Sandbox::new().with_daemon().with_asks("[alerts]\ndelay = 0");
        let network = lab::enter_own_network(&mut sandbox);
        let server = start_server(&sandbox);
        let set_up = sandbox.tenter(&["phone", SERVER]).ok().matches_snapshot();
        let topic = set_up
            .stdout
            .split_whitespace()
            .find(|word| word.contains("/tenter-") && word.starts_with(SERVER))
            .unwrap()
            .to_owned();
        Self { sandbox, topic, server, _network: network }
    }

    fn messages(&self) -> Vec<Value> {
        let all = self
            .sandbox
            .command("curl")
            .args(["-sf", &format!("{}/json?poll=1", self.topic)])
            .run()
            .ok()
            .stdout;
        all.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn message(&self, text: &str) -> Value {
        let found = poll(|| {
            self.messages()
                .into_iter()
                .rfind(|message| message["message"].as_str().unwrap().contains(text))
        });
        found.unwrap_or_else(|| {
            panic!("{text:?} is not in {:#?}\n{}", self.messages(), self.sandbox.tenter(&["logs"]))
        })
    }

    /// As the app does for a button, with another body if one is given.
    fn press(&self, button: &Value, body: Option<&str>) {
        assert_eq!(button["action"], "http");
        let (url, own) = (button["url"].as_str().unwrap(), button["body"].as_str().unwrap());
        self.sandbox
            .command("curl")
            .args(["-sf", "--data-raw", body.unwrap_or(own), url])
            .run()
            .ok();
    }
}

#[test]
fn a_button_answers_once_and_a_wrong_used_or_late_code_does_nothing() {
    let phone = Phone::new();
    let sandbox = &phone.sandbox;
    let (hook, request) = sandbox.hold("s1", HOSTILE);
    let message = phone.message(&format!("think-twice\n$ {HOSTILE_SHOWN}"));
    let [allow, deny] = [0, 1].map(|place| message["actions"][place].clone());
    assert_eq!(
        (&allow["label"], &deny["label"], &message["content_type"]),
        (&json!("Allow"), &json!("Deny"), &Value::Null)
    );
    let code = allow["body"].as_str().unwrap().split(' ').next().unwrap();
    wait_for("the listener", || !sandbox.processes_running("--no-buffer").is_empty());
    assert_eq!(sandbox.processes_running(code), [0; 0]);
    assert_eq!(
        sandbox.command("ss").arg("-Hltun").run().ok().stdout.lines().count(),
        1,
        "only the server listens"
    );
    // Messages are read in order, so a yes that counted would have come first.
    for wrong in [
        "yes",
        " yes",
        &format!("{} yes", &code[1..]),
        &format!("{} yes", request["id"].as_str().unwrap()),
    ] {
        phone.press(&allow, Some(wrong));
    }
    phone.press(&deny, None);
    phone.press(&allow, None);
    assert!(refusal(hook).unwrap().contains("The user declined") && !sandbox.exists("ran"));

    let (hook, request) = sandbox.hold("s1", "second");
    let late = phone.message("$ second")["actions"][0].clone();
    sandbox.answer(&request, "no").ok();
    assert!(refusal(hook).is_some());

    let (hook, _) = sandbox.hold("s1", "third");
    let own = phone.message("$ third")["actions"][1].clone();
    for button in [&allow, &late, &own] {
        phone.press(button, None);
    }
    assert!(refusal(hook).is_some());

    wait_for("the listeners to leave", || sandbox.processes_running("phone --send").is_empty());
    assert_eq!(
        sandbox
            .command("grep")
            .args(["-r", code])
            .args([&sandbox.home, &sandbox.project])
            .run()
            .code,
        1
    );
}

#[test]
fn an_answer_arrives_after_the_server_was_away_and_secrets_stay_here() {
    let mut phone = Phone::new();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let (hook, _) = phone.sandbox.hold("s1", &format!("login {token}"));
    let message = phone.message("$ login");
    assert!(!message.to_string().contains(&token), "{message}");
    phone.server.child.kill().unwrap();
    phone.server.child.wait().unwrap();
    phone.server = start_server(&phone.sandbox);
    phone.press(&message["actions"][0], None);
    assert_eq!(refusal(hook), None);

    // With a long reason too, all of a call that can be allowed comes before Android's cut.
    phone
        .sandbox
        .user_hook("tool_use/sync-careful.sh", &format!("tenter reply --ask {}", "é".repeat(400)));
    let _fitting = phone.sandbox.hold("s2", &format!("echo {}", "y".repeat(993)));
    let message = phone.message("$ echo y");
    assert!(
        message["actions"][0]["label"] == "Allow"
            && message["message"].as_str().unwrap().len() < 1190
    );
    let _long = phone.sandbox.hold("s1", &format!("echo {}", "x".repeat(994)));
    let buttons = &phone.message("Too long to allow")["actions"];
    assert!(buttons[0]["label"] == "Deny" && buttons[1].is_null());
}

#[test]
fn the_set_up_keeps_its_topic_and_names_what_is_wrong() {
    let Phone { sandbox, topic, .. } = &Phone::new();
    let file = sandbox.home.join(".config/tenter/phone-url");
    sandbox.write(&file, format!("\u{feff} {topic}/\r\n"));
    sandbox.tenter(&["phone"]).ok().saying(&[topic]);
    sandbox.tenter(&["phone", "ntfy.sh"]).exits(2).matches_snapshot();
    sandbox.tenter(&["phone", "http://127.0.0.1:1"]).exits(1).saying(&["did not take the message"]);
    assert_eq!(sandbox.read(&file).trim(), topic);
    assert!(!sandbox.tenter(&["phone", "--renew"]).ok().says(topic));
    sandbox.tenter(&["disable", "alert", "phone.sh", "--user"]).ok();
}

#[test]
fn the_servers_daily_limit_is_named_as_the_cause() {
    let mut sandbox = Sandbox::new();
    let _network = lab::enter_own_network(&mut sandbox);
    let _server = start_server_with(&sandbox, "visitor-message-daily-limit: 1");
    sandbox.tenter(&["phone", SERVER]).ok().matches_snapshot();
    let refused = sandbox.tenter(&["phone"]).exits(1).matches_snapshot();
    assert!(!refused.says("phone-token"));
}
