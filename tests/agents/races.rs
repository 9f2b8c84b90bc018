//! Answers that come at the wrong moment. None may approve a call that the user did not see.

use rustix::process::Signal;

use crate::requests::Desk;
use crate::support::{Agent, Lab, wait_for};
use crate::{on_agents, peculiar_to};

fn has_a_dialog(agent: Agent) -> bool {
    agent.route("permission").is_some()
}

on_agents!(of_two_answers_at_once_the_first_counts, Agent::has_ui);
fn of_two_answers_at_once_the_first_counts(agent: Agent) {
    let desk = Desk::gated(agent, &[]);
    let request = desk.stop_at("contested");
    let id = request["id"].as_str().unwrap();
    let [yes, no] = ["yes", "no"]
        .map(|word| desk.lab.tenter_with(&["answer", id, word]).spawn())
        .map(crate::support::sandbox::Running::wait);
    assert_eq!(yes.code + no.code, 1, "{yes}\n{no}");
    assert!(yes.says("too late") != no.says("too late"));
    if yes.code == 0 {
        desk.makes("contested");
    } else {
        desk.model_gets("The user declined");
        assert!(!desk.lab.exists("contested"));
    }
}

on_agents!(an_answer_after_the_pane_s_touches_no_other_dialog, has_a_dialog);
fn an_answer_after_the_pane_s_touches_no_other_dialog(agent: Agent) {
    let desk = Desk::asking(agent, &[]);
    let Desk { lab, ui } = &desk;
    // No hook tells of the approval until the command ends.
    lab.write("w.sh", "until [ -e go ]; do sleep 0.1; done");
    ui.submit(&format!("{}; sh w.sh THEN {}", desk.prompt("a"), desk.prompt("a b")));
    let first = lab.request_about("sh w.sh");
    ui.approve();
    wait_for("the first call", || lab.exists("a"));
    lab.answer_is_late(&first, "no");

    lab.write("go", "");
    let second = lab.request_about("touch a b");
    ui.wait_for_permission_dialog();
    lab.answer_is_late(&first, "yes");
    lab.answer(&second, "no").ok();
    desk.model_gets("The user declined");
    assert!(!lab.exists("b"));
}

on_agents!(two_subagents_get_each_its_own_answer, |agent| agent.facts().has_background_subagents);
fn two_subagents_get_each_its_own_answer(agent: Agent) {
    let desk = Desk::gated(agent, &[]);
    let Desk { lab, ui } = &desk;
    ui.submit("REPEAT 2 SUBAGENT RUN touch part{n}");
    let records =
        || lab.command("sh").args(["-c", "cat ~/.local/state/tenter/records/*.json"]).run().stdout;
    ui.wait_for("two requests", || records().matches("call_id").count() == 2);
    let file_of = |request: &serde_json::Value| {
        request["tool"]["command"].as_str().unwrap().replace("touch ", "")
    };
    let first = lab.request_about("touch part");
    let (wanted, unwanted) =
        (file_of(&first), if file_of(&first) == "part1" { "part2" } else { "part1" });
    // The agent may show the other one first, which the status then follows.
    let (wanted, unwanted) = if lab.answer(&first, "yes").code == 0 {
        (&*wanted, unwanted)
    } else {
        lab.answer(&lab.request_about(&format!("touch {unwanted}")), "yes").ok();
        (unwanted, &*wanted)
    };
    let second = lab.request_about(&format!("touch {unwanted}"));
    ui.wait_for(wanted, || lab.exists(wanted));
    lab.answer(&second, "no").ok();
    desk.rests();
    assert!(!lab.exists(unwanted));
}

on_agents!(a_killed_agent_takes_its_request_along, Agent::has_ui);
fn a_killed_agent_takes_its_request_along(agent: Agent) {
    let desk = Desk::gated(agent, &[]);
    let (lab, request) = (&desk.lab, desk.stop_at("orphan"));
    let pid = u32::try_from(lab.statuses().rows()[0]["pid"].as_u64().unwrap()).unwrap();
    lab.signal(pid, Signal::KILL);
    wait_for("the agent to die", || !lab.processes().contains(&pid));
    lab.answer_is_late(&request, "yes");
    wait_for("the waiter to leave", || {
        ["tenter hook", "stand-by"].iter().all(|words| lab.processes_running(words).is_empty())
    });
    assert!(!lab.exists("orphan"));
}

on_agents!(a_killed_waiter_approves_nothing, |agent| agent.has_ui()
    && agent.route("ask") != Some("keys"));
fn a_killed_waiter_approves_nothing(agent: Agent) {
    let desk = Desk::gated(agent, &[]);
    let (lab, request) = (&desk.lab, desk.stop_at("unseen"));
    let waiters = || {
        let record =
            lab.command("sh").args(["-c", "cat ~/.local/state/tenter/records/*.json"]).run().stdout;
        let pid = record.split_once(r#""waiter":"#)?.1.split(',').next()?.parse::<u32>().ok();
        pid.filter(|pid| lab.processes_running("tenter hook").contains(pid))
    };
    wait_for("the waiter", || waiters().is_some());
    if agent.route("ask") == Some("waits") {
        desk.ui.wait_for_words("Tenter waits for you");
    }
    let waiter = waiters().unwrap();
    lab.signal(waiter, Signal::KILL);
    wait_for("the waiter to die", || !lab.processes().contains(&waiter));
    if agent.route("ask") == Some("waits") {
        desk.rests();
        lab.answer_is_late(&request, "yes");
        assert!(!lab.exists("unseen"));
    } else {
        // The agent's dialog is still open, and can still be answered.
        assert!(!lab.exists("unseen"));
        lab.answer(&request, "yes").ok();
        desk.makes("unseen");
    }
}

peculiar_to!(OpenCode, a_banner_that_is_painted_over_comes_back);
fn a_banner_that_is_painted_over_comes_back() {
    let desk = Desk::gated(Agent::OpenCode, &[]);
    let (ui, request) = (&desk.ui, desk.stop_at("patient"));
    ui.wait_for_words("Tenter waits for you");

    // A new size makes it draw every row.
    ui.tmux.run(&["resize-window", "-t", &ui.id, "-x", "120"]);
    ui.wait_for("the wider screen", || ui.screen().lines().any(|line| line.chars().count() > 110));
    ui.wait_for_words("Tenter waits for you");

    desk.lab.answer(&request, "yes").ok();
    desk.makes("patient");
    ui.wait_until_gone("Tenter waits for you");
}

on_agents!(a_killed_daemon_loses_no_request, Agent::has_ui);
fn a_killed_daemon_loses_no_request(agent: Agent) {
    let desk = Desk::gated(agent, &[]);
    let (lab, request) = (&desk.lab, desk.stop_at("patient"));
    wait_for("the daemon", || !lab.processes_running("tenter daemon").is_empty());
    lab.processes_running("tenter daemon")
        .into_iter()
        .for_each(|pid| lab.signal(pid, Signal::KILL));
    assert!(!lab.exists("patient"));
    lab.tenter_with(&["answer", request["id"].as_str().unwrap(), "yes"])
        .env("TENTER_DAEMON", "0")
        .run()
        .ok();
    desk.makes("patient");
}

on_agents!(a_call_that_waits_too_long_is_blocked_and_can_be_allowed, |agent| agent.has_ui()
    && agent.route("ask") == Some("waits"));
fn a_call_that_waits_too_long_is_blocked_and_can_be_allowed(agent: Agent) {
    let desk = Desk::gated(agent, &[]);
    let Desk { lab, ui } = &desk;
    lab.write(lab.home.join(".config/tenter/config.toml"), "[requests]\ntimeout = '1s'\n");
    ui.submit("RUN touch slow");
    desk.model_gets("The user did not answer in");
    ui.wait_until_gone("Tenter waits for you");
    assert!(!lab.exists("slow"));
    lab.tenter(&["allow"]).ok();
    desk.model_gets("The user has allowed");
    ui.submit("RUN touch slow");
    desk.makes("slow");
}

on_agents!(without_a_ui_an_ask_blocks_unless_it_is_told_to_wait);
fn without_a_ui_an_ask_blocks_unless_it_is_told_to_wait(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.tenter(&["rule", "careful", "--ask", "--runs", "touch", "--reason", "think-twice"]).ok();
    lab.headless("RUN touch alone");
    assert!(!lab.exists("alone") && lab.model_saw("think-twice"));

    lab.write(lab.home.join(".config/tenter/config.toml"), "[requests]\nheadless = true\n");
    let run =
        lab.launch().command(&[agent.facts().headless, &["RUN touch alone"]].concat()).spawn();
    lab.answer(&lab.request_about("think-twice"), "yes").ok();
    run.wait();
    assert!(lab.exists("alone"));
}
