//! `tenter reply --output`.

use serde_json::json;

use crate::calls::Answer;
use crate::scene::{assert_has, note, refuse};
use crate::support::Sandbox;

const HIDE: &str = "tenter get output | sed s/hunter2/hidden/ | tenter reply --output -";

/// Under a plugin.
fn result(sandbox: &Sandbox, text: &str) -> Answer {
    let tool = json!({"name": "bash", "input": {"command": "env"}});
    let message = json!({"event": "tool_result", "session": "s1", "cwd": sandbox.project,
        "ok": true, "tool": tool, "text": text, "release": env!("CARGO_PKG_VERSION")});
    sandbox.answer_to("pi", &message)
}

#[test]
fn the_model_later_scripts_and_the_logs_get_only_the_replacement() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_result/sync-1.sh", HIDE);
    sandbox
        .project_hook("tool_result/sync-2.sh", &format!("cat; echo \"$4\"; {}", refuse("and no")));
    for script in ["all/a.sh", "hook_failed/a.sh"] {
        sandbox.project_hook(script, &format!("cat; {}", note("$1")));
    }

    let answer = result(&sandbox, "KEY=hunter2");

    assert_eq!(
        (&answer.0["output"], &answer.0["block"]),
        (&json!("KEY=hidden\n"), &json!("sync-2.sh: and no"))
    );
    sandbox.wait_for_notes(3);
    crate::support::wait_for("the log", || {
        sandbox.read(".tenter/sessions/s1/hooks.log").matches(" end: ").count() == 5
    });
    assert_eq!(sandbox.read(".tenter/sessions/s1/hooks.log").matches("KEY=hidden").count(), 3);
    assert_eq!(
        sandbox
            .shell("grep -rl --exclude=sync-1.sh hunter2 .tenter/sessions ~/.local/state || true"),
        ""
    );
}

#[test]
fn a_gate_that_fails_does_not_keep_a_later_one_from_hiding_a_secret() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_result/sync-1.sh", &refuse("lint"));
    sandbox.project_hook("tool_result/sync-2.sh", &note("ran"));
    sandbox.project_hook("tool_result/sync-3.sh", HIDE);
    let answer = result(&sandbox, "hunter2");
    assert_eq!(
        (&answer.0["output"], &answer.0["block"]),
        (&json!("hidden\n"), &json!("sync-1.sh: lint"))
    );
    assert!(sandbox.notes().is_empty());
}

#[test]
fn an_output_may_be_empty_or_far_longer_than_other_replies() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_result/sync-1.sh", HIDE);
    let long = "a line\n".repeat(400_000);
    assert!(result(&sandbox, &format!("{long}hunter2")).0["output"] == format!("{long}hidden\n"));
    sandbox.project_hook("tool_result/sync-1.sh", "tenter reply --output ''");
    assert_eq!(result(&sandbox, "hunter2").0, json!({"output": ""}));
}

#[test]
fn where_it_cannot_be_replaced_the_user_is_told() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_result/sync-1.sh", HIDE);
    let failure =
        json!({"tool_name": "Bash", "tool_input": {"command": "env"}, "error": "hunter2"});
    let answer = sandbox.claude_sends("PostToolUseFailure", failure);
    assert!(!answer.0.to_string().contains("hidden"));
    assert_has(answer.notice(), &["sync-1.sh", "the model got it as it was"]);

    sandbox.project_hook("tool_use/sync-1.sh", "tenter reply --output x");
    sandbox.before_command("ls").assert_blocks("only at `tool_result`");
}

#[test]
fn a_gate_on_trial_replaces_nothing() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_result/sync-1.sh", &format!("# tenter: mode=warn\n{HIDE}"));
    result(&sandbox, "hunter2").assert_passed_by("sync-1.sh");
}
