//! What a gate may answer.

use serde_json::{Value, json};

use crate::scene::refuse;
use crate::support::Sandbox;

fn mcp_call() -> Value {
    json!({"tool_name": "mcp__lab__echo", "tool_input": {"text": "hi"}})
}

#[test]
fn exit_0_approves_nothing_and_stdout_is_never_parsed() {
    let sandbox = Sandbox::with_live_tree();
    for event in ["tool_use", "permission_request"] {
        sandbox.project_hook(
            &format!("{event}/sync-a.sh"),
            r#"echo '{"decision":"block","allow":true}'"#,
        );
    }
    sandbox.claude_sends("PreToolUse", mcp_call()).assert_silent();
    sandbox.claude_sends("PermissionRequest", mcp_call()).assert_silent();
}

#[test]
fn block_beats_ask_beats_allow_among_gates_and_across_a_calls_events() {
    let answers = [
        ("pass", "exit 0"),
        ("allow", "tenter reply --allow"),
        ("ask", "tenter reply --ask why"),
        ("block", "exit 1"),
    ];
    for second_event in ["tool_use", "mcp_call"] {
        let sandbox = Sandbox::with_live_tree();
        for (first, second) in (0..4).flat_map(|first| (0..4).map(move |second| (first, second))) {
            sandbox.project_hook("tool_use/sync-1.sh", answers[first].1);
            sandbox.project_hook(&format!("{second_event}/sync-2.sh"), answers[second].1);
            let answer = sandbox.claude_sends("PreToolUse", mcp_call());
            assert_eq!(
                answer.decision(),
                answers[first.max(second)].0,
                "{first} then {second} in {second_event}"
            );
        }
    }
}

#[test]
fn the_permission_request_has_the_last_word_on_an_allowed_call_and_none_on_one_asked_about() {
    let sandbox = Sandbox::with_live_tree();
    for (before, at_request, behavior) in [
        ("tenter reply --allow", "exit 0", json!("allow")),
        ("tenter reply --allow", "exit 1", json!("deny")),
        ("tenter reply --allow", "tenter reply --ask why", json!(null)),
        ("tenter reply --ask why", "tenter reply --allow", json!(null)),
        ("exit 0", "tenter reply --allow", json!("allow")),
        ("exit 0", "exit 0", json!(null)),
    ] {
        sandbox.project_hook("tool_use/sync-a.sh", before);
        sandbox.project_hook("permission_request/sync-a.sh", at_request);
        assert_ne!(sandbox.claude_sends("PreToolUse", mcp_call()).decision(), "allow");
        let answer = sandbox.claude_sends("PermissionRequest", mcp_call());
        assert_eq!(
            answer.0["hookSpecificOutput"]["decision"]["behavior"], behavior,
            "{before}, {at_request}"
        );
    }
}

#[test]
fn asking_is_a_block_where_the_agent_cannot_ask() {
    let sandbox = Sandbox::with_live_tree();
    for event in ["tool_use", "user_message"] {
        sandbox.project_hook(&format!("{event}/sync-a.sh"), "tenter reply --ask 'Really?'");
    }
    assert_eq!(sandbox.before_command("ls").reason(), "sync-a.sh: Really?");
    sandbox.answer_to("codex", &sandbox.payload("codex", "PreToolUse")).assert_blocks("Really?");
    sandbox.at_prompt().assert_blocks("Really?");
}

#[test]
fn a_rewrite_happens_once_keeps_the_other_arguments_and_approves_nothing() {
    let sandbox = Sandbox::with_live_tree();
    let prefix = concat!(
        r#"[ "$TENTER_COMMAND" != ls ] || tenter reply --allow; "#,
        r#"tenter reply --command "nice $TENTER_COMMAND""#,
    );
    sandbox.project_hook("tool_use/sync-a.sh", prefix);
    sandbox.project_hook("tool_use/a.sh", &crate::scene::note("$TENTER_COMMAND"));

    let answer = sandbox.answer_to_bytes(sandbox.call_text("ls"));

    assert_eq!(
        answer.0["hookSpecificOutput"]["updatedInput"],
        json!({"command": "nice ls", "description": "Lab command"})
    );
    assert_eq!(answer.decision(), "pass");
    assert_eq!(sandbox.wait_for_notes(1), ["nice ls"]);
}

#[test]
fn a_rewrite_gets_no_command_past_a_gate() {
    for guard in ["sync-1.sh", "sync-3.sh"] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.project_hook(
            &format!("tool_use/{guard}"),
            &format!("[ $TENTER_COMMAND != bad ] || {{ {}; }}", refuse("no")),
        );
        let swap = "case $TENTER_COMMAND in bad) tenter reply --command fine;; good) tenter reply \
            --command bad;; esac";
        sandbox.project_hook("tool_use/sync-2.sh", swap);
        for command in ["bad", "good"] {
            let answer = sandbox.before_command(command);
            answer.assert_blocks("no");
            assert!(answer.0["hookSpecificOutput"]["updatedInput"].is_null());
        }
    }
}

#[test]
fn a_rewrite_of_anything_but_a_shell_call_blocks() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "tenter reply --command ls");
    sandbox.before_file_tool("Write", "a").assert_blocks("only at the `tool_use` of a shell tool");
}

#[test]
fn context_waits_for_the_next_chance_and_comes_once() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "agent_complete/sync-a.sh",
        "tenter reply --context one; printf 'two\\n' | tenter reply --context -",
    );
    sandbox.at_stop().assert_silent();
    assert_eq!(sandbox.at_prompt().context(), "one\n\ntwo");
    sandbox.at_prompt().assert_silent();
}

#[test]
fn context_reaches_the_model_after_a_compaction() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "compact/sync-a.sh",
        "tenter reply --context \"after $(tenter get trigger)\"",
    );
    sandbox.at_start();
    sandbox.claude_sends("PreCompact", json!({"trigger": "manual"})).assert_passed_over();
    assert_eq!(
        sandbox.claude_sends("SessionStart", json!({"source": "compact"})).context(),
        "after manual"
    );
    assert_eq!(sandbox.event_names(), ["session_start", "compact"]);
}

#[test]
fn a_malformed_reply_blocks() {
    let sandbox = Sandbox::with_live_tree();
    for line in ["allow", "[]", r#"{"allow":"yes"}"#, r#"{"deny":"x"}"#, r#"{"allow":true"#] {
        sandbox.project_hook(
            "tool_use/sync-a.sh",
            &format!("tenter reply --allow; echo '{line}' >>\"$TENTER_REPLY\""),
        );
        sandbox.before_command("ls").assert_blocks("line 2 of its reply is malformed");
    }
    sandbox.project_hook(
        "tool_use/sync-a.sh",
        r#"printf '{"ask":"by hand"}\r\n\n' >>"$TENTER_REPLY""#,
    );
    assert_eq!(sandbox.before_command("ls").decision(), "ask");
}
