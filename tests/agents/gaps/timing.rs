//! The differences in when events fire that several agents share.

use crate::on_agents;
use crate::support::Agent::{self, Claude, Codex, Copilot, Gemini, Grok, Kimi, Qwen};
use crate::trace::Traced;

on_agents!(seldom a_start_or_a_clear_is_told_at_once_or_with_the_next_prompt, |agent| {
    [Claude, Codex, Gemini, Copilot, Qwen, Kimi, Grok].contains(&agent)
});
fn a_start_or_a_clear_is_told_at_once_or_with_the_next_prompt(agent: Agent) {
    let lab = Traced::connected(agent);
    let ui = lab.open();
    let assert_told = |event, is_late| {
        if is_late {
            ui.type_text("a-draft");
            ui.wait_for_text("a-draft");
            ui.return_to_prompt();
            assert!(lab.events(event).is_empty(), "{}", lab.summary());
        } else {
            lab.wait(event, |_| true);
        }
        ui.say(event);
        lab.only(event);
    };
    assert_told("session_start", agent.facts().starts_late);

    ui.clear("end-of-session_start");
    assert_told("session_clear", [Codex, Copilot, Grok].contains(&agent));
}

on_agents!(seldom only_the_last_reply_of_a_turn_is_told, |agent| {
    [Claude, Codex, Copilot, Qwen, Grok].contains(&agent)
});
fn only_the_last_reply_of_a_turn_is_told(agent: Agent) {
    let lab = Traced::connected(agent);

    lab.headless("NARRATE RUN true THEN SAY last").ok();

    assert!(lab.model_saw("Let me do that."));
    assert_eq!(lab.only("api_response")["message"], "last");
}

on_agents!(seldom the_dialog_opens_while_its_gates_run, |agent| {
    [Claude, Copilot, Grok].contains(&agent)
});
fn the_dialog_opens_while_its_gates_run(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate =
        lab.gate("permission_request", "# tenter: timeout=600\ntouch judging; exec sleep 600");
    let ui = lab.launch().asking().open();

    ui.submit(&agent.prompt_needing_approval("touch made"));

    ui.wait_for("the gate", || lab.exists("judging"));
    ui.wait_for_permission_dialog();
    assert!(lab.seen("permission_request").is_empty(), "the gate has ended");
}

on_agents!(seldom a_gate_outlasts_an_interrupt, |agent| !agent.facts().interrupts_hooks);
fn a_gate_outlasts_an_interrupt(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("tool_use", "touch judging; until test -e go; do sleep 0.1; done");
    let ui = lab.open();
    ui.submit("RUN touch made");
    ui.wait_for("the gate", || lab.exists("judging"));

    ui.interrupt();
    ui.wait_for_words(if agent == Copilot { "aborted by user" } else { "Request cancelled" });
    lab.write("go", "");

    assert_eq!(lab.wait("tool_use", |_| true)["verdict"], "pass");
    ui.return_to_prompt();
    ui.say("later");
    assert!(!lab.exists("made"));
}

on_agents!(seldom a_replaced_output_comes_as_the_reason_for_a_block, |agent| {
    [Codex, Gemini, Qwen].contains(&agent)
});
fn a_replaced_output_comes_as_the_reason_for_a_block(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("tool_result", "tenter reply --output in-its-place");

    lab.headless("RUN true").ok();

    assert!(lab.model_saw(r"A hook replaced its output with this:\nin-its-place"));
}
