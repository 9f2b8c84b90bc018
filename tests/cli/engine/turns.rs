//! Sessions, prompts and the end of a turn.

use serde_json::json;

use crate::scene::{assert_has, note, refuse, until};
use crate::support::{Sandbox, wait_for};

#[test]
fn a_plain_session_fires_each_event_once_and_in_order() {
    let sandbox = Sandbox::new();
    sandbox.at_start();
    sandbox.at_prompt();
    sandbox.claude_sends("PreToolUse", json!({"tool_name": "mcp__lab__echo", "tool_input": {}}));
    sandbox.after_writing("a", "");
    sandbox.at_stop();
    for _ in 0..2 {
        sandbox.claude_sends("SessionEnd", json!({"reason": "other"}));
    }
    let expected = "session_start user_message agent_run_start tool_use mcp_call tool_result \
        api_response agent_complete session_end";
    assert_eq!(sandbox.event_names().join(" "), expected);
}

#[test]
fn a_clear_ends_one_session_and_starts_another() {
    let sandbox = Sandbox::with_live_tree();
    for event in ["session_end", "session_clear", "session_start"] {
        sandbox.project_hook(
            &format!("{event}/sync-a.sh"),
            &note("$1 $(tenter get reason)$(tenter get source)"),
        );
    }
    for name in ["SessionEnd-clear", "SessionStart-clear"] {
        sandbox.hook("claude", &sandbox.payload("claude", name)).ok();
    }
    assert_eq!(sandbox.notes(), ["session_end clear", "session_clear ", "session_start clear"]);
}

#[test]
fn either_gate_of_a_prompt_refuses_it() {
    for (event, fired) in
        [("user_message", "user_message"), ("agent_run_start", "user_message agent_run_start")]
    {
        let sandbox = Sandbox::with_live_tree();
        sandbox.project_hook(&format!("{event}/sync-a.sh"), &refuse("no"));
        sandbox.at_start();
        sandbox.at_prompt().assert_blocks("sync-a.sh: no");
        assert_eq!(sandbox.event_names().join(" "), format!("session_start {fired} hook_failed"));
    }
}

#[test]
fn a_failed_session_start_refuses_prompts_until_it_passes() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("session_start/sync-vpn.sh", &format!("{}; test -e up", note("asked")));
    sandbox.project_hook("user_message/sync-a.sh", &note("prompt"));

    assert_has(sandbox.at_start().notice(), &["Prompts are refused", "sync-vpn.sh"]);
    sandbox.at_prompt().assert_blocks("sync-vpn.sh");
    sandbox.write("up", "");
    sandbox.at_prompt().assert_silent();
    sandbox.at_prompt().assert_silent();

    assert_eq!(sandbox.notes(), ["asked", "asked", "asked", "prompt", "prompt"]);
}

#[test]
fn a_prompt_that_overtakes_the_sessions_start_waits_for_its_verdict() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("session_start/sync-a.sh", &format!("{}; {}", note("asked"), until("go")));
    let send = |event, more: &str| {
        let message = format!(r#"{{"hook_event_name": "{event}", "session_id": "s1", {more}}}"#);
        sandbox.tenter_with(&["hook", "claude"]).stdin(message).spawn()
    };
    let start = send("SessionStart", r#""source": "startup""#);
    assert_eq!(sandbox.wait_for_notes(1), ["asked"]);
    let record = || sandbox.shell("cat ../home/.local/state/tenter/records/*.json");
    let before = record();

    let prompt = send("UserPromptSubmit", r#""prompt": "go""#);
    wait_for("the prompt's hook to save the session", || record() != before);
    sandbox.write(sandbox.home.join("go"), "");

    assert_eq!([start, prompt].map(|hook| hook.wait().ok().stdout), ["", ""]);
    assert_eq!(sandbox.event_names(), ["session_start", "user_message", "agent_run_start"]);
}

#[test]
fn the_end_of_a_turn_waits_for_its_gates_and_knows_what_was_edited() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("agent_complete/sync-tests.sh", "test -e fixed");
    sandbox.project_hook("agent_complete/a.sh", r#"cat >>"$HOME/notes""#);
    sandbox.at_prompt();
    sandbox.after_writing("broken", "");

    sandbox.at_stop().assert_blocks("sync-tests.sh");
    sandbox.after_writing("fixed", "");
    sandbox.at_stop().assert_silent();

    let done = &sandbox.noted_json(1)[0];
    assert_eq!(
        json!([done["attempt"], done["message"], done["paths"]]),
        json!([2, "done", [sandbox.path("broken"), sandbox.path("fixed")]])
    );
    assert_eq!(sandbox.results().iter().filter(|result| result.ends_with("started")).count(), 1);

    sandbox.at_prompt();
    sandbox.at_stop();
    assert_eq!(sandbox.noted_json(1)[0]["paths"], json!([]));
}

#[test]
fn an_end_of_turn_gate_is_asked_five_times_in_each_turn() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "agent_complete/sync-a.sh",
        &format!("{}; {}", note("$(tenter get attempt)"), refuse("red")),
    );
    for _ in 0..2 {
        sandbox.at_prompt();
        for _ in 0..4 {
            sandbox.at_stop().assert_blocks("red");
            // Some agents send the reason back as a prompt, which starts no new turn.
            sandbox
                .claude_sends("UserPromptSubmit", json!({"prompt": "sync-a.sh: red"}))
                .assert_passed_over();
        }
        let last = sandbox.at_stop();
        assert_eq!(last.decision(), "pass");
        assert_has(last.notice(), &["gave up after 5 tries", "red"]);
        assert_eq!(sandbox.notes(), ["1", "2", "3", "4", "5"]);
        assert_eq!(sandbox.tenter(&["why", "--json"]).json()["session"]["reason"], "gave-up");
    }
    assert_eq!(sandbox.event_names().iter().filter(|event| *event == "user_message").count(), 2);
}

#[test]
fn a_subagent_is_sent_back_as_often() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("subagent_complete/sync-a.sh", "exit 1");
    let stop = sandbox.payload("claude", "SubagentStop");
    let decisions = [(); 5].map(|()| sandbox.answer_to("claude", &stop).decision().to_owned());
    assert_eq!(decisions, ["block", "block", "block", "block", "pass"]);
}

#[test]
fn the_model_reads_why_a_result_was_refused() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_result/sync-a.sh",
        "echo $(tenter get ok) $(tenter get output); exit 1",
    );
    sandbox
        .answer_to("claude", &sandbox.payload("claude", "PostToolUse-Bash"))
        .assert_blocks("sync-a.sh: true hi");
    sandbox
        .answer_to("claude", &sandbox.payload("claude", "PostToolUseFailure-Bash"))
        .assert_blocks("sync-a.sh: false");
}

#[test]
fn a_gate_that_cannot_block_still_runs_and_the_user_is_told() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("api_response/sync-a.sh", &refuse("odd"));
    assert_eq!(sandbox.at_stop().0, json!({"systemMessage": "sync-a.sh: odd"}));

    sandbox.project_hook("agent_complete/sync-a.sh", &refuse("red"));
    sandbox
        .tenter(&["hook", "codex", "--message", &sandbox.payload("codex", "notify").to_string()])
        .ok();
    assert_eq!(sandbox.tenter(&["why", "--json"]).json()["session"]["reason"], "gave-up");
}

#[test]
fn a_message_through_two_entries_fires_once_and_a_repeat_fires_again() {
    let sandbox = Sandbox::new();
    let message = sandbox.payload("codex", "PreToolUse").to_string();
    for via in ["user", "local", "run", "user", "local"] {
        sandbox.tenter_with(&["hook", "codex", "--via", via]).stdin(message.clone()).run().ok();
    }
    sandbox
        .tenter(&[
            "hook",
            "codex",
            "--message",
            &sandbox.payload("codex", "notify").to_string().replace(
                sandbox.payload("codex", "notify")["thread-id"].as_str().unwrap(),
                sandbox.payload("codex", "PreToolUse")["session_id"].as_str().unwrap(),
            ),
        ])
        .ok();
    assert_eq!(sandbox.event_names(), ["tool_use", "tool_use"]);
}
