//! An agent is one session with its pane, however it was started.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::status::word;
use crate::support::{Agent, Lab, Ui, wait_for};
use crate::{on_agents, peculiar_to};

const SANDBOX: &str = r#"exec unshare -pf --mount-proc "$@""#;
const ADD_ON: &str = r#"SHELL=/bin/bash exec script -qc "${*@Q}" /dev/null"#;

fn watched(agent: Agent) -> Lab {
    let lab = Lab::connected(agent).with_daemon();
    lab.write(lab.home.join(".config/tenter/config.toml"), "[alerts]\ndelay = 0\n");
    for event in ["alert", "session_end"] {
        lab.record_event(event);
    }
    lab.script("hold", "touch held; until [ -e go ]; do sleep 0.1; done");
    lab
}

/// Starts the agent through a script, which gets its command line.
fn open_through(lab: &Lab, name: &str, code: &str) -> Ui {
    let wrapper = lab.script(lab.root.join("wrappers").join(name), &format!("#!/bin/bash\n{code}"));
    lab.launch().asking().env("LAB_WRAP", wrapper.to_str().unwrap()).open()
}

/// Each as its reason and its pane.
fn alerts(lab: &Lab) -> Vec<String> {
    lab.fired("alert").iter().map(|alert| format!("{} {}", word(alert), alert["pane"])).collect()
}

fn one_session_with_its_pane(agent: Agent, name: &str, code: &str) {
    let lab = watched(agent);
    let (ui, statuses) = (open_through(&lab, name, code), lab.statuses_in(lab.tmux()));
    let is_alone = |reason: &str| {
        let fits =
            |rows: &[Value]| matches!(rows, [row] if word(row) == reason && row["pane"] == ui.id);
        let rows = statuses.try_wait(fits);
        rows.unwrap_or_else(|rows| panic!("not {reason}: {rows:#?}\n{}", ui.screen())).remove(0)
    };
    let mut expected = Vec::new();
    let mut alerted = |reason: &str| {
        expected.push(format!("{reason} {:?}", ui.id));
        lab.wait_until_fired("alert", expected.len());
        assert_eq!(alerts(&lab), expected);
    };
    is_alone("ready");
    let asks = agent.facts().permission.is_some();
    let prompt =
        if asks { agent.prompt_needing_approval("./hold") } else { "RUN ./hold".to_owned() };
    lab.tenter(&["send", &ui.id, &prompt, "--timeout", "60"]).ok();
    if asks {
        is_alone("permission");
        alerted("permission");
        ui.approve();
    }
    wait_for("the command", || lab.exists("held"));
    is_alone("working");
    lab.write("go", "");
    let row = is_alone("finished");
    alerted("finished");
    assert!(row["guarded"] == true && lab.fired("session_end").is_empty(), "{row}");

    ui.submit("SLOW 100");
    is_alone("working");
    // It fails unless the row has the pid that is valid out here.
    let mut pid = u32::try_from(row["pid"].as_u64().unwrap()).unwrap();
    if agent == Agent::Qwen && code == ADD_ON {
        // That is its launcher. The agent below would live on, and report a proper end as the pty
        // closes.
        let qwens = lab.processes_running("qwen-code/cli.js");
        let child_of = |parent: u32| {
            let children = lab.read(format!("/proc/{parent}/task/{parent}/children"));
            children.split_whitespace().flat_map(str::parse).find(|child| qwens.contains(child))
        };
        pid = std::iter::successors(child_of(pid), |pid| child_of(*pid)).last().unwrap();
    }
    lab.signal(pid, Signal::KILL);
    statuses.try_wait(|rows| rows.iter().any(|row| word(row) == "lost")).unwrap();
    lab.wait_until_fired("session_end", 1);
}

fn in_a_sandbox(agent: Agent) {
    one_session_with_its_pane(agent, "sandbox", SANDBOX);
}
on_agents!(in_a_sandbox, Agent::has_ui);

fn behind_a_script_of_its_own_name(agent: Agent) {
    // `npx` too puts a shell in between.
    one_session_with_its_pane(agent, agent.name(), r#"sh -c '"$@"; :' sh "$@"; :"#);
}
on_agents!(behind_a_script_of_its_own_name, Agent::has_ui);

fn on_a_pty_of_an_add_on(agent: Agent) {
    one_session_with_its_pane(agent, "add-on", ADD_ON);
}
on_agents!(on_a_pty_of_an_add_on, Agent::has_ui);

peculiar_to!(Claude, in_a_sandbox_with_its_own_host_name_and_no_controlling_terminal);
fn in_a_sandbox_with_its_own_host_name_and_no_controlling_terminal() {
    let code = r#"exec unshare -upf --mount-proc setsid sh -c 'hostname box; "$@"; :' sh "$@""#;
    one_session_with_its_pane(Agent::Claude, "sandbox", code);
}

peculiar_to!(Claude, under_another_name);
fn under_another_name() {
    let lab = watched(Agent::Claude);
    let ui =
        open_through(&lab, "start", r#"ln -s "$(command -v "$1")" ~/2.1.0; exec ~/2.1.0 "${@:2}""#);
    lab.tenter(&["daemon", "start"]).ok();
    ui.submit(&Agent::Claude.prompt_needing_approval("./hold"));
    ui.approve();
    let placed =
        |rows: &[Value]| matches!(rows, [row] if word(row) == "working" && row["pane"] == ui.id);
    lab.statuses().try_wait(placed).unwrap();
}

peculiar_to!(Codex, a_sandbox_s_own_daemon_reads_the_pane_while_nothing_runs_outside);
fn a_sandbox_s_own_daemon_reads_the_pane_while_nothing_runs_outside() {
    let lab = watched(Agent::Codex);
    let ui = open_through(&lab, "sandbox", SANDBOX);
    ui.say("hello");
    // Only the screen tells of this.
    ui.submit("FAIL 500");
    wait_for("the alert", || alerts(&lab).contains(&format!("api {:?}", ui.id)));
    assert_eq!(lab.statuses().wait_for(&["api"])[0]["pane"], ui.id);
}

peculiar_to!(Pi, under_tenter_run_in_a_sandbox);
fn under_tenter_run_in_a_sandbox() {
    one_session_with_its_pane(
        Agent::Pi,
        "sandbox",
        &format!(r#"set -- tenter run "$@"; {SANDBOX}"#),
    );
}

peculiar_to!(Claude, under_tenter_run_on_a_pty_of_an_add_on);
fn under_tenter_run_on_a_pty_of_an_add_on() {
    one_session_with_its_pane(
        Agent::Claude,
        "add-on",
        &format!(r#"set -- tenter run "$@"; {ADD_ON}"#),
    );
}

peculiar_to!(Codex, in_a_sandbox_that_also_holds_codex_s_shared_server);
fn in_a_sandbox_that_also_holds_codex_s_shared_server() {
    let lab = watched(Agent::Codex);
    let code =
        r#"exec unshare -pf --mount-proc sh -c '"$1" app-server daemon start; "$@"; :' sh "$@""#;
    let wrapper = lab.script(lab.root.join("sandbox"), code);
    let ui = lab.launch().asking().unreviewed().env("LAB_WRAP", wrapper.to_str().unwrap()).start();
    ui.answer("Hooks need review", &["Down", "Enter"]);
    ui.wait_until_ready();
    let statuses = lab.statuses_in(lab.tmux());
    let own_pid = statuses.wait_for(&["ready"])[0]["pid"].clone();
    ui.submit(&Agent::Codex.prompt_needing_approval("./hold"));
    ui.approve();
    let placed = |rows: &[Value]| {
        matches!(rows,
        [row] if word(row) == "working" && row["pane"] == ui.id && row["guarded"] == true)
    };
    assert_ne!(
        statuses.try_wait(placed).unwrap()[0]["pid"],
        own_pid,
        "the server runs the session"
    );
}
