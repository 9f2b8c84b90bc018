//! `tool.added` and `tool.removed`, and their filters.

use serde_json::{Value, json};

use crate::support::Sandbox;

const BEFORE: &str = "one\nlet a = 1;\nthree\n";
const AFTER: &str = "one\nlet a = 2;\nthree\n";

fn keeping() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-keep.sh", "tenter get --json tool >\"$HOME/tool\"");
    sandbox.write("a", BEFORE);
    sandbox
}

fn lines_of(sandbox: &Sandbox, agent: &str, name: &str, input: &Value) -> Value {
    let event = match agent {
        "hermes" => "pre_tool_call",
        "opencode" => "tool.execute.before",
        _ => "tool_call",
    };
    let message = json!({
        "hook_event_name": if agent == "gemini" { "BeforeTool" } else { "PreToolUse" },
        "session_id": "s", "tool_name": name, "tool_input": input, "cwd": sandbox.project,
        "event": event, "session": "s", "tool": {"name": name, "input": input},
    });
    let _ = std::fs::remove_file(sandbox.home.join("tool"));
    sandbox.answer_to(agent, &message);
    let tool: Value = serde_json::from_str(&sandbox.read(sandbox.home.join("tool"))).unwrap();
    json!([tool["added"], tool["removed"]])
}

#[test]
fn one_change_is_the_same_under_every_edit_tool() {
    let sandbox = keeping();
    let patch =
        "*** Begin Patch\n*** Update File: a\n@@\n one\n-let a = 1;\n+let a = 2;\n*** End Patch";
    let replacement = json!({"file_path": "a", "old_string": "= 1", "new_string": "= 2"});
    let two = [("a = 1", "b = 5"), ("b = 5", "a = 2")];
    let two = two.map(|(old, new)| json!({"old_string": old, "new_string": new}));
    for (agent, name, input) in [
        ("claude", "Write", json!({"file_path": "a", "content": AFTER})),
        ("claude", "Write", json!({"file_path": "a", "content": AFTER.replace('\n', "\r\n")})),
        ("claude", "Edit", replacement.clone()),
        ("claude", "MultiEdit", json!({"file_path": "a", "edits": two})),
        ("gemini", "replace", replacement),
        ("codex", "apply_patch", json!({"command": patch})),
        ("droid", "Edit", json!({"file_path": "a", "old_str": "1", "new_str": "2"})),
        ("pi", "edit", json!({"path": "a", "edits": [{"oldText": "1", "newText": "2"}]})),
        ("omp", "edit", json!({"input": "[a#1A2B]\nPUT 2.=2:\n+let a = 2;"})),
        ("hermes", "patch", json!({"mode": "patch", "patch": patch})),
    ] {
        let lines = lines_of(&sandbox, agent, name, &input);
        assert_eq!(lines, json!([["let a = 2;"], ["let a = 1;"]]), "{agent} {name}");
    }
}

#[test]
fn a_deletion_removes_every_line_and_what_is_not_known_is_null() {
    let sandbox = keeping();
    let patch = |body| json!({"command": format!("*** Begin Patch\n*** {body}\n*** End Patch")});
    let secret = json!({"file_path": ".env", "content": "HOST=inside\n"});
    for (agent, name, input, expected) in [
        (
            "codex",
            "apply_patch",
            patch("Delete File: a"),
            json!([[], ["one", "let a = 1;", "three"]]),
        ),
        ("codex", "apply_patch", patch("Update File: a\n*** Move to: b"), json!([[], []])),
        ("codex", "apply_patch", patch("Add File: n\n+new"), json!([["new"], []])),
        ("omp", "edit", json!({"input": "[a#1A2B]\nCUT 2*"}), json!([null, null])),
        ("claude", "Bash", json!({"command": "echo new >>a"}), json!([null, null])),
        ("claude", "Write", secret, json!([[], []])),
    ] {
        assert_eq!(lines_of(&sandbox, agent, name, &input), expected, "{input}");
    }
    assert!(sandbox.history().iter().all(|event| event["tool"]["added"].is_null()));
}

#[test]
fn a_rule_matches_a_line_in_the_files_that_it_names() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        r#"tenter rule prints --block --adds '^\s*print\("a{1,2}' --adds 'debugger;' --writes '*.py'
        tenter rule licence --ask --removes Copyright --except vendor/; tenter list --check; tenter test"#,
    );
    for (verdict, path, content) in [
        ("block", "a.py", "# Copyright\n  print(\"aa\")\n"),
        ("block", "a.py", "# Copyright\ndebugger;\n"),
        ("pass", "a.py", "# Copyright\ndebugger\n"),
        ("pass", "a.txt", "# Copyright\nprint(\"a\")\n"),
        ("ask", "a.txt", "new\n"),
        ("pass", "vendor/a.txt", "new\n"),
    ] {
        let input = json!({"file_path": sandbox.write(path, "# Copyright\n"), "content": content});
        let call = json!({"tool_name": "Write", "tool_input": input});
        assert_eq!(
            sandbox.claude_sends("PreToolUse", call).decision(),
            verdict,
            "{path} {content}"
        );
    }
    let guess = sandbox.before_command("echo 'debugger;' >>a.py");
    assert!(
        guess.decision() == "ask" && guess.reason().contains("lines that it changes"),
        "{}",
        guess.0
    );
    sandbox.before_command("echo 'debugger;' >>a.txt; grep 'debugger;' a.py").assert_silent();
}

#[test]
fn a_wrong_expression_is_named() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.tenter(&["rule", "r", "--ask", "--adds", "print("]).exits(2).matches_snapshot();
    sandbox.project_hook(
        "tool_use/sync-a.sh",
        "# tenter: adds=print(\ntenter reply --ask \"$TENTER_UNSURE\"",
    );
    sandbox.tenter(&["list", "--check"]).exits(1).matches_snapshot();
    assert!(sandbox.before_file_tool("Write", "a").reason().contains("not a regular expression"));
}

#[test]
fn the_lines_never_cost_the_fourth_argument_its_input() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-keep.sh", "printf %s \"$4\" >../fourth");
    let input = json!({"file_path": "a", "content": "a line of some length\n".repeat(4000)});
    sandbox.claude_sends("PreToolUse", json!({"tool_name": "Write", "tool_input": input}));
    let fourth: Value = serde_json::from_str(&sandbox.read("../fourth")).unwrap();
    assert_eq!((&fourth["tool"]["input"], &fourth["truncated"]), (&input, &Value::Null));
}
