use std::fs;

use serde_json::json;

use super::files::{assert_hidden, calling, hide_keys, protect, serve_files};
use crate::support::{Agent, Lab, wait_for};
use crate::trace::{Traced, demand, refuse, refuse_if_it_holds};
use crate::{on_agents, peculiar_to};

fn with_served_files() -> Traced {
    let lab = Traced::connected(Agent::OpenCode);
    serve_files(&lab);
    lab
}

peculiar_to!(OpenCode, a_call_has_the_paths_that_opencode_touches);
fn a_call_has_the_paths_that_opencode_touches() {
    let lab = with_served_files();
    protect(&lab, &format!("*/.env | {}/~/*", lab.project.display()));
    let secret = lab.write("app/.env", "A-KEY\n");
    lab.write("app/README.md", "A-KIND-word\n");

    lab.headless(&calling(&[
        ("grep", json!({"pattern": "A.K", "include": ".env"})),
        ("grep", json!({"pattern": "A.K", "include": ".env", "path": "app/README.md"})),
        (
            "task",
            json!({"subagent_type": "general", "description": "d", "prompt": "Look at @app/.env."}),
        ),
        (
            "read_mcp_resource",
            json!({"server": "lab", "uri": format!("file://{}", secret.display())}),
        ),
        ("write", json!({"filePath": "~/tilde", "content": "x"})),
        ("grep", json!({"pattern": "A.K", "include": "*.md"})),
    ]))
    .ok();

    assert!(!lab.model_saw("A-KEY") && !lab.exists("~/tilde"), "{}", lab.summary());
    assert_eq!(lab.events("hook_failed").len(), 5, "{}", lab.summary());
    assert!(lab.model_saw("A-KIND-word"));
}

peculiar_to!(OpenCode, a_line_for_another_shell_is_unsure);
fn a_line_for_another_shell_is_unsure() {
    let lab = Traced::connected(Agent::OpenCode);
    let shell = lab.script(lab.bin.join("pwsh"), "touch by-powershell");
    let _gate = lab.gate("tool_use", "if tenter get tool.unsure >&2; then exit 1; fi");

    lab.launch().env("SHELL", shell.to_str().unwrap()).headless("RUN ls").ok();

    assert!(!lab.exists("by-powershell") && lab.model_saw("a line for pwsh"), "{}", lab.summary());
    assert!(lab.only("tool_use")["tool"]["commands"].is_null());
}

peculiar_to!(OpenCode, a_replaced_output_is_all_that_the_model_gets);
fn a_replaced_output_is_all_that_the_model_gets() {
    let lab = with_served_files();
    hide_keys(&lab);
    for (file, text) in [
        ("a", "SHELL-KEY"),
        ("b", "BLOCKED-KEY also-fail"),
        ("c", "READ-KEY"),
        ("d/d", "FOUND-KEY"),
    ] {
        lab.write(file, text);
    }
    let served = lab.write("e", "SERVED-KEY");
    // To read `f/F` fails, with an error that names this file.
    lab.write("f/FAILED-KEY", "");

    lab.headless(&calling(&[
        ("bash", json!({"command": "cat a"})),
        ("bash", json!({"command": "cat b"})),
        ("read", json!({"filePath": "c"})),
        ("grep", json!({"pattern": "FOUND", "path": "d"})),
        ("lab_echo", json!({"text": format!("file://{}", served.display())})),
        ("read", json!({"filePath": "f/F"})),
    ]))
    .ok();
    // Another process has only what was stored.
    lab.launch().args(&["--continue"]).headless("SAY resumed").ok();

    assert_hidden(&lab, &["SHELL", "BLOCKED", "READ", "FOUND", "SERVED", "FAILED"]);
    assert!(lab.model_saw("the-gate-objects"));
    let last = lab.requests().pop().unwrap().to_string();
    assert!(last.contains("SAY resumed") && last.contains("hidden-FAILED"));
}

peculiar_to!(OpenCode, an_interrupted_commands_output_and_a_subtasks_prompt_meet_the_gates);
fn an_interrupted_commands_output_and_a_subtasks_prompt_meet_the_gates() {
    let lab = Traced::connected(Agent::OpenCode);
    hide_keys(&lab);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("PROMPT-KEY"));
    lab.write("a", "EARLY-KEY");
    lab.write(".opencode/command/errand.md", "---\nsubtask: true\n---\nSAY $ARGUMENTS\n");
    let ui = lab.open();

    ui.submit("RUN cat a; sleep 600");
    ui.wait_for_text("EARLY-KEY");
    ui.interrupt();
    lab.wait("tool_result", |_| true);
    ui.wait_until_ready();
    ui.say("next");
    assert_hidden(&lab, &["EARLY"]);

    ui.submit("/errand PROMPT-KEY");
    lab.wait("user_message", |prompt| prompt["verdict"] == "block");
    assert!(!lab.model_saw("PROMPT-KEY"));
}

/// A lab whose gate kills the `tenter hook` that runs it, and whose copy of Tenter can be removed.
fn with_a_deadly_gate(event: &str) -> Lab {
    let lab = Lab::new(Agent::OpenCode);
    let copy = lab.bin.join("tenter");
    fs::remove_file(&copy).unwrap();
    fs::copy(env!("CARGO_BIN_EXE_tenter"), &copy).unwrap();
    lab.tenter(&["connect", "opencode"]).ok();
    lab.user_hook(&format!("{event}/sync-kill.sh"), "echo ran >>runs; kill -KILL $PPID");
    lab
}

peculiar_to!(OpenCode, a_killed_hook_blocks_and_a_missing_one_passes);
fn a_killed_hook_blocks_and_a_missing_one_passes() {
    let lab = with_a_deadly_gate("tool_use");
    let told = || json!(lab.requests().pop()).to_string().contains("killed by SIGKILL");

    let output = lab.headless("RUN touch in-run").ok();
    assert!(!lab.exists("in-run") && told() && output.says("killed by SIGKILL"), "{output}");

    let ui = lab.open();
    ui.submit("RUN touch in-ui");
    wait_for("the model to get the reason", || {
        lab.lines("runs").len() == 2 && lab.model_saw("touch in-ui") && told()
    });
    ui.wait_until_ready();
    assert!(!lab.exists("in-ui"));

    fs::remove_file(lab.bin.join("tenter")).unwrap();
    ui.submit("RUN touch unguarded-in-ui");
    wait_for("the command to run", || lab.exists("unguarded-in-ui"));
    lab.headless("RUN touch unguarded-in-run").ok();
    assert!(lab.exists("unguarded-in-run"));
}

peculiar_to!(OpenCode, a_fault_in_the_plugin_blocks_the_call);
fn a_fault_in_the_plugin_blocks_the_call() {
    let lab = Lab::connected(Agent::OpenCode);
    // A plugin in the config runs before Tenter's. This one makes the next fail on the call's
    // arguments.
    let spoil = r#"export const Spoil = async () => ({ "tool.execute.before": async (_, output) => {
        Object.defineProperty(output, "args", { get() { throw new Error("spoilt"); } });
    } });"#;
    let plugin = lab.write(lab.root.join("spoil.js"), spoil);
    lab.write(
        lab.home.join(".config/opencode/opencode.json"),
        json!({"plugin": [plugin]}).to_string(),
    );

    let output = lab.headless("RUN touch made").ok();

    assert!(!lab.exists("made") && lab.model_saw("spoilt") && output.says("spoilt"), "{output}");
}

peculiar_to!(OpenCode, a_hook_that_dies_at_each_end_of_a_turn_does_not_keep_it_going);
fn a_hook_that_dies_at_each_end_of_a_turn_does_not_keep_it_going() {
    let lab = with_a_deadly_gate("agent_complete");

    let output = lab.headless("SAY hello").ok();

    assert!(output.says("killed by SIGKILL"), "{output}");
    assert_eq!(lab.lines("runs").len(), 1);
}

on_agents!(seldom a_failed_or_rejected_edit_is_not_ok, Agent::is_opencode);
fn a_failed_or_rejected_edit_is_not_ok(agent: Agent) {
    let lab = Traced::connected(agent);
    lab.link_rustfmt();
    lab.tenter(&["recipe", "add", "format"]).ok();
    lab.write("Cargo.toml", "[package]\n");
    lab.write("a.rs", "fn main( ){ }");
    let edit = |old| ("edit", json!({"filePath": "a.rs", "oldString": old, "newString": "new"}));

    lab.headless(&calling(&[edit("absent")])).ok();
    let end = lab.only("agent_complete");
    let rules = format!("{}_PERMISSION", agent.name().to_uppercase());
    lab.launch().env(&rules, r#"{"edit": "ask"}"#).headless(&calling(&[edit("main")]));

    lab.only("permission_request");
    assert_eq!(lab.read("a.rs"), "fn main( ){ }");
    assert_eq!(end["paths"], json!([]));
    let results = lab.events("tool_result");
    assert_eq!(results.iter().map(|result| &result["ok"]).collect::<Vec<_>>(), [false, false]);
}

on_agents!(seldom a_new_session_is_a_clear_if_the_last_is_idle, Agent::is_opencode);
fn a_new_session_is_a_clear_if_the_last_is_idle(agent: Agent) {
    let lab = Traced::connected(agent);
    let ui = lab.open();
    assert!(lab.events("session_start").is_empty());
    ui.say("one");

    ui.clear("end-of-one");
    assert!(lab.events("session_clear").is_empty());
    ui.submit("RUN touch started; sleep 600");
    ui.wait_for("the command", || lab.exists("started"));
    ui.clear("touch started");
    ui.say("three");

    let starts = lab.events("session_start");
    let sources: Vec<_> = starts.iter().map(|start| &start["source"]).collect();
    assert_eq!(sources, ["startup", "clear", "startup"]);
    assert_eq!(lab.only("session_clear")["session"], starts[1]["session"]);
}

on_agents!(seldom the_dialog_is_open_while_its_gates_run, Agent::is_opencode);
fn the_dialog_is_open_while_its_gates_run(agent: Agent) {
    let lab = Traced::connected(agent);
    let body = "touch judging; until test -e go; do sleep 0.1; done; tenter reply --allow";
    let _gate = lab.gate("permission_request", &format!("# tenter: timeout=600\n{body}"));
    let ui = lab.launch().asking().open();

    ui.submit("RUN touch made");
    ui.wait_for("the gate", || lab.exists("judging"));
    ui.wait_for_permission_dialog();

    assert!(lab.seen("permission_request").is_empty() && !lab.exists("made"));
    lab.write("go", "");
    ui.wait_for("the command", || lab.exists("made"));
}

on_agents!(seldom a_run_rejects_what_no_gate_allows, Agent::is_opencode);
fn a_run_rejects_what_no_gate_allows(agent: Agent) {
    let lab = Traced::connected(agent);
    let allow = "case $TENTER_COMMAND in *allowed) tenter reply --allow;; esac";
    let _gate = lab.gate("permission_request", allow);

    let output = lab.launch().asking().headless("RUN touch allowed THEN RUN touch other");

    assert!(lab.exists("allowed") && !lab.exists("other"), "{output}");
    assert!(output.says("(touch allowed); auto-rejecting"), "{output}");
}

on_agents!(seldom only_kilos_run_stores_why_it_was_sent_back, Agent::is_opencode);
fn only_kilos_run_stores_why_it_was_sent_back(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("agent_complete", &demand("tests"));
    lab.headless("SAY ready").ok();
    assert!(lab.model_saw("lacks-tests"));

    lab.launch().args(&["--continue"]).headless("SAY resumed").ok();

    let last = lab.requests().pop().unwrap().to_string();
    assert!(last.contains("SAY ready") && last.contains("SAY resumed"));
    assert_eq!(last.contains("lacks-tests"), agent == Agent::Kilo);
}

peculiar_to!(OpenCode, seldom a_server_runs_the_gates_of_its_clients);
fn a_server_runs_the_gates_of_its_clients() {
    let lab = Traced::connected(Agent::OpenCode);
    let _calls = lab.gate("tool_use", &format!("echo $SIDE >side; {}", refuse("not-here")));
    let _prompts = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let server = lab.launch().env("SIDE", "server").command(&["serve", "--port", "4096"]).spawn();
    wait_for("the server", || server.stdout().contains("listening"));
    let client = || lab.launch().env("SIDE", "client").args(&["--attach", "http://127.0.0.1:4096"]);

    let call = client().headless("RUN touch made").ok();
    let prompt = client().headless("SAY hunter2").exits(1);

    assert_eq!(lab.lines("side"), ["server"]);
    assert!(call.says("not-here") && !prompt.says("holds-a-key"), "{call}{prompt}");
    assert!(!lab.exists("made") && !lab.model_saw("hunter2"));
}
