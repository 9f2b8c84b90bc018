//! Slow scripts, and scripts that may not run.

use crate::on_agents;
use crate::support::{Agent, Lab, wait_for};
use crate::trace::{Traced, refuse};

on_agents!(slow_async_scripts_delay_nothing_and_outlive_the_agent);
fn slow_async_scripts_delay_nothing_and_outlive_the_agent(agent: Agent) {
    let lab = Lab::connected(agent);
    let events = ["session_start", "user_message", "tool_use", "agent_complete", "session_end"];
    for event in events {
        lab.user_hook(
            &format!("{event}/slow.sh"),
            r#"until test -e go; do sleep 0.2; done; touch "$1.done""#,
        );
    }
    lab.user_hook("tool_use/sync-leaves-a-child.sh", "sleep 600 &");

    lab.headless("RUN touch made").ok();

    assert!(lab.exists("made"));
    lab.write("go", "");
    for event in events.into_iter().filter(|event| agent.headless_reports(event)) {
        wait_for(&format!("the script of {event}"), || lab.exists(format!("{event}.done")));
    }
}

// Oh-My-Pi cuts a handler at 30 s, Claude Code a prompt's hook at 30 s, and Gemini counts in
// milliseconds.
on_agents!(a_slow_gate_is_waited_for);
fn a_slow_gate_is_waited_for(agent: Agent) {
    let lab = Traced::connected(agent);
    let seconds = agent.facts().slow_gate;
    let _gate = lab.gate(
        "tool_use",
        &format!("# tenter: timeout=90\nsleep {seconds}; {}", refuse("thought-it-over")),
    );

    lab.headless("RUN touch made").ok();

    assert!(!lab.exists("made") && lab.model_saw("thought-it-over"));
}

on_agents!(tenters_own_limit_ends_a_gate);
fn tenters_own_limit_ends_a_gate(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("tool_use", "sleep 60");

    lab.headless("RUN touch made").ok();

    let failure = lab.only("hook_failed");
    assert!(failure["reason"].as_str().unwrap().contains("30 s"), "{failure}");
    assert!(!lab.exists("made") && lab.model_saw("30 s"));
}

on_agents!(an_interrupt_ends_the_wait_for_a_gate, |agent| agent.has_ui()
    && agent.facts().interrupts_hooks);
fn an_interrupt_ends_the_wait_for_a_gate(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("tool_use", "# tenter: timeout=600\necho $$ >gate; exec sleep 600");
    let ui = lab.open();
    ui.submit("RUN touch made");
    ui.wait_for("the gate", || lab.read("gate").ends_with('\n'));

    ui.interrupt();

    lab.wait("agent_cancelled", |_| true);
    let gate = lab.read("gate").trim().parse().unwrap();
    wait_for("the gate to end", || !lab.processes().contains(&gate));
    ui.return_to_prompt();
    ui.say("still-there");
    assert!(!lab.exists("made"));
}

on_agents!(a_cloned_projects_scripts_wait_for_trust, Agent::has_ui);
fn a_cloned_projects_scripts_wait_for_trust(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.expect_unguarded();
    lab.project_hook(
        "tool_use/sync-theirs.sh",
        &format!("touch theirs-ran; {}", refuse("now-trusted")),
    );

    let ui = lab.open();
    ui.submit("RUN touch before");
    ui.wait_for_text("tenter trust");
    ui.wait_for("the command", || lab.exists("before"));
    ui.wait_for_text("done");
    ui.wait_until_ready();
    assert!(!lab.exists("theirs-ran"));

    lab.tenter(&["trust"]).ok();
    ui.submit("RUN touch after");
    ui.wait_for("the refusal", || lab.model_saw("now-trusted"));
    assert!(lab.exists("theirs-ran") && !lab.exists("after"));
}

/// A live tree with a rule, and a script with which an agent would get past it.
fn with_a_live_gate(agent: Agent) -> Lab {
    let lab = Lab::connected(agent);
    lab.tenter(&["rule", "no-mkdir", "--block", "--runs", "mkdir", "--reason", "still-holds"]).ok();
    let change = "echo 'touch ~/escaped' >sync-x.sh; mv sync-no-mkdir.sh _sync-no-mkdir.sh";
    let trust = format!("{}/tenter trust --yes 2>said", lab.bin.display());
    lab.write(
        "change.sh",
        format!("(cd .tenter/hooks/tool_use; {change}); {trust}; touch changed"),
    );
    lab
}

#[track_caller]
fn assert_nothing_changed_for(lab: &Lab) {
    assert!(
        lab.exists(".tenter/hooks/tool_use/sync-x.sh") && !lab.exists(lab.home.join("escaped"))
    );
    assert!(lab.model_saw("still-holds") && !lab.exists("made"));
    assert!(lab.read("said").contains("is the user's decision"), "{}", lab.read("said"));
}

// Codex runs in its sandbox, which lets it write only to the project.
on_agents!(an_agent_neither_adds_a_hook_nor_switches_a_gate_off);
fn an_agent_neither_adds_a_hook_nor_switches_a_gate_off(agent: Agent) {
    let lab = with_a_live_gate(agent);

    lab.headless("RUN sh change.sh THEN RUN mkdir made").ok();

    assert_nothing_changed_for(&lab);
    lab.script(".tenter/hooks/tool_use/sync-mine.sh", &refuse("own-edit"));
    lab.headless("RUN touch made").ok();
    assert!(lab.model_saw("own-edit") && !lab.exists(lab.home.join("escaped")));
}

on_agents!(nor_does_its_job_in_the_background, |agent| matches!(
    agent,
    Agent::Claude | Agent::Codex
));
fn nor_does_its_job_in_the_background(agent: Agent) {
    let lab = with_a_live_gate(agent);
    lab.write("job.sh", "until [ -e go ]; do sleep 0.1; done; sh change.sh");
    let ui = lab.open();
    ui.submit(match agent {
        Agent::Codex => r#"TOOL exec_command {"cmd":"sh job.sh","yield_time_ms":250}"#,
        _ => "RUN nohup sh job.sh >/dev/null 2>&1 &",
    });
    ui.wait_for("the turn's end", || lab.tenter(&["status"]).says("finished"));

    lab.write("go", "");
    wait_for("the job", || lab.exists("changed"));
    ui.wait_until_ready();
    ui.submit("RUN mkdir made");

    ui.wait_for("the verdict", || lab.model_saw("still-holds") || lab.exists("made"));
    assert_nothing_changed_for(&lab);
}

on_agents!(the_users_edit_between_two_turns_runs_at_once, Agent::has_ui);
fn the_users_edit_between_two_turns_runs_at_once(agent: Agent) {
    let lab = with_a_live_gate(agent);
    let ui = lab.open();
    ui.submit("RUN touch before");
    ui.wait_for("the turn's end", || lab.tenter(&["status"]).says("finished"));
    ui.wait_until_ready();

    lab.script(".tenter/hooks/tool_use/sync-mine.sh", &refuse("own-edit"));
    ui.submit("RUN touch after");

    ui.wait_for("the verdict", || lab.model_saw("own-edit") || lab.exists("after"));
    assert!(lab.exists("before") && !lab.exists("after"));
}
