use serde_json::json;

use super::files::{assert_hidden, assert_kept_from, calling, hide_keys};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};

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
