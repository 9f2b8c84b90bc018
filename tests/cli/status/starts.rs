//! What a sandbox, a wrapper or another pty must not be taken for.
#![cfg(target_os = "linux")]

use super::{ASKING, Puppet, WORKING};
use crate::support::sandbox::{Running, repository};
use crate::support::{Sandbox, Tmux, wait_for};

const UNSHARE: [&str; 4] = ["-rpf", "--mount-proc", "--kill-child", "--"];

/// Runs `code` as Claude Code, which is the first process of a sandbox. `send NAME` calls a hook.
fn sandboxed(sandbox: &Sandbox, session: &str, code: &str) -> Running {
    for name in ASKING.iter().chain(&["PreToolUse-Bash"]) {
        let mut message = sandbox.payload("claude", name);
        message["session_id"] = session.into();
        sandbox.write(format!("{session}/{name}"), message.to_string());
    }
    let body =
        format!("send() {{ tenter hook claude <{session}/$1; }}; {code}; echo sent; sleep 600; :");
    sandbox
        .command("unshare")
        .args(UNSHARE)
        .arg(sandbox.script(format!("{session}/claude"), &body))
        .spawn()
}

#[test]
fn a_look_from_inside_a_sandbox_loses_no_session_outside() {
    let sandbox = Sandbox::new();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    puppet.send(&WORKING);
    sandbox.statuses().wait_for(&["working"]);
    let inside =
        |args: &[&str]| sandbox.command("unshare").args(UNSHARE).arg("tenter").args(args).run();
    assert_eq!(inside(&["status", "--json"]).ok().json()[0]["reason"], "working");
    assert_eq!(sandbox.statuses().words(), ["working"]);
}

#[test]
fn a_gate_in_a_sandbox_shows_as_checking_until_the_sandbox_is_killed() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-slow.sh", "touch gate; sleep 600");
    let mut agent = sandboxed(&sandbox, "s", "send UserPromptSubmit; send PreToolUse-Bash");
    wait_for("the gate", || sandbox.exists("gate"));
    // The first look takes the session over, and the second checks its hook.
    assert_eq!([sandbox.statuses().words(), sandbox.statuses().words()], [["checking"]; 2]);
    agent.child.kill().unwrap();
    sandbox.statuses().wait_for(&["lost"]);
}

#[test]
fn agents_with_one_pid_in_two_sandboxes_do_not_share_a_status_file() {
    let sandbox = Sandbox::new();
    let _agents = ["one", "two"].map(|session| {
        let agent = sandboxed(&sandbox, session, "send UserPromptSubmit");
        wait_for("the hook", || agent.stdout().contains("sent"));
        agent
    });
    sandbox.write(
        sandbox.home.join(".claude/sessions/1.json"),
        r#"{"sessionId":"two","status":"waiting"}"#,
    );
    let rows = sandbox.statuses().wait_for(&["question", "working"]);
    assert!(rows[0]["session"] == "two" && rows[0]["pid"] != rows[1]["pid"], "{rows:#?}");
}

#[test]
fn an_agent_in_a_part_of_another_program_s_screen_gets_no_pane() {
    let sandbox = Sandbox::new();
    let tmux = Tmux::start(&sandbox);
    let screen = repository("tests/recordings/pi/screens/running.txt");
    sandbox.script(sandbox.bin.join("pi"), &format!("cat {}; sleep 600; :", screen.display()));
    sandbox.link("nvim", "/usr/bin/script");
    let lines = [
        "nvim -qc pi /dev/null",
        "script -qc 'stty rows 10; pi' /dev/null",
        "script -qc pi /dev/null",
    ];
    let [_, _, whole] = lines.map(|line| {
        let pane = tmux.new_window();
        pane.enter(line);
        pane.wait_for_text("Working");
        pane
    });
    let rows = sandbox.statuses_in(&tmux).wait_for(&["working"]);
    assert_eq!(rows[0]["pane"], whole.id);
}
