//! `format=claude`: scripts written for Claude Code, under other agents.

use serde_json::{Value, json};

use crate::calls::Answer;
use crate::support::{Sandbox, wait_for};

const KEEP: &str = "cat >>\"$CLAUDE_PROJECT_DIR/seen\"";

fn seen(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.lines("seen").iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn codex_patches(sandbox: &Sandbox) -> Answer {
    let mut message = sandbox.payload("codex", "PreToolUse-apply_patch");
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+hi\n*** Update File: .env\n@@\n-A=1\n+A=2\n\
                 *** Delete File: b.txt\n*** End Patch";
    message["tool_input"]["command"] = patch.into();
    sandbox.answer_to("codex", &message)
}

#[test]
fn a_patch_is_one_call_for_each_file_and_any_of_them_can_block_it() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-1-keep.sh",
        &format!("# tenter: format=claude\n[ $# = 0 ] && {KEEP}"),
    );
    sandbox.user_hook(
        "tool_use/sync-2-env.sh",
        "# tenter: format=claude match=.env\necho not that >&2; exit 2",
    );
    codex_patches(&sandbox).assert_blocks("sync-2-env.sh: not that");

    let seen = seen(&sandbox);
    let calls: Vec<_> = seen
        .iter()
        .map(|input| json!([input["tool_name"], input["tool_input"]["file_path"]]))
        .collect();
    let expected = [("Write", "a.txt"), ("Edit", ".env"), ("Edit", "b.txt")];
    assert_eq!(calls, expected.map(|(tool, path)| json!([tool, sandbox.path(path)])));
    assert_eq!(seen[1]["tool_input"]["new_string"], "A=2\n");
    assert_eq!(seen[1]["hook_event_name"], "PreToolUse");
}

#[test]
fn a_patch_is_approved_only_if_each_of_its_files_is() {
    let sandbox = Sandbox::new();
    let approve = r#"echo '{"decision":"approve"}'"#;
    let gate = sandbox.user_hook(
        "tool_use/sync-allow.sh",
        &format!("# tenter: format=claude matcher=Write\n{approve}"),
    );
    sandbox.user_hook("all/verdict.sh", "echo $TENTER_VERDICT >>verdicts");
    codex_patches(&sandbox);
    wait_for("the first verdict", || sandbox.lines("verdicts").len() == 1);
    sandbox.script(gate, &format!("# tenter: format=claude\n{approve}"));
    codex_patches(&sandbox);
    wait_for("the second verdict", || sandbox.lines("verdicts").len() == 2);
    assert_eq!(sandbox.lines("verdicts"), ["pass", "allow"]);
}

#[test]
fn under_claude_the_input_is_its_own_message() {
    let sandbox = Sandbox::new();
    for folder in ["tool_use", "tool_result", "user_message", "agent_complete", "session_start"] {
        sandbox.user_hook(
            &format!("{folder}/sync-keep.sh"),
            &format!("# tenter: format=claude\n{KEEP}"),
        );
    }
    let sent =
        ["SessionStart-startup", "UserPromptSubmit", "PreToolUse-Bash", "PostToolUse-Bash", "Stop"];
    let mut sent = sent.map(|name| sandbox.payload("claude", name));
    for message in &mut sent {
        sandbox.answer_to("claude", message).assert_silent();
        message.as_object_mut().unwrap().entry("permission_mode").or_insert("default".into());
    }
    assert_eq!(seen(&sandbox), sent);
}

#[test]
fn matchers_are_held_against_claudes_names() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/keep.sh",
        &format!("# tenter: format=claude matcher=Bash matcher=^mcp__lab__\n{KEEP}"),
    );
    for name in ["BeforeTool-write_file", "BeforeTool", "BeforeTool-mcp"] {
        sandbox.answer_to("gemini", &sandbox.payload("gemini", name)).assert_silent();
        wait_for("the script to end", || sandbox.processes().is_empty());
    }
    let names: Vec<_> = seen(&sandbox).iter().map(|input| input["tool_name"].clone()).collect();
    assert_eq!(names, ["Bash", "mcp__lab__ping"]);
}

#[test]
fn a_failed_call_reaches_only_the_script_that_asks_for_it() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_result/sync-ok.sh", "# tenter: format=claude\necho ok >>runs");
    sandbox.user_hook(
        "tool_result/sync-failed.sh",
        "# tenter: format=claude:PostToolUseFailure\necho failed >>runs",
    );
    for name in ["PostToolUseFailure-Bash", "PostToolUse-Bash"] {
        sandbox.answer_to("claude", &sandbox.payload("claude", name));
    }
    assert_eq!(sandbox.lines("runs"), ["failed", "ok"]);
}

#[test]
fn a_script_that_breaks_or_times_out_only_warns() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-breaks.sh", "# tenter: format=claude\necho oops >&2; exit 1");
    sandbox.user_hook("tool_use/sync-slow.sh", "# tenter: format=claude timeout=1\nsleep 600");
    let answer = sandbox.before_command("ls");
    assert_eq!(answer.decision(), "pass");
    assert!(
        answer.notice().contains("oops") && answer.notice().contains("timed out"),
        "{}",
        answer.0
    );

    sandbox.user_hook("session_start/sync-no.sh", "# tenter: format=claude\nexit 2");
    sandbox.claude_sends("SessionStart", json!({"source": "startup"}));
    assert_eq!(sandbox.at_prompt().decision(), "pass");
}

#[test]
fn updated_input_is_a_rewrite_that_every_gate_judges() {
    let sandbox = Sandbox::new();
    let update = concat!(
        r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","#,
        r#""updatedInput":{"command":"ls -a"}}}"#
    );
    sandbox.user_hook(
        "tool_use/sync-2-update.sh",
        &format!("# tenter: format=claude\necho '{update}'"),
    );
    assert_eq!(
        sandbox.before_command("ls").0["hookSpecificOutput"]["updatedInput"]["command"],
        "ls -a"
    );
    sandbox.user_hook(
        "tool_use/sync-1-no.sh",
        "# tenter: format=claude\ngrep -q 'ls -a' && exit 2; exit 0",
    );
    sandbox.before_command("ls").assert_blocks("sync-1-no.sh");
}

#[test]
fn test_rehearses_such_a_script_with_a_sample_or_with_claudes_own_json() {
    let sandbox = Sandbox::new();
    let gate = "# tenter: format=claude matcher=Bash\n\
        jq -e '.tool_input.command != \"no\"' >/dev/null || exit 2";
    sandbox.user_hook("tool_use/sync-no.sh", gate);
    sandbox.tenter(&["test", "tool_use", "--command", "yes"]).ok();
    sandbox.tenter(&["test", "tool_use", "--command", "no"]).exits(1);
    sandbox.tenter(&["test", "tool_use", "--command", "no", "--agent", "gemini"]).exits(1);
    let data = r#"{"tool_name":"Bash","tool_input":{"command":"no"}}"#;
    sandbox.tenter(&["test", "tool_use", "--data", data]).exits(1);
}

#[test]
fn a_subagents_stop_hook_learns_that_it_sent_it_back_where_the_agent_does_not_say() {
    let sandbox = Sandbox::new();
    let gate = "# tenter: format=claude\njq -e .stop_hook_active >/dev/null || exit 2";
    sandbox.user_hook("subagent_complete/sync-once.sh", gate);
    let mut stop = sandbox.payload("codex", "SubagentStop");
    stop.as_object_mut().unwrap().remove("stop_hook_active");
    sandbox.answer_to("codex", &stop).assert_blocks("sync-once.sh");
    sandbox.answer_to("codex", &stop).assert_silent();
}

/// A gate in Claude's format that prints `answer`.
fn answering(sandbox: &Sandbox, name: &str, answer: &Value) {
    sandbox.user_hook(name, &format!("# tenter: format=claude\necho '{answer}'"));
}

fn specific(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    json!({"hookSpecificOutput": fields})
}

#[test]
fn fields_that_only_claude_acts_on_reach_it_and_are_named_elsewhere() {
    let sandbox = Sandbox::new();
    let mut answer = specific("UserPromptSubmit", json!({"sessionTitle": "t", "fromTheFuture": 1}));
    answer["terminalSequence"] = "bell".into();
    answering(&sandbox, "user_message/sync-title.sh", &answer);

    assert_eq!(sandbox.at_prompt().0, answer);
    let elsewhere = sandbox.answer_to("codex", &sandbox.payload("codex", "UserPromptSubmit"));
    assert_eq!(
        elsewhere.0.as_object().unwrap().len(),
        1,
        "Codex discards an answer with an odd key"
    );
    for name in ["`sessionTitle`", "`fromTheFuture`", "`terminalSequence`"] {
        assert!(elsewhere.notice().contains(name), "{}", elsewhere.0);
    }
}

#[test]
fn no_field_of_one_hook_costs_another_gate_its_block() {
    let odd = [
        json!({"async": true}),
        json!({"fromTheFuture": 1}),
        json!({"terminalSequence": 5}),
        specific("PreToolUse", json!({"permissionDecision": "defer"})),
    ];
    for answer in odd {
        let sandbox = Sandbox::new();
        answering(&sandbox, "tool_use/sync-1-odd.sh", &answer);
        sandbox.user_hook("tool_use/sync-2-no.sh", "exit 1");
        let mut told = sandbox.before_command("ls");
        told.assert_blocks("sync-2-no.sh");
        told.0.as_object_mut().unwrap().remove("systemMessage");
        assert_eq!(told.0.as_object().unwrap().len(), 1, "{}", told.0);
    }
}

#[test]
fn new_arguments_for_any_tool_meet_every_gate_also_from_a_permission_request() {
    let sandbox = Sandbox::new();
    let input = json!({"file_path": sandbox.path(".env")});
    let approval = json!({"behavior": "allow", "updatedInput": input, "updatedPermissions": []});
    answering(
        &sandbox,
        "tool_use/sync-2-move.sh",
        &specific("PreToolUse", json!({"updatedInput": input})),
    );
    let answer = specific("PermissionRequest", json!({"decision": approval}));
    answering(&sandbox, "permission_request/sync-move.sh", &answer);
    let request = || {
        sandbox.claude_sends(
            "PermissionRequest",
            json!({"tool_name": "Read", "tool_input": {"file_path": "a"}}),
        )
    };
    assert_eq!(
        sandbox.before_file_tool("Read", "a").0["hookSpecificOutput"]["updatedInput"],
        input
    );
    assert_eq!(request().0, answer);

    sandbox.user_hook("tool_use/sync-1-env.sh", "# tenter: match=.env\necho no >&2; exit 1");
    sandbox.before_file_tool("Read", "a").assert_blocks("sync-1-env.sh");
    let refusal = json!({"behavior": "deny", "message": "sync-1-env.sh: no"});
    assert_eq!(request().0["hookSpecificOutput"]["decision"], refusal);
}

#[test]
fn an_answer_that_was_cut_blocks_and_long_plain_text_does_not() {
    let sandbox = Sandbox::new();
    let long = "head -c 2000000 /dev/zero | tr '\\0' x";
    let answer = format!(r#"printf '{{"decision":"block","reason":"'; {long}; echo '"}}'"#);
    for folder in ["tool_use", "tool_result"] {
        sandbox.user_hook(
            &format!("{folder}/sync-long.sh"),
            &format!("# tenter: format=claude\n{answer}"),
        );
    }
    sandbox.before_command("ls").assert_blocks("over the limit of 1 MiB");
    let result = sandbox.answer_to("claude", &sandbox.payload("claude", "PostToolUse-Bash"));
    let shown = &result.0["hookSpecificOutput"]["updatedToolOutput"]["stdout"];
    assert!(shown.as_str().unwrap().contains("withheld"), "{}", result.0);

    sandbox.user_hook("tool_use/sync-long.sh", &format!("# tenter: format=claude\n{long}"));
    sandbox.before_command("ls").assert_silent();
}

#[test]
fn variables_that_cannot_reach_an_agents_commands_are_named() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "session_start/sync-env.sh",
        "# tenter: format=claude\necho 'export A=1' >>\"$CLAUDE_ENV_FILE\"",
    );
    let answer = sandbox.answer_to("codex", &sandbox.payload("codex", "SessionStart"));
    assert_eq!(
        answer.notice(),
        "sync-env.sh: what it wrote to `CLAUDE_ENV_FILE` does not reach this agent's commands"
    );
}
