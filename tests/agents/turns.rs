//! The end of a turn, and how often each event fires.

use serde_json::json;

use crate::support::Agent;
use crate::trace::{Traced, demand, refuse, refuse_if_it_holds};
use crate::{on_agents, peculiar_to};

on_agents!(text_beside_a_tool_call_ends_no_turn);
fn text_beside_a_tool_call_ends_no_turn(agent: Agent) {
    let lab = Traced::connected(agent);
    // Some agents read Claude Code's settings too. That must not make a second session.
    lab.tenter(&["connect", "claude"]).ok();
    let _gate = lab.gate("agent_complete", "echo *.made >>at-the-end");

    lab.headless("NARRATE RUN touch 1.made THEN NARRATE RUN touch 2.made THEN SAY all-done").ok();

    assert_eq!(lab.lines("at-the-end"), ["1.made 2.made"]);
    assert!(lab.only("agent_complete")["message"].as_str().unwrap().contains("all-done"));
    let session = lab.only("session_start")["session"].clone();
    for event in lab.lifecycle() {
        let payload = lab.only(event);
        assert_eq!((&payload["agent"], &payload["session"]), (&json!(agent.name()), &session));
    }
}

on_agents!(a_failed_gate_sends_the_agent_back);
fn a_failed_gate_sends_the_agent_back(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("agent_complete", &demand("tests"));
    lab.project_hook(
        "agent_complete/after.sh",
        "echo \"$(tenter get attempt) $(ls tests)\" >>finished",
    );

    lab.headless("SAY ready").ok();

    lab.settle();
    assert!(lab.exists("tests"));
    assert_eq!(lab.lines("finished"), ["2 tests"], "{}", lab.summary());
    lab.assert_headless_prompt("SAY ready");
    assert_eq!(lab.events("agent_run_start").len(), lab.events("user_message").len());
}

on_agents!(a_gate_that_always_fails_gets_five_tries);
fn a_gate_that_always_fails_gets_five_tries(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate(
        "agent_complete",
        &format!("echo $(tenter get attempt) >>tries; {}", refuse("never-good")),
    );
    lab.project_hook("agent_complete/after.sh", "touch finished");

    let output = lab.headless("SAY ready").ok();

    lab.settle();
    assert_eq!(lab.lines("tries"), ["1", "2", "3", "4", "5"]);
    assert!(!lab.exists("finished"));
    lab.assert_headless_prompt("SAY ready");
    assert!(
        !agent.facts().headless_tells.contains(&"agent_complete") || output.says("gave up"),
        "{output}"
    );
}

// Offline, `droid exec` exits at once when told to resume.
on_agents!(a_resumed_session_starts_once_under_its_old_id, |agent| agent != Agent::Droid);
fn a_resumed_session_starts_once_under_its_old_id(agent: Agent) {
    let lab = Traced::connected(agent);
    lab.headless("SAY first").ok();
    let start = lab.only("session_start");
    assert_eq!(start["source"], "startup");

    let id = start["session"].as_str().unwrap();
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    if agent.headless_reports("user_message") {
        lab.launch().resuming(id).headless("SAY hunter2");
        assert_eq!(lab.only("hook_failed")["session"], id);
    }
    lab.reset();
    let second = lab.launch().resuming(id).headless("SAY second");
    assert!(!lab.model_saw("hunter2"), "the refused prompt was stored");

    let again = lab.only("session_start");
    assert_eq!((&again["session"], &again["source"]), (&json!(id), &json!("resume")));
    assert_eq!((lab.events("agent_complete").len(), second.code), (1, 0), "{second}");
}

on_agents!(a_failure_that_is_retried_ends_no_turn, |agent| agent.facts().reports_retries);
fn a_failure_that_is_retried_ends_no_turn(agent: Agent) {
    let lab = Traced::connected(agent);

    lab.headless("STUMBLE 500").ok();

    assert_ne!(lab.only("api_error")["error"], "");
    lab.only("agent_complete");
}

peculiar_to!(Hermes, hermes_one_shot_mode_is_gated_too);
fn hermes_one_shot_mode_is_gated_too() {
    let lab = Traced::connected(Agent::Hermes);
    let _gates = [
        lab.gate("user_message", &refuse_if_it_holds("hunter2")),
        lab.gate(
            "tool_use",
            "case $TENTER_COMMAND in *doubtful) tenter reply --ask are-you-sure;; esac",
        ),
        lab.gate("agent_complete", &demand("tests")),
    ];

    let refused = lab.launch().command(&["-z", "SAY hunter2"]).run();
    let output = lab.launch().command(&["-z", "RUN touch doubtful"]).run().ok();

    assert!(refused.says("holds-a-key") && !lab.model_saw("hunter2"), "{refused}");
    assert!(output.says("are-you-sure") && !lab.exists("doubtful"), "{output}");
    assert!(lab.exists("tests"));
}

peculiar_to!(Hermes, a_hermes_whose_turn_cannot_be_wrapped_is_still_observed_and_its_tools_gated);
fn a_hermes_whose_turn_cannot_be_wrapped_is_still_observed_and_its_tools_gated() {
    let lab = Traced::connected(Agent::Hermes);
    let plugin = lab.home.join(".hermes/plugins/tenter/__init__.py");
    lab.write(&plugin, lab.read(&plugin).replace("\"run_conversation\"", "\"renamed_since\""));
    let _gates =
        [lab.gate("tool_use", &refuse("not-here")), lab.gate("user_message", &refuse("too-late"))];

    let output = lab.headless("RUN touch made").ok();

    assert!(
        !lab.exists("made") && lab.model_saw("not-here") && output.says("too-late"),
        "{output}"
    );
    for event in lab.lifecycle() {
        lab.only(event);
    }
}
