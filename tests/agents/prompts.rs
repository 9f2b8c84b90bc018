//! What reaches the model: refused prompts, held sessions and context.

use crate::on_agents;
use crate::support::Agent;
use crate::trace::{Traced, refuse, refuse_if_it_holds};

on_agents!(a_refused_prompt_never_reaches_the_model);
fn a_refused_prompt_never_reaches_the_model(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("user_message", &refuse("holds-a-key"));

    let output = lab.headless("SAY hunter2");

    assert_eq!(lab.only("user_message")["verdict"], "block");
    assert!(!lab.model_saw("hunter2"));
    assert!(lab.events("agent_run_start").is_empty() && lab.events("agent_complete").is_empty());
    // `codex exec` says that a hook blocked, but not why.
    assert!(output.says(if agent == Agent::Codex { "Blocked" } else { "holds-a-key" }), "{output}");
}

on_agents!(a_prompt_typed_during_a_turn_is_judged_too);
fn a_prompt_typed_during_a_turn_is_judged_too(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let ui = lab.open();
    ui.submit("RUN touch started; timeout 60 sh -c 'until test -e go; do sleep 0.2; done'");
    ui.wait_for("the command", || lab.exists("started"));

    ui.submit("SAY hunter2");
    lab.write("go", "");

    lab.wait("user_message", |prompt| prompt["verdict"] == "block");
    ui.return_to_prompt();
    ui.say("later");
    assert!(!lab.model_saw("hunter2"));
}

on_agents!(context_reaches_the_model);
fn context_reaches_the_model(agent: Agent) {
    let lab = Traced::connected(agent);
    let events = ["session_start", "user_message", "agent_run_start", "tool_use", "tool_result"];
    let _gates =
        events.map(|event| lab.gate(event, r#"tenter reply --context "note-from-$1"; echo only-logged"#));

    lab.headless("RUN true").ok();

    for event in events {
        assert!(lab.model_saw(&format!("note-from-{event}")), "{event}");
    }
    assert!(!lab.model_saw("only-logged"));
    assert_eq!(lab.only("user_message")["prompt"], "RUN true");
}
