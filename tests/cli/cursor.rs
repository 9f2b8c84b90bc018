//! Cursor cannot run in the lab. These messages and answers are those of its documentation.

use serde_json::{Value, json};

use crate::scene::refuse;
use crate::support::Sandbox;

/// Its user's hooks start in `~/.cursor`, outside the project.
fn send(sandbox: &Sandbox, event: &str, fields: &Value) -> Value {
    let mut message = json!({"hook_event_name": event, "conversation_id": "c1",
        "cursor_version": "2.4.0", "workspace_roots": [sandbox.project]});
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let output = sandbox
        .tenter_with(&["hook", "cursor"])
        .cwd(&sandbox.home)
        .stdin(message.to_string())
        .run()
        .ok();
    if output.stdout.is_empty() { Value::Null } else { output.json() }
}

#[test]
fn a_projects_gates_answer_in_cursors_words() {
    let sandbox = Sandbox::with_live_tree();
    for event in ["user_message", "tool_use", "tool_result", "agent_complete"] {
        sandbox
            .project_hook(&format!("{event}/sync-a.sh"), &refuse("$1-refused").replace('\'', "\""));
    }
    let call = json!({"tool_name": "Shell", "tool_input": {"command": "ls"}, "tool_output": "a"});
    let says = |answer: &Value, field: &str, event: &str| {
        assert!(answer[field].as_str().unwrap().contains(&format!("{event}-refused")), "{answer}");
    };

    let answer = send(&sandbox, "beforeSubmitPrompt", &json!({"prompt": "go"}));
    assert_eq!(answer["continue"], false);
    says(&answer, "user_message", "user_message");
    let answer = send(&sandbox, "preToolUse", &call);
    assert_eq!(answer["permission"], "deny");
    says(&answer, "agent_message", "tool_use");
    assert!(answer["user_message"].as_str().unwrap().contains("tenter allow"));
    says(&send(&sandbox, "postToolUse", &call), "additional_context", "tool_result");
    says(
        &send(&sandbox, "stop", &json!({"status": "completed", "loop_count": 0})),
        "followup_message",
        "agent_complete",
    );
    assert_eq!(send(&sandbox, "stop", &json!({"status": "aborted"})), Value::Null);
    assert_eq!(sandbox.tenter(&["status", "--json"]).json()[0]["reason"], "interrupted");
}

#[test]
fn a_call_has_its_kind_and_files() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-a.sh",
        "echo $TENTER_TOOL $(tenter get tool.deletes) $TENTER_UNSURE >>~/seen",
    );
    for (name, input) in [
        ("Delete", json!({"file_path": "a"})),
        ("MCP:get", json!({})),
        ("Write", json!({"target": "b"})),
    ] {
        assert_eq!(
            send(&sandbox, "preToolUse", &json!({"tool_name": name, "tool_input": input})),
            Value::Null
        );
    }
    let deleted = format!("edit {}", sandbox.path("a").display());
    assert_eq!(
        sandbox.lines(sandbox.home.join("seen")),
        [&deleted, "mcp", "edit Tenter does not know the field `Write.target`"]
    );
}

#[test]
fn every_place_says_that_it_is_unproved() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "cursor"]).ok().matches_snapshot();
    let hooks: Value =
        serde_json::from_str(&sandbox.read(sandbox.home.join(".cursor/hooks.json"))).unwrap();
    assert!(
        hooks["version"] == 1 && hooks["hooks"]["preToolUse"][0]["command"].is_string(),
        "{hooks}"
    );
    sandbox.tenter(&["doctor"]).findings_match_snapshot();
    let table = sandbox.tenter(&["events", "--agent", "cursor"]).ok().stdout;
    assert!(
        table
            .lines()
            .filter(|line| line.contains("blocks"))
            .all(|line| line.contains("(unproved)"))
            && table.contains("blocks")
    );
}
