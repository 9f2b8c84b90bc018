//! What holds wherever a plugin stands between an agent and Tenter.

use serde_json::{Value, json};

use crate::on_agents;
use crate::support::agent::Readers;
use crate::support::{Agent, Lab};
use crate::trace::refuse;

/// Replaces `KEY-` in every output.
pub const HIDE_KEYS: &str = "tenter get output | sed s/KEY-/hidden-/g | tenter reply --output -";

pub fn call(name: &str, input: &Value) -> String {
    format!("TOOL {name} {input}")
}

/// A gate that refuses a call with one of these paths, and names the file in its reason.
pub fn keep_out(lab: &Lab, pattern: &str) {
    let body = format!(
        r#"printf '%s\n' "$TENTER_PATHS" | while read -r path; do
            case $path in {pattern}) echo "kept-out-of-${{path##*/}}" >&2; exit 1;; esac
        done"#
    );
    lab.user_hook("tool_use/sync-keep-out.sh", &body);
}

on_agents!(nothing_passes_when_tenter_is_killed_at_a_gate, |agent| agent.facts().has_plugin);
fn nothing_passes_when_tenter_is_killed_at_a_gate(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.write("secret", "KEY-1");
    for (event, word) in
        [("tool_use", "doomed"), ("tool_result", "KEY-1"), ("user_message", "hunter2")]
    {
        lab.user_hook(
            &format!("{event}/sync-kill.sh"),
            &format!("case $4 in *{word}*) kill -9 $PPID;; esac"),
        );
    }
    lab.user_hook("agent_complete/sync-kill.sh", "echo try >>tries; kill -9 $PPID");

    let output = lab.headless("RUN touch doomed THEN RUN cat secret THEN RUN touch made");
    lab.headless("SAY hunter2");

    assert!(!lab.exists("doomed") && lab.exists("made"), "{output}");
    assert!(
        lab.model_saw("Tenter gave no answer") && output.says("Tenter gave no answer"),
        "{output}"
    );
    assert!(lab.model_saw("its output is withheld") && !lab.model_saw("KEY-1"));
    assert!(!lab.model_saw("hunter2"));
    assert_eq!(
        lab.lines("tries").len(),
        1,
        "nobody counts the tries, so the agent is not sent back"
    );
}

on_agents!(every_kind_of_output_is_replaced, |agent| agent.facts().has_plugin
    && agent.takes("output"));
fn every_kind_of_output_is_replaced(agent: Agent) {
    let lab = Lab::new(agent);
    lab.add_mcp_server();
    lab.tenter(&["connect", agent.name()]).ok();
    for name in ["shell", "failed", "read", "blocked"] {
        lab.write(name, format!("KEY-{name}\n"));
    }
    lab.write("folder/KEY-found", "a line\n");
    let hide = "tenter get output | sed 's/KEY-/hidden-/g; s/echo: /hidden-mcp-/g' | tenter reply \
        --output -";
    lab.user_hook(
        "tool_result/sync-hide.sh",
        &format!("{hide}\ncase $4 in *KEY-blocked*) {};; esac", refuse("objection")),
    );
    let Readers { read: (tool, field), search, flags } = agent.facts().readers;
    let read = call(tool, &json!({field: "read"}));
    let search = call(search, &json!({"pattern": "line", "path": "folder"}));
    let steps = [
        "RUN cat shell",
        "RUN cat failed; exit 3",
        &read,
        &search,
        "MCP fine",
        "MCP fail",
        "RUN cat blocked",
    ];

    lab.launch().args(flags).headless(&steps.join(" THEN ")).ok();

    for name in ["shell", "failed", "read", "found", "mcp-fine", "mcp-fail", "blocked"] {
        assert!(lab.model_saw(&format!("hidden-{name}")), "{name}");
    }
    assert!(lab.model_saw("objection") && !lab.model_saw("KEY-") && !lab.model_saw("echo: f"));
}

on_agents!(the_output_of_an_interrupted_command_is_judged, |agent| agent.facts().has_plugin
    && agent.takes("output"));
fn the_output_of_an_interrupted_command_is_judged(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.write("secret", "KEY-1\n");
    // A slow gate is still at work when the agent gives the call up.
    lab.user_hook("tool_result/sync-hide.sh", &format!("sleep 1\n{HIDE_KEYS}"));
    let ui = lab.open();
    ui.submit("RUN cat secret; touch started; sleep 50");
    ui.wait_for("the command", || lab.exists("started"));

    ui.interrupt();
    ui.return_to_prompt();
    ui.say("later");

    assert!(!lab.model_saw("KEY-1"));
    assert!(lab.model_saw("hidden-1") || lab.model_saw("its output is withheld"));
}
