//! The status that hooks and processes give.

use serde_json::Value;

use crate::sandbox::{Running, Sandbox, wait_for};

/// Hands each message to its hook through `cmd`, as agents do, and then waits.
const AGENT: &str = r#"
const [binary, ...messages] = process.argv.slice(2);
for (const input of messages)
  require("child_process").execSync(`"${binary}" hook claude`, { input });
setInterval(() => {}, 1000);
"#;

#[track_caller]
fn wait_for_reason(sandbox: &Sandbox, reason: &str) -> Value {
    let row = || sandbox.tenter(&["status", "--json"]).ok().json().get(0).cloned();
    wait_for(reason, || row().filter(|row| row["reason"] == reason))
}

#[test]
fn a_session_is_found_through_its_shell_and_its_death_is_seen() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.remove("TENTER_DAEMON");
    sandbox.user_hook("session_end/note.cmd", "echo %TENTER_AGENT%>ended");
    let script = sandbox.write(sandbox.root.join("claude.js"), AGENT);
    let messages = ["SessionStart-startup", "UserPromptSubmit"]
        .map(|name| sandbox.message("claude", name).to_string());
    let mut node = sandbox.command(which::which("node").unwrap());
    let agent = Running::start(node.arg(script).arg(&sandbox.binary).args(messages), "");

    let row = wait_for_reason(&sandbox, "working");
    assert!(row["pid"] == agent.child.id() && row["agent"] == "claude", "{row}");
    wait_for("the daemon", || (sandbox.tenter(&["daemon", "status"]).code == 0).then_some(()));

    drop(agent);

    wait_for("the script", || sandbox.read("ended").contains("claude").then_some(()));
    wait_for_reason(&sandbox, "lost");
    sandbox.tenter(&["daemon", "stop"]).ok().saying("has stopped");
}

#[test]
fn a_waiting_call_is_answered_from_another_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write(
        sandbox.home.join("AppData/Roaming/tenter/config.toml"),
        "[requests]\r\nheadless = true\r\n",
    );
    sandbox.user_hook("tool_use/sync-a.cmd", "tenter reply --ask think-twice");
    let hook = sandbox.start_hook("codex", &sandbox.message("codex", "PreToolUse"));

    let row = wait_for_reason(&sandbox, "permission");
    sandbox.tenter(&["answer", row["id"].as_str().unwrap(), "no"]).ok();

    assert!(hook.wait().ok().refusal().unwrap().contains("think-twice"));
}

#[test]
fn what_needs_a_terminal_says_so() {
    let sandbox = Sandbox::new();
    for args in [&["send", "a", "hello"][..], &["jump"], &["interrupt", "a"], &["callback", "list"]]
    {
        assert_eq!(sandbox.tenter(args).saying("on Windows, Tenter cannot").code, 1);
    }
}

#[test]
fn an_agent_may_not_switch_its_gates_off() {
    let sandbox = Sandbox::new();
    let tries = concat!(
        r#"require("child_process").execSync(`"${process.argv[2]}" off --for 1m`, "#,
        r#"{ stdio: "inherit" })"#,
    );
    let script = sandbox.write(sandbox.root.join("claude.js"), tries);
    let mut node = sandbox.command(which::which("node").unwrap());

    Running::start(node.arg(script).arg(&sandbox.binary), "").wait().saying("runs below claude");

    sandbox.tenter(&["off", "--for", "1m"]).ok();
}
