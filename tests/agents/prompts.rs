//! What reaches the model: refused prompts, starts that fail their gates, and context.

use crate::on_agents;
use crate::support::Agent;
use crate::trace::{Traced, refuse, refuse_if_it_holds};

on_agents!(a_refused_prompt_never_reaches_the_model, |agent| agent
    .headless_reports("user_message"));
fn a_refused_prompt_never_reaches_the_model(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("user_message", &refuse("holds-a-key"));

    let output = lab.headless("SAY hunter2");

    assert_eq!(lab.only("user_message")["verdict"], "block");
    assert!(!lab.model_saw("hunter2"));
    assert!(lab.events("agent_run_start").is_empty() && lab.events("agent_complete").is_empty());
    assert_eq!(
        output.says("holds-a-key"),
        agent.facts().headless_tells.contains(&"user_message"),
        "{output}"
    );
}

on_agents!(a_prompt_typed_during_a_turn_is_judged_too, |agent| agent.has_ui()
    && agent.facts().reports_steering);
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
    let gates = events
        .map(|event| lab.gate(event, r#"tenter reply --context "note-from-$1"; echo only-logged"#));

    lab.headless("RUN true").ok();

    lab.assert_headless_prompt("RUN true");
    // What Kimi has no room for in this turn comes with the next prompt.
    if !agent.blocks_at("tool_result") {
        let session = lab.only("session_start")["session"].as_str().unwrap().to_owned();
        drop(gates);
        lab.launch().resuming(&session).headless("SAY again").ok();
    }
    for event in events.into_iter().filter(|event| agent.headless_reports(event)) {
        assert!(lab.model_saw(&format!("note-from-{event}")), "{event}");
    }
    assert!(!lab.model_saw("only-logged"));
}
