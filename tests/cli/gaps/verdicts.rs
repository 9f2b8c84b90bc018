//! A verdict belongs to one call, and is neither lost nor lent to another.

use serde_json::{Value, json};

use crate::scene::{assert_has, note, refuse};
use crate::support::Sandbox;

/// Its gate asks about a call that holds `risky`, and allows one that holds `fine`.
fn judging() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    let gate = "case $4 in *risky*) tenter reply --ask why;; *fine*) tenter reply --allow;; esac";
    sandbox.project_hook("tool_use/sync-a.sh", gate);
    sandbox.project_hook("permission_request/sync-a.sh", "");
    sandbox
}

fn start(sandbox: &Sandbox, id: &str, mut call: Value) -> String {
    call["tool_use_id"] = id.into();
    sandbox.claude_sends("PreToolUse", call).decision().to_owned()
}

/// Claude Code's request has no id.
fn request(sandbox: &Sandbox, call: Value) -> String {
    sandbox.claude_sends("PermissionRequest", call).decision().to_owned()
}

fn shell(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

#[test]
fn an_ask_outlasts_any_number_of_other_calls() {
    let sandbox = judging();
    sandbox.project_hook("permission_request/sync-a.sh", "tenter reply --allow");
    assert_eq!(start(&sandbox, "first", shell("risky")), "ask");
    for number in 0..70 {
        let word = if number % 2 == 0 { "risky" } else { "fine" };
        start(
            &sandbox,
            &format!("id{number}"),
            shell(&format!("{word} {number} {}", "x".repeat(number))),
        );
    }
    assert_eq!(request(&sandbox, shell("risky")), "pass");
    assert_eq!(request(&sandbox, shell("other")), "allow");
}

#[test]
fn an_approval_of_one_write_to_a_file_is_none_of_another() {
    for (first, subagent) in [
        ("risky", json!("helper")),
        ("risky", json!(null)),
        ("plain", json!("helper")),
        ("plain", json!(null)),
    ] {
        let sandbox = judging();
        let write = |content: &str, subagent: &Value| {
            json!({"agent_id": subagent,
            "tool_name": "Write", "tool_input": {"file_path": "a", "content": content}})
        };
        start(&sandbox, "one", write(first, &subagent));
        start(&sandbox, "two", write("fine", &json!(null)));
        assert_eq!(request(&sandbox, write(first, &subagent)), "pass", "{first} by {subagent}");
        if first == "plain" {
            assert_eq!(request(&sandbox, write("fine", &json!(null))), "allow");
        }

        let mut done = write("fine", &json!(null));
        done["tool_use_id"] = "two".into();
        sandbox.claude_sends("PostToolUse", done);
        sandbox.project_hook("permission_request/sync-a.sh", "tenter reply --allow");
        assert_eq!(
            request(&sandbox, write(first, &subagent)),
            if first == "risky" { "pass" } else { "allow" }
        );
    }
}

#[test]
fn an_approval_of_a_command_is_none_of_the_same_one_in_another_folder() {
    let sandbox = judging();
    let inside = |folder: &str| {
        json!({"cwd": sandbox.path(folder), "tool_name": "Bash",
        "tool_input": {"command": "rm a"}})
    };
    start(&sandbox, "one", inside("precious"));
    start(&sandbox, "two", inside("fine"));
    assert_eq!(request(&sandbox, shell("rm a")), "pass");
}

#[test]
fn each_gates_rewrite_applies_once_and_all_judge_the_result() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-0.sh", &note("$TENTER_COMMAND"));
    sandbox.project_hook("tool_use/sync-1.sh", r#"tenter reply --command "nice $TENTER_COMMAND""#);
    sandbox
        .project_hook("tool_use/sync-2.sh", r#"tenter reply --command "$TENTER_COMMAND --quiet""#);

    let answer = sandbox.before_command("make");

    assert_eq!(answer.0["hookSpecificOutput"]["updatedInput"]["command"], "nice make --quiet");
    assert_eq!(sandbox.notes(), ["make", "nice make", "nice make --quiet"]);
    sandbox.project_hook(
        "tool_use/sync-0.sh",
        &format!("case $TENTER_COMMAND in nice*quiet) {};; esac", refuse("both")),
    );
    sandbox.before_command("make").assert_blocks("both");
}

#[test]
fn a_prompt_that_quotes_a_gates_reason_is_judged() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("agent_complete/sync-a.sh", &refuse(&"The tests fail. ".repeat(20)));
    sandbox.project_hook("user_message/sync-a.sh", &refuse("judged"));
    let prompt = |text: String| sandbox.claude_sends("UserPromptSubmit", json!({"prompt": text}));
    for shape in ["REASON and my key", "my key: REASON"] {
        prompt(shape.replace("REASON", sandbox.at_stop().reason())).assert_blocks("judged");
    }
    prompt(sandbox.at_stop().reason().to_owned()).assert_passed_over();
}

#[test]
fn the_context_of_many_gates_all_arrives_or_the_user_is_told() {
    let sandbox = Sandbox::with_live_tree();
    let pieces = |count| format!(r#"seq -f '{{"context":"piece %g."}}' {count} >>"$TENTER_REPLY""#);
    sandbox.project_hook("user_message/sync-a.sh", &pieces(40));
    assert_has(sandbox.at_prompt().context(), &["piece 1.", "piece 40."]);
    sandbox.project_hook("user_message/sync-a.sh", &pieces(200));
    assert_has(sandbox.at_prompt().notice(), &["the oldest was dropped"]);
}

#[test]
fn a_rehearsal_agrees_with_the_agent() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &format!("# tenter: match=Bash\n{}", refuse("no")));
    sandbox.project_hook("permission_request/sync-a.sh", &refuse("no"));
    let test = |event, agent| sandbox.tenter(&["test", event, "--agent", agent]);
    test("tool_use", "claude").exits(1);
    test("tool_use", "gemini").ok().matches_snapshot();
    test("permission_request", "claude").exits(1);
    test("permission_request", "gemini").ok().matches_snapshot();
    test("permission_request", "pi").ok().matches_snapshot();

    sandbox.project_hook("tool_use/sync-a.sh", "tenter reply --allow");
    test("tool_use", "claude").ok().matches_snapshot();
    test("tool_use", "gemini").ok().matches_snapshot();
}
