//! All agents in one home. Some run the hooks in another's config too.

use crate::on_agents;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};

/// Runs a turn with one call that a gate denies and one that it passes.
#[track_caller]
fn assert_gated_once_as_itself(lab: &Traced) {
    let agent = lab.agent;
    let body = format!(
        "echo \"$TENTER_AGENT $TENTER_COMMAND\" >>judged; [ \"$TENTER_COMMAND\" = 'touch made' ] \
         || {{ {}; }}",
        refuse("not-that")
    );
    let _gate = lab.gate("tool_use", &body);

    let output = lab
        .launch()
        .with(agent.facts().project_files)
        .headless("RUN touch denied THEN RUN touch made")
        .ok();

    assert!(lab.exists("made") && !lab.exists("denied") && lab.model_saw("not-that"), "{output}");
    assert_eq!(lab.lines("judged"), ["denied", "made"].map(|file| format!("{agent} touch {file}")));
    for event in lab.lifecycle().chain(["tool_result"]) {
        assert_eq!(lab.only(event)["agent"], agent.name());
    }
    let rows = lab.tenter(&["status", "--json"]).ok().json();
    assert_eq!(
        rows.as_array().unwrap().iter().map(|row| &row["agent"]).collect::<Vec<_>>(),
        [agent.name()]
    );
}

on_agents!(with_every_agent_connected_in_every_way);
fn with_every_agent_connected_in_every_way(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));
    let all = tenter::agents::names();
    lab.tenter_with(&["connect"]).args(&all).run().ok();
    lab.tenter_with(&["connect", "--local"])
        .args(all.iter().filter(|name| **name != "kimi"))
        .run()
        .ok();
    assert_gated_once_as_itself(&lab);
}

fn borrows_from_claude(agent: Agent) -> bool {
    tenter::agents::find(agent.name()).unwrap().borrows.0.contains("claude")
}

on_agents!(with_only_claude_connected, borrows_from_claude);
fn with_only_claude_connected(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));
    lab.tenter(&["connect", "--local", "claude"]).ok();
    assert_gated_once_as_itself(&lab);
}
