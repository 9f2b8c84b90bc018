use serde_json::json;

use super::files::{assert_hidden, assert_kept_from, calling, hide_keys};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse, refuse_if_it_holds};

peculiar_to!(Qwen, a_call_has_the_files_that_qwen_touches);
fn a_call_has_the_files_that_qwen_touches() {
    let lab = Lab::connected(Agent::Qwen);
    let at = |path: &str| format!("{}/{path}", lab.project.display());
    assert_kept_from(
        &lab,
        || lab.launch(),
        &[
            ("a b.secret", "read_file", json!({"file_path": at(r"a\ b.secret ")})),
            ("sub/b.secret", "grep_search", json!({"pattern": "inside", "glob": "b.*"})),
            (
                "sub/c.secret",
                "run_shell_command",
                json!({"command": "cat c.*", "directory": at("sub")}),
            ),
            (
                "sub/d.secret",
                "tool_call",
                json!({"name": "monitor",
                    "arguments": {"command": "rm d.secret", "directory": at("sub")}}),
            ),
        ],
    );
}

peculiar_to!(Qwen, outputs_are_replaced_and_an_objection_goes_with_them);
fn outputs_are_replaced_and_an_objection_goes_with_them() {
    let lab = Traced::connected(Agent::Qwen);
    let file = lab.write("read", "READ-KEY\n");
    lab.write("shell", "SHELL-KEY also-fail\n");
    hide_keys(&lab);
    lab.headless(&format!(
        "RUN cat shell THEN {}",
        calling(&[("read_file", json!({"file_path": file}))])
    ))
    .ok();
    assert_hidden(&lab, &["READ", "SHELL"]);
    assert!(lab.model_saw("the-gate-objects"));
}

peculiar_to!(Qwen, the_gates_come_before_the_dialog_and_only_once);
fn the_gates_come_before_the_dialog_and_only_once() {
    let lab = Traced::connected(Agent::Qwen);
    let _gate = lab.gate(
        "tool_use",
        &format!("echo $TENTER_COMMAND >>judged; test -e open || {{ {}; }}", refuse("closed")),
    );
    let ui = lab.launch().asking().open();
    ui.submit("RUN touch made");
    lab.wait("agent_complete", |_| true);
    assert!(lab.model_saw("closed") && lab.events("permission_request").is_empty());

    lab.write("open", "");
    ui.wait_until_ready();
    ui.submit("RUN touch made");
    ui.approve();
    ui.wait_for("the file", || lab.exists("made"));
    assert_eq!(lab.lines("judged"), ["touch made"; 2]);
}

peculiar_to!(Qwen, a_declined_call_is_judged_anew_when_it_comes_without_a_dialog);
fn a_declined_call_is_judged_anew_when_it_comes_without_a_dialog() {
    let lab = Traced::connected(Agent::Qwen);
    let ui = lab.launch().asking().open();
    ui.submit("RUN touch made");
    ui.deny();
    ui.return_to_prompt();
    let _gate = lab.gate("tool_use", &refuse("closed"));
    ui.submit("/approval-mode yolo");
    ui.wait_for_text("YOLO");
    ui.submit("RUN touch made");
    lab.wait("agent_complete", |_| true);
    assert!(lab.model_saw("closed") && !lab.exists("made"));
}

peculiar_to!(Qwen, seldom the_gates_of_a_subagents_call_come_after_the_dialog);
fn the_gates_of_a_subagents_call_come_after_the_dialog() {
    let lab = Traced::connected(Agent::Qwen);
    let _start = lab.gate("tool_use/agent", "tenter reply --allow");
    let _gate = lab.gate("tool_use/shell", &format!("touch judged; {}", refuse("closed")));
    let input = json!({"description": "d", "prompt": "RUN touch made", "run_in_background": false});
    let ui = lab.launch().asking().open();

    ui.submit(&calling(&[("agent", input)]));
    ui.wait_for_permission_dialog();
    assert!(!lab.exists("judged"));

    ui.approve();
    lab.wait("agent_complete", |_| true);
    assert!(lab.model_saw("closed") && !lab.exists("made"));
}

peculiar_to!(Qwen, seldom a_notice_waits_for_the_end_of_the_turn);
fn a_notice_waits_for_the_end_of_the_turn() {
    let lab = Traced::connected(Agent::Qwen);
    let _gate = lab.gate("tool_use", "tenter reply --notice take-note");
    let ui = lab.open();

    ui.submit("RUN true THEN SLOW 4");

    ui.wait_for_streaming();
    ui.wait_for_text("take-note");
    let history = ui.history();
    assert!(history.find("finished").unwrap() < history.find("take-note").unwrap(), "{history}");
}

peculiar_to!(Qwen, an_interrupt_before_the_first_word_of_a_session_is_seen);
fn an_interrupt_before_the_first_word_of_a_session_is_seen() {
    let lab = Lab::connected(Agent::Qwen).with_daemon();
    let (ui, statuses) = (lab.open(), lab.statuses_in(lab.tmux()));
    ui.submit(&format!("AWAIT {} SAY never", lab.path("asked").display()));
    ui.wait_for("the model", || lab.exists("asked"));
    statuses.wait_for(&["working"]);

    ui.interrupt();

    statuses.wait_for(&["interrupted"]);
}

peculiar_to!(Qwen, seldom an_interrupted_prompt_returns_to_the_box_and_keeps_send_waiting);
fn an_interrupted_prompt_returns_to_the_box_and_keeps_send_waiting() {
    let lab = Lab::connected(Agent::Qwen).with_daemon();
    let ui = lab.open();
    ui.say("first");
    ui.submit(&format!("AWAIT {} SAY never", lab.path("asked").display()));
    ui.wait_for("the model", || lab.exists("asked"));

    ui.interrupt();

    lab.send_is_refused(&ui.id, "input box is not empty");
    ui.wait_for_text("SAY never");
}

peculiar_to!(Qwen, seldom a_prompt_is_judged_during_a_call_but_not_during_the_last_reply);
fn a_prompt_is_judged_during_a_call_but_not_during_the_last_reply() {
    let lab = Traced::connected(Agent::Qwen);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let ui = lab.open();
    let steer = |turn: &str| {
        ui.submit(turn);
        ui.wait_for("the turn to be held", || lab.exists("held"));
        ui.submit("SAY hunter2");
        ui.wait_for_text("1 queued");
        std::fs::remove_file(lab.path("held")).unwrap();
    };

    steer("RUN touch held; while test -e held; do sleep 0.1; done");
    ui.wait_for_text("holds-a-key");
    ui.wait_until_gone("1 queued");
    ui.return_to_prompt();
    ui.say("later");
    assert!(!lab.model_saw("hunter2"));

    steer(&format!("AWAIT {} SAY last", lab.path("held").display()));
    ui.wait_for("the prompt to reach the model", || lab.model_saw("hunter2"));
}

peculiar_to!(Qwen, seldom without_a_ui_the_end_of_a_session_is_derived);
fn without_a_ui_the_end_of_a_session_is_derived() {
    let lab = Lab::connected(Agent::Qwen).with_daemon();
    lab.record_event("session_end");

    lab.headless("SAY hello").ok();

    assert_eq!(lab.wait_until_fired("session_end", 1)[0]["derived"], true);
}
