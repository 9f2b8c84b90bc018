use serde_json::{Value, json};

use super::files::{assert_hidden, assert_kept_from, calling, hide_keys, protect};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::Traced;

peculiar_to!(Grok, a_call_has_the_files_that_grok_touches);
fn a_call_has_the_files_that_grok_touches() {
    let lab = Lab::connected(Agent::Grok);
    assert_kept_from(
        &lab,
        || lab.launch(),
        &[
            ("a.secret", "read_file", json!({"target_file": " \"a.secret\" "})),
            ("../home/b.secret", "read_file", json!({"target_file": "~/b.secret"})),
            ("sub/c.secret", "grep", json!({"pattern": "inside", "glob": "c.*"})),
            (
                "d.secret",
                "search_replace",
                json!({"file_path": "'d.secret'", "old_string": "inside", "new_string": "x"}),
            ),
            ("e.secret", "monitor", json!({"command": "rm e.secret", "description": "d"})),
        ],
    );
}

peculiar_to!(Grok, arguments_that_hooks_do_not_get_make_a_call_unsure);
fn arguments_that_hooks_do_not_get_make_a_call_unsure() {
    let lab = Traced::connected(Agent::Grok);
    protect(&lab, "*.secret");
    lab.write("arguments.json", r#"{"text": "from-a-file"}"#);
    let by_file = json!({"tool_name": "lab__echo", "tool_input_file": lab.path("arguments.json")});
    let path_last = r#"TOOL write {"content": "{1MB}", "file_path": "late.txt"}"#;
    let prompt = format!(
        "WRITE big.secret {{1MB}} THEN {} THEN {path_last}",
        calling(&[("use_tool", by_file)])
    );

    lab.headless(&prompt).ok();

    assert!(lab.model_saw("keep-out-of-big.secret") && !lab.exists("big.secret"));
    let calls = lab.events("tool_use");
    let (mcp, writes): (Vec<_>, Vec<_>) =
        calls.iter().map(|call| &call["tool"]).partition(|tool| tool["kind"] == "mcp");
    assert!(
        writes.len() == 2 && writes.iter().all(|tool| tool["unsure"].is_string()),
        "{}",
        lab.summary()
    );
    // Grok reads those in a file before it calls a hook.
    assert_eq!(mcp[0]["input"]["text"], "from-a-file");
}

peculiar_to!(Grok, outputs_are_replaced_in_groks_own_shapes);
fn outputs_are_replaced_in_groks_own_shapes() {
    let lab = Traced::connected(Agent::Grok);
    lab.write("read", "READ-KEY\n");
    lab.write("shell", "SHELL-KEY also-fail\n");
    lab.write("sub/found", "a line with FOUND-KEY\n");
    lab.write("folder/LISTED-KEY", "");
    // Each byte is a number in the hook's message, which is then over Grok's limit.
    lab.write("long", "日本語の文章です\n".repeat(2000) + "LONG-KEY\n");
    hide_keys(&lab);
    let calls = calling(&[
        ("read_file", json!({"target_file": "read"})),
        ("grep", json!({"pattern": "a line", "path": "sub"})),
        ("list_dir", json!({"target_directory": "folder"})),
    ]);

    lab.headless(&format!("RUN cat shell; exit 3 THEN RUN cat long THEN {calls}")).ok();

    assert_hidden(&lab, &["READ", "SHELL", "FOUND", "LISTED", "LONG"]);
    assert!(lab.model_saw("the-gate-objects"));
}

peculiar_to!(Grok, a_cut_result_is_marked_and_a_replacement_that_fails_is_told);
fn a_cut_result_is_marked_and_a_replacement_that_fails_is_told() {
    let lab = Traced::connected(Agent::Grok);
    lab.write("wide", "READ-KEY\n".to_owned() + &("filler ".repeat(12) + "\n").repeat(900));
    lab.write("long", "日本語の文章です\n".repeat(2000));
    hide_keys(&lab);

    lab.headless(&format!(
        "RUN cat long THEN {}",
        calling(&[("read_file", json!({"target_file": "wide"}))])
    ))
    .ok();

    let [command, read] = ["shell", "read"]
        .map(|kind| lab.wait("tool_result", |result| result["tool"]["kind"] == kind));
    assert!(
        command["tool"]["unsure"].as_str().unwrap().contains("exit code is not known"),
        "{}",
        command["tool"]
    );
    assert!(read["tool"]["unsure"].as_str().unwrap().contains("first 128 KiB"), "{}", read["tool"]);
    assert!(read["output"].as_str().unwrap().contains("hidden-READ"));
    assert!(lab.model_saw("READ-KEY") && lab.tenter(&["why"]).says("the model got it as it was"));
}

peculiar_to!(Grok, seldom context_waits_for_a_tool_call);
fn context_waits_for_a_tool_call() {
    let lab = Traced::connected(Agent::Grok);
    let gate = lab.gate("user_message", "tenter reply --context take-note");
    let ui = lab.open();

    ui.say("first");
    drop(gate);
    ui.say("second");
    assert!(!lab.model_saw("take-note"));

    ui.submit("RUN true");
    ui.wait_for("the context to reach the model", || lab.model_saw("take-note"));
}

peculiar_to!(Grok, seldom a_cut_output_is_recovered_up_to_16_mib);
fn a_cut_output_is_recovered_up_to_16_mib() {
    let lab = Lab::connected(Agent::Grok);
    lab.user_hook("tool_result/sync-note.sh", "cat >result");
    for (bytes, is_whole) in [(16 << 20, true), ((16 << 20) + 4, false)] {
        // Of plain ASCII, Grok keeps so little that its hook's message is never cut.
        lab.headless(&format!("RUN yes 日本語の文 | head -c {bytes}")).ok();

        let result: Value = serde_json::from_str(&lab.read("result")).unwrap();
        assert_eq!(result.get("ok"), Some(&Value::Null));
        assert!(result["tool"]["unsure"].is_string());
        assert_eq!(result["output"].as_str().unwrap().len() >= bytes, is_whole, "{bytes}");
    }
}
