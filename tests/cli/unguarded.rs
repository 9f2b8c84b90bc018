//! The signs of an unguarded session, and what only looks like one.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// In a turn, with a gate that blocks what names `forbidden`.
fn gated() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-no.sh", "! grep -q forbidden");
    sandbox.at_prompt();
    sandbox
}

/// Sends a recorded message about the shell call `id`.
fn send(sandbox: &Sandbox, event: &str, id: &str, command: &str) {
    let mut message = sandbox.payload("claude", &format!("{event}-Bash"));
    (message["session_id"], message["tool_input"]) = ("s1".into(), json!({"command": command}));
    if event != "PermissionRequest" {
        message["tool_use_id"] = id.into();
    }
    sandbox.answer_to("claude", &message);
}

/// Empty for a guarded session.
#[track_caller]
fn sign(sandbox: &Sandbox) -> String {
    let row = sandbox.statuses().rows().remove(0);
    assert_eq!(row["guarded"], row["unguarded"].is_null(), "{row}");
    row["unguarded"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_blocked_call_that_ran_is_in_the_status_and_the_history() {
    for result in ["PostToolUse", "PostToolUseFailure"] {
        let sandbox = gated();
        send(&sandbox, "PreToolUse", "a", "forbidden");
        send(&sandbox, "PreToolUse", "b", "ls");
        assert_eq!(sign(&sandbox), "");
        send(&sandbox, result, "a", "forbidden");
        send(&sandbox, "PostToolUse", "b", "ls");
        sandbox.at_stop();
        sandbox.at_prompt();
        assert!(sign(&sandbox).contains("Bash ran although a gate had blocked it"));
        sandbox.tenter(&["doctor"]).findings_match_snapshot();
        sandbox.tenter(&["history", "--turns"]).matches_snapshot();
        let last = sandbox.tenter(&["history", "--blocked", "--json", "-n", "1"]).json();
        assert!(last["event"] == "tool_result" && last["despite"] == "block", "{last}");
    }
}

#[test]
fn a_block_at_the_dialog_counts_unless_it_fits_two_calls() {
    for (ids, is_told) in [(&["a"][..], true), (&["a", "b"], false)] {
        let sandbox = gated();
        sandbox.user_hook("permission_request/sync-no.sh", "exit 1");
        for id in ids {
            send(&sandbox, "PreToolUse", id, "deploy");
        }
        send(&sandbox, "PermissionRequest", "", "deploy");
        send(&sandbox, "PostToolUse", "a", "deploy");
        assert_eq!(sign(&sandbox).contains("had blocked it"), is_told);
    }
}

#[test]
fn a_result_without_a_call_counts_only_where_gates_apply() {
    let sandbox = gated();
    sandbox.tenter(&["off"]).ok();
    send(&sandbox, "PreToolUse", "a", "forbidden");
    send(&sandbox, "PostToolUse", "b", "make");
    sandbox.after_writing("notes", "");
    sandbox.tenter(&["on"]).ok();
    send(&sandbox, "PreToolUse", "c", "make");
    send(&sandbox, "PostToolUse", "c", "make");
    assert_eq!(sign(&sandbox), "");
    send(&sandbox, "PostToolUse", "d", "ls");
    assert_eq!(sign(&sandbox), "a call of Bash ran without passing through the gates");
    sandbox.claude_sends("SessionStart", json!({"source": "resume"}));
    assert_eq!(sign(&sandbox), "");
}

#[test]
fn a_denial_that_comes_as_a_failure_is_no_sign() {
    let sandbox = gated();
    send(&sandbox, "PreToolUse", "a", "forbidden");
    send(&sandbox, "PreToolUse", "b", "ls");
    for id in ["a", "never valid"] {
        let fields = json!({"tool_name": "Bash", "tool_use_id": id, "error": "Denied",
            "tool_input": {"command": "forbidden"}});
        sandbox.claude_sends("PostToolUseFailure", fields);
    }
    send(&sandbox, "PostToolUse", "b", "ls");
    assert_eq!(sign(&sandbox), "");
}

#[test]
fn late_and_changed_results_of_many_calls_are_no_sign() {
    let sandbox = gated();
    let ids = || (0..34).map(|id| id.to_string());
    ids().for_each(|id| send(&sandbox, "PreToolUse", &id, &id));
    sandbox.at_stop();
    sandbox.at_prompt();
    ids().for_each(|id| send(&sandbox, "PostToolUse", &id, &format!("wrapped {id}")));
    assert_eq!(sign(&sandbox), "");
    send(&sandbox, "PostToolUse", "one more", "ls");
    assert_ne!(sign(&sandbox), "");
}

#[test]
fn a_record_that_began_or_was_damaged_within_a_call_shows_no_sign() {
    for damage in ["rm ./*", "for file in ./*.json; do echo x >$file; done"] {
        let sandbox = gated();
        sandbox.shell("rm -r ~/.config/tenter/hooks");
        send(&sandbox, "PreToolUse", "a", "ls");
        sandbox.user_hook("tool_use/sync-no.sh", "exit 1");
        sandbox.shell(&format!("cd ~/.local/state/tenter/records; {damage}"));
        send(&sandbox, "PostToolUse", "a", "ls");
        sandbox.at_stop();
        assert_eq!(sign(&sandbox), "");
    }
}

#[test]
fn calls_without_ids_are_told_apart_by_what_they_do() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-no.sh", "! grep -q forbidden");
    let send = |event: &str, command: &str| {
        let mut message = sandbox.payload("gemini", event);
        (message["session_id"], message["tool_input"]) = ("s1".into(), json!({"command": command}));
        sandbox.answer_to("gemini", &message);
    };
    send("BeforeAgent", "");
    send("BeforeTool", "forbidden");
    send("BeforeTool", "ls");
    send("AfterTool", "changed by another hook");
    assert_eq!(sign(&sandbox), "");
    send("AfterTool", "forbidden");
    assert!(sign(&sandbox).contains("had blocked it"));
}

#[test]
fn a_tree_is_a_sign_while_it_has_gates_and_the_user_has_not_decided() {
    for decision in ["trust", "untrust"] {
        let sandbox = Sandbox::new();
        sandbox.project_hook("tool_use/log.sh", "true");
        sandbox.project_hook("tool_use/sync-trial.sh", "# tenter: mode=warn\nexit 1");
        sandbox.at_start();
        assert_eq!(sign(&sandbox), "");
        sandbox.project_hook("tool_use/sync-no.sh", "exit 1");
        sandbox.at_prompt();
        assert!(sign(&sandbox).contains("is not trusted"));
        sandbox.tenter(&[decision]).ok();
        assert_eq!(sign(&sandbox), "");
        sandbox.at_prompt();
        assert_eq!(sign(&sandbox), "");
    }
}

/// A program called `claude` that sends a prompt, prints the answer, and then runs its argument.
fn stand_in(sandbox: &Sandbox) {
    let prompt: Value = sandbox.payload("claude", "UserPromptSubmit");
    let prompt = sandbox.write(sandbox.home.join("prompt"), prompt.to_string());
    let send = format!("tenter hook claude <'{}'", prompt.display());
    let body =
        format!("[ \"$1\" = --version ] && exit\n{send}\nfor last; do :; done\neval \"$last\"");
    sandbox.script(sandbox.bin.join("claude"), &body);
}

#[test]
fn another_project_at_the_same_path_is_not_declined() {
    let sandbox = Sandbox::new();
    stand_in(&sandbox);
    let make = "mkdir -p ../new/.tenter/hooks/tool_use; cd ../new; git init -q; \
        echo 'exit 1' >.tenter/hooks/tool_use/sync-no.sh";
    let prompt = sandbox.home.join("prompt");
    sandbox.write(&prompt, sandbox.read(&prompt).replace("/project", "/new"));
    let is_refused = || sandbox.shell("cd ../new; claude true").contains("refuses a prompt");
    sandbox.shell(make);
    assert!(is_refused());
    sandbox.shell("cd ../new; tenter untrust");
    assert!(!is_refused());
    sandbox.shell(&format!("mv ../new ../old; {make}"));
    assert!(is_refused());
}

#[test]
fn a_strict_run_passes_on_the_agents_failure_and_the_signal_that_ends_the_job() {
    let sandbox = Sandbox::new();
    stand_in(&sandbox);
    let run = |last: &str| sandbox.tenter(&["run", "--strict", "claude", last]);
    run("true").ok();
    run("exit 7").exits(7);
    run("trap 'exit 9' TERM; kill $PPID; while :; do sleep 0.05; done").exits(9);
    // The sessions of earlier runs do not speak for this one.
    sandbox.script(sandbox.bin.join("claude"), "true");
    run("true").exits(3).matches_snapshot();
    sandbox.tenter(&["off"]).ok();
    run("true").exits(1).matches_snapshot();
}
