//! Agents that wake themselves.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Agent, Lab, wait_for};
use crate::{on_agents, peculiar_to};

/// By Tenter's full path, since Codex's login shell forgets the lab's `PATH`.
fn write_reminder(lab: &Lab, options: &str) {
    let tenter = lab.bin.join("tenter");
    lab.script(
        "remind",
        &format!(
            "{} callback set --after 1s {options} 'SAY woken' > saying 2>&1; mv saying said",
            tenter.display()
        ),
    );
}

fn an_agent_is_woken_twice(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    lab.record_event("user_message");
    write_reminder(&lab, "--times 2");
    let launch = lab.launch();
    let ui = if agent == Agent::Codex { launch.asking() } else { launch }.open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready"]);
    if agent == Agent::Codex {
        ui.submit("ESCALATE ./remind");
        ui.approve();
    } else {
        ui.submit("RUN ./remind");
    }
    ui.wait_for("the answer", || !lab.read("said").is_empty());
    assert!(lab.read("said").contains("2 times"), "{}", lab.read("said"));
    let prompts = lab.wait_until_fired("user_message", 3);
    assert_eq!([&prompts[1]["prompt"], &prompts[2]["prompt"]], ["SAY woken"; 2]);
    assert!(lab.callbacks().is_empty());
}
on_agents!(an_agent_is_woken_twice, Agent::has_ui);

on_agents!(without_a_pane_its_hook_or_plugin_wakes_it, |agent| {
    agent == Agent::Claude || agent.facts().has_plugin
});
fn without_a_pane_its_hook_or_plugin_wakes_it(agent: Agent) {
    let mut lab = Lab::connected(agent).with_daemon();
    lab.set_env("TERM", "xterm-256color");
    lab.record_event("agent_complete");
    write_reminder(&lab, "--times 2");
    // A terminal that is neither tmux nor the relay.
    let line = shlex::try_join(lab.launch().words(&[]).iter().map(String::as_str)).unwrap();
    let mut command =
        lab.command("script").args(["-qfc", &format!("stty rows 30 cols 100; {line}")]);
    command = command.arg(lab.root.join("screen"));
    let mut command = command.into_command();
    let mut terminal = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut keys = terminal.stdin.take().unwrap();
    let shows = |text: &str| {
        let mut screen = tenter::terminal::emulator::Emulator::new(30, 100);
        screen.feed(&std::fs::read(lab.root.join("screen")).unwrap_or_default());
        screen.screen().contains(text)
    };
    wait_for("its input box", || shows(agent.facts().ready));
    if !agent.facts().starts_late {
        lab.statuses().wait_for(&["ready"]);
    }
    keys.write_all(b"\x1b[200~RUN ./remind\x1b[201~").unwrap();
    wait_for("the prompt", || shows("RUN ./remind"));
    keys.write_all(b"\r").unwrap();
    wait_for("the answer", || !lab.read("said").is_empty());
    assert!(lab.read("said").contains("2 times"), "{}", lab.read("said"));
    lab.wait_until_fired("agent_complete", 3);
    assert!(lab.callbacks().is_empty() && lab.statuses().rows()[0]["pane"].is_null());
    assert!(lab.model_saw("SAY woken"));
    terminal.kill().and_then(|()| terminal.wait()).unwrap();
    wait_for("the hook to end", || lab.processes_running(" --wake").is_empty());
}

peculiar_to!(Claude, a_callback_stays_out_of_claude_s_permission_dialog);
fn a_callback_stays_out_of_claude_s_permission_dialog() {
    let lab = Lab::connected(Agent::Claude).with_daemon();
    let ui = lab.launch().asking().open();
    ui.submit("RUN touch approved");
    ui.wait_for_permission_dialog();
    lab.statuses_in(lab.tmux()).wait_for(&["permission"]);
    // Typed into the dialog, the digit or the Enter would approve.
    lab.tenter(&["callback", "set", "--session", &ui.id, "--after", "1s", "1 wake-up"]).ok();
    ui.wait_for("it to fall due", || lab.tenter(&["callback", "list"]).says("when idle"));
    lab.tenter(&["wait", &ui.id, "--for", "running,finished", "--timeout", "3"]).exits(124);
    assert_eq!(lab.callbacks()[0]["fired"], 0);
    ui.deny();
    ui.wait_for("the callback", || lab.model_saw("1 wake-up"));
    assert!(!lab.exists("approved"));
}

peculiar_to!(Codex, from_codex_s_sandbox_the_hook_sets_it);
fn from_codex_s_sandbox_the_hook_sets_it() {
    let lab = Lab::connected(Agent::Codex).with_daemon();
    let ui = lab.open();
    write_reminder(&lab, "");
    ui.submit("RUN ./remind; cat said");
    ui.wait_for("the advice", || lab.model_saw("write it directly in the command line"));
    assert!(lab.callbacks().is_empty());
    ui.wait_until_ready();
    ui.submit("RUN ../bin/tenter callback set --after 1s 'SAY woken'");
    ui.wait_for_text("• woken");
    assert!(lab.model_saw("Receipt") && lab.model_saw("wakes session"));
}

peculiar_to!(Codex, under_codex_s_shared_server_it_finds_the_session_that_called);
fn under_codex_s_shared_server_it_finds_the_session_that_called() {
    let lab = Lab::connected(Agent::Codex).with_daemon();
    let launch = || lab.launch().asking().unreviewed();
    launch().command(&["app-server", "daemon", "start"]).run().ok();
    let other = launch().start();
    other.answer("Hooks need review", &["Down", "Enter"]);
    other.wait_until_ready();
    let caller = launch().open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready", "ready"]);
    other.say("hello");
    write_reminder(&lab, "");
    caller.submit("ESCALATE ./remind");
    caller.approve();
    caller.wait_for("the answer", || !lab.read("said").is_empty());
    assert!(lab.read("said").contains("once"), "{}", lab.read("said"));
    caller.wait_for_text("• woken");
    let rows = lab.statuses().rows();
    assert!(rows.len() == 2 && rows[0]["pid"] == rows[1]["pid"], "{rows:#?}");
    assert!(!other.screen().contains("woken"));
}
