//! Situations in which a status is easily wrong.

use serde_json::Value;

use crate::support::status::word;
use crate::support::{Agent, Lab, wait_for};
use crate::{on_agents, peculiar_to};

fn watched(agent: Agent) -> Lab {
    let lab = Lab::connected(agent).with_daemon();
    lab.write(lab.home.join(".config/tenter/config.toml"), "[alerts]\ndelay = 0\n");
    lab.record_event("alert");
    lab.record_event("status_change");
    lab
}

fn reasons(lab: &Lab, event: &str) -> Vec<String> {
    lab.fired(event).iter().map(|payload| word(payload).to_owned()).collect()
}

peculiar_to!(Gemini, esc_in_an_agent_that_reports_nothing_raises_no_alert);
fn esc_in_an_agent_that_reports_nothing_raises_no_alert() {
    let lab = watched(Agent::Gemini);
    let ui = lab.open();
    ui.submit("SLOW 100");
    ui.wait_for_text("tick");
    ui.interrupt();
    lab.statuses().wait_for(&["interrupted"]);
    ui.say("after");
    lab.wait_until_fired("alert", 1);
    assert_eq!(reasons(&lab, "alert"), ["finished"]);
}

fn a_turn_that_ends_with_subagents_at_work_is_background_and_no_alert_yet(agent: Agent) {
    let lab = watched(agent);
    lab.script("hold", "until [ -e go ]; do sleep 0.1; done");
    let ui = lab.open();
    ui.submit("SUBAGENT RUN ./hold");
    lab.statuses().wait_for(&["background"]);
    // Without the daemon, `status` looks for itself and waits for any doubt to settle.
    lab.tenter(&["daemon", "stop"]).ok();
    assert_eq!(
        (lab.statuses().words(), reasons(&lab, "alert")),
        (vec!["background".to_owned()], vec![])
    );
    lab.write("go", "");
    lab.statuses().wait_for(&["finished"]);
    wait_for("the alert", || reasons(&lab, "alert") == ["finished"]);
}
on_agents!(a_turn_that_ends_with_subagents_at_work_is_background_and_no_alert_yet, |agent| agent
    .facts()
    .has_background_subagents);

peculiar_to!(Pi, an_attempt_that_pi_retries_with_success_is_one_finished_and_no_error);
fn an_attempt_that_pi_retries_with_success_is_one_finished_and_no_error() {
    let lab = watched(Agent::Pi);
    lab.record_event("api_error");
    let ui = lab.open();
    ui.submit("STUMBLE 500");
    lab.wait_until_fired("api_error", 1);
    lab.wait_until_fired("alert", 1);
    lab.wait_until_fired("status_change", 3);
    let mut changes = reasons(&lab, "status_change");
    changes.sort();
    assert_eq!(changes, ["finished", "ready", "working"]);
}

peculiar_to!(Claude, a_nested_agent_that_stops_leaves_its_parent_running);
fn a_nested_agent_that_stops_leaves_its_parent_running() {
    let lab = watched(Agent::Claude);
    lab.script(
        "nest",
        "claude -p 'SAY inner' < /dev/null > inner; until [ -e go ]; do sleep 0.1; done",
    );
    let ui = lab.open();
    ui.submit("RUN ./nest");
    let rows = lab.statuses().wait_for(&["working", "done"]);
    assert!(rows[0]["pane"] == ui.id && rows[1]["pane"].is_null(), "{rows:#?}");
    lab.write("go", "");
    lab.statuses().wait_for(&["finished", "done"]);
    assert_eq!(lab.read("inner").trim(), "inner");
}

fn a_trust_dialog_before_any_hook_needs_the_user(agent: Agent) {
    let lab = Lab::connected(agent);
    let ui = lab.launch().asking().untrusted().start();
    let row = lab.statuses_in(lab.tmux()).wait_for(&["question"]).remove(0);
    assert!(row["pane"] == ui.id && row["guarded"] == false, "{row}");
    assert!(ui.screen().to_lowercase().contains("trust"));
}
on_agents!(a_trust_dialog_before_any_hook_needs_the_user, |agent| agent.facts().asks_for_trust);

peculiar_to!(Codex, two_codex_sessions_under_its_shared_daemon_get_two_records_and_their_own_panes);
fn two_codex_sessions_under_its_shared_daemon_get_two_records_and_their_own_panes() {
    let lab = Lab::connected(Agent::Codex).with_daemon();
    let starter = lab.tmux().new_window();
    let start = lab.launch().asking().unreviewed().words(&["app-server", "daemon", "start"]);
    lab.write(
        lab.root.join("start-server"),
        shlex::try_join(start.iter().map(String::as_str)).unwrap(),
    );
    starter.enter(&format!("sh {}/start-server; echo server-$?", lab.root.display()));
    starter.wait_for_text("server-0");
    let first = lab.launch().asking().unreviewed().start();
    first.answer("Hooks need review", &["Down", "Enter"]);
    first.wait_until_ready();
    let second = lab.launch().asking().unreviewed().open();
    let statuses = lab.statuses_in(lab.tmux());
    statuses.wait_for(&["ready", "ready"]);

    first.submit("SLOW 100");
    second.submit("ESCALATE touch x");
    let placed = |rows: &[Value]| {
        let is = |row: &Value, reason, pane: &str| {
            word(row) == reason && row["pane"] == pane && row["guarded"] == true
        };
        matches!(rows, [asking, working] if is(asking, "permission", &second.id) && is(working,
            "working", &first.id))
    };
    let rows = statuses.try_wait(placed).unwrap();
    assert!(
        rows[0]["pid"] == rows[1]["pid"]
            && rows[0]["session"] != rows[1]["session"]
            && rows[0]["cwd"] == rows[1]["cwd"],
        "{rows:#?}"
    );
    second.approve();
    assert_eq!(statuses.wait_for(&["finished", "working"])[0]["pane"], second.id);
}

peculiar_to!(Hermes, hermes_s_other_ui_is_read_too);
fn hermes_s_other_ui_is_read_too() {
    let lab = Lab::connected(Agent::Hermes).with_daemon();
    lab.script("hold", "until [ -e go ]; do sleep 0.1; done");
    let (ui, statuses) =
        (lab.launch().asking().args(&["--tui"]).open(), lab.statuses_in(lab.tmux()));
    assert_eq!(statuses.wait_for(&["ready"])[0]["pane"], ui.id);
    ui.submit(&Agent::Hermes.prompt_needing_approval("./hold"));
    statuses.wait_for(&["permission"]);
    ui.approve();
    statuses.wait_for(&["working"]);
    lab.write("go", "");
    assert_eq!(statuses.wait_for(&["finished"])[0]["pane"], ui.id);
}

peculiar_to!(Hermes, hermes_s_silent_exit_still_ends_its_session_once);
fn hermes_s_silent_exit_still_ends_its_session_once() {
    let lab = watched(Agent::Hermes);
    lab.record_event("session_end");
    lab.launch().command(&["-z", "SAY hello"]).run().ok();
    lab.statuses().wait_for(&["done"]);
    lab.wait_until_fired("session_end", 1);
}

fn resume_brings_back_the_conversation(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.headless("SAY remember-this").ok();
    let row = lab.statuses().wait_for(&["done"]).remove(0);
    let resume = lab.script(
        lab.root.join("resume"),
        &format!("cd /; exec tenter resume {}", row["id"].as_str().unwrap()),
    );
    let ui = lab.launch().env("LAB_WRAP", resume.to_str().unwrap()).start();
    if agent == Agent::Codex {
        ui.answer("Hooks need review", &["Down", "Enter"]);
    }
    ui.wait_for_text("remember-this");
    // Without the lab's flags Claude has another footer, so the status tells when it is ready.
    let is_idle = |row: &Value| row["pane"] == ui.id && matches!(word(row), "ready" | "finished");
    lab.statuses_in(lab.tmux()).try_wait(|rows| rows.iter().any(is_idle)).unwrap();
    ui.submit("SAY once-more");
    let carries_both = |request: &Value| {
        ["remember-this", "once-more"].iter().all(|text| request.to_string().contains(text))
    };
    ui.wait_for("a request with both prompts", || lab.requests().iter().any(carries_both));
    let resumed = lab.statuses().wait_for(&["finished"]).remove(0);
    assert!(resumed["id"] == row["id"] && resumed["pane"] == ui.id, "{resumed}");
}
on_agents!(resume_brings_back_the_conversation, Agent::has_ui);

fn a_slow_mcp_server_at_the_start_is_no_turn(agent: Agent) {
    let lab = Lab::new(agent).with_daemon();
    lab.add_mcp_server();
    let server = lab.root.join("mcp-server");
    let slowly = format!("sleep 4; touch {}/started; exec", lab.project.display());
    lab.write(&server, lab.read(&server).replacen("exec", &slowly, 1));
    lab.tenter(&["connect", agent.name()]).ok();
    let statuses = lab.statuses_in(lab.tmux());
    let watch = statuses.tenter(&["watch", "--json"]).spawn();
    let ui = lab.open();
    wait_for("the server", || lab.exists("started"));
    statuses.wait_for(&["ready"]);
    assert!(!watch.stdout().contains("working"), "{}", watch.stdout());
    ui.say("hello");
    statuses.wait_for(&["finished"]);
}
// Kimi starts its servers only with the first prompt.
on_agents!(a_slow_mcp_server_at_the_start_is_no_turn, |agent| agent.has_ui()
    && agent != Agent::Kimi);

peculiar_to!(Codex, connect_foretells_codex_s_warning_about_hooks_in_two_files);
fn connect_foretells_codex_s_warning_about_hooks_in_two_files() {
    let lab = Lab::new(Agent::Codex);
    let config = lab.home.join(".codex/config.toml");
    lab.write(&config, "[hooks.state]\n");
    assert!(!lab.tenter(&["connect", "codex"]).ok().says("Codex warns"));
    assert!(!lab.headless("SAY one").ok().says("hooks.json"));

    let theirs = "\n[[hooks.Stop]]\nhooks = [{ type = \"command\", command = \"touch theirs\" }]\n";
    lab.write(&config, lab.read(&config) + theirs);
    for command in [&["connect", "codex"][..], &["doctor"]] {
        assert!(
            lab.tenter(command).says("config.toml has hooks too, so Codex warns at each start")
        );
    }
    lab.record_event("agent_complete");
    let output = lab.headless("SAY two").ok();
    assert!(output.says("hooks.json") && lab.exists("theirs"), "{output}");
    lab.wait_until_fired("agent_complete", 1);
}

on_agents!(an_approval_shows_at_once_without_a_terminal_to_read, |agent| {
    [Agent::Claude, Agent::OpenCode, Agent::Kilo, Agent::Omp, Agent::Hermes, Agent::Kimi]
        .contains(&agent)
});
fn an_approval_shows_at_once_without_a_terminal_to_read(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    lab.script("hold", "until [ -e go ]; do sleep 0.1; done");
    let pane = lab.tmux().new_window();
    pane.enter("unset TMUX TMUX_PANE");
    let ui = lab.launch().asking().start_in(pane);
    ui.wait_until_ready();
    let shows = |reason: &str| {
        let has_it = |row: &serde_json::Value| {
            crate::support::status::word(row) == reason && row["pane"].is_null()
        };
        lab.statuses().try_wait(|rows| rows.iter().any(has_it)).expect(reason);
    };

    ui.submit(&agent.prompt_needing_approval("./hold"));
    ui.wait_for_permission_dialog();
    shows("permission");
    ui.approve();

    shows("working");
}

peculiar_to!(Copilot, an_interrupt_is_known_without_the_screen_and_only_for_its_own_turn);
fn an_interrupt_is_known_without_the_screen_and_only_for_its_own_turn() {
    let lab = watched(Agent::Copilot);
    lab.record_event("agent_cancelled");
    let pane = lab.tmux().new_window();
    pane.enter("unset TMUX TMUX_PANE");
    let ui = lab.launch().start_in(pane);
    ui.wait_until_ready();
    ui.submit("SLOW 100");
    ui.wait_for_streaming();
    ui.interrupt();
    let row = lab.statuses().wait_for(&["interrupted"]).remove(0);
    assert_eq!((&row["source"], &row["pane"]), (&"file".into(), &Value::Null));

    // Before the model is called, it leaves no mark at all.
    ui.return_to_prompt();
    lab.user_hook("user_message/sync-hold.sh", "touch held; until [ -e go ]; do sleep 0.1; done");
    ui.submit("SLOW 99");
    wait_for("the gate", || lab.exists("held"));
    ui.interrupt();
    let aborts = || {
        lab.command("sh")
            .args(["-c", "grep -c '\"abort' ~/.copilot/session-state/*/events.jsonl"])
            .run()
    };
    wait_for("the interrupt", || aborts().stdout.trim() == "2");
    lab.write("go", "");
    lab.wait_until_fired("agent_cancelled", 2);
    lab.statuses().wait_for(&["interrupted"]);

    ui.return_to_prompt();
    ui.submit("SLOW 3");
    lab.wait_until_fired("alert", 1);
    assert_eq!(reasons(&lab, "alert"), ["finished"]);
    assert_eq!(lab.fired("agent_cancelled").len(), 2);
}
