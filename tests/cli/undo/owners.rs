//! Each change has an owner, and an undo takes back only the session's own.

use serde_json::json;

use super::{SCRIPT, bash};
use crate::support::Sandbox;

#[test]
fn the_users_edits_during_a_turn_stay_and_are_named() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir d; echo one >d/gone; echo one >c");
    sandbox.turn_of("s1", || {
        sandbox.write("before", "mine");
        sandbox.runs("s1", "echo two >c; ./script", "echo two >c; echo new >generated");
        sandbox.shell("echo mine >b; rm d/gone; mkdir mine");
        let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": sandbox.path("a")}});
        sandbox.within_call(edit, || drop(sandbox.shell("echo two >a; echo mine >during")));
        sandbox.write("after", "mine");
    });
    let diff = sandbox.tenter(&["diff"]).ok();
    assert!(!diff.stdout.contains("mine") && diff.stdout.contains("+new"), "{diff}");

    let undo = sandbox.undo(&[]).ok().matches_snapshot();
    let (sure, probable) = undo.stdout.split_once("probably").unwrap();
    assert!(
        sure.contains("change back  a\n  change back  c\n")
            && probable.contains("delete  generated"),
        "{undo}"
    );
    assert_eq!(
        sandbox.shell("cat a b c; ls . d"),
        "one\nmine\none\n.:\na\nafter\nb\nbefore\nc\nd\nduring\nmine\n\nd:\n"
    );
}

#[test]
fn a_file_that_both_have_changed_stays_and_undo_exits_3() {
    type Work = fn(&Sandbox);
    let user: Work = |sandbox| drop(sandbox.shell("echo mine >>a"));
    let edit: Work = |sandbox| sandbox.edits("s1", "a", &(sandbox.read("a") + "theirs\n"));
    let command: Work = |sandbox| sandbox.runs("s1", "echo theirs >>a", "echo theirs >>a");
    let other: Work = |sandbox| sandbox.edits("s2", "a", &(sandbox.read("a") + "mine\n"));
    let script: Work = |sandbox| sandbox.runs("s1", SCRIPT, "echo theirs >>a");
    let orders = [
        &[user, edit][..],
        &[edit, user],
        &[edit, user, edit],
        &[user, command],
        &[command, user],
        &[other, edit],
        &[edit, other],
        &[other, script],
    ];
    for (number, order) in orders.into_iter().enumerate() {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.turn_of("s2", || {
            sandbox.turn_of("s1", || {
                for work in order {
                    work(&sandbox);
                }
                sandbox.edits("s1", "b", "theirs");
            });
        });
        let both = sandbox.read("a");
        sandbox.undo(&["s1"]).exits(3).matches_snapshot();
        assert_eq!([sandbox.read("a"), sandbox.read("b")], [&both, "one\n"], "{number}");
    }
}

#[test]
fn a_file_that_has_changed_since_stays_and_the_others_go_back() {
    for (since, name) in [
        ("echo mine >>a", "a"),
        ("chmod 600 a", "a"),
        ("rm a", "a"),
        ("echo mine >b", "b"),
        ("mkdir b; echo mine >b/x", "b"),
        ("echo mine >made", "made"),
        ("echo mine >now-a-folder/x", "now-a-folder"),
        ("mv d ../outside; ln -s ../outside d", "d/e"),
    ] {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.shell("mkdir d; for name in c d/e now-a-folder; do echo one >$name; done");
        sandbox.turn(
            "echo two >a; rm b now-a-folder; echo new >made; mkdir now-a-folder; echo two >d/e; \
             echo two >c",
        );
        sandbox.shell(since);
        let state = || {
            sandbox.shell(&format!(
                "find {name} -print -type f -exec cat {{}} + 2>&1 || :
                find {name} -exec ls -ld {{}} + | cut -c1-10"
            ))
        };
        let before = state();
        sandbox.undo(&[]).exits(3).saying(&[&format!(": {name}\n")]);
        assert_eq!([state(), sandbox.read("c")], [&before, "one\n"], "{since}");
    }
}

#[test]
fn a_file_that_changed_between_the_turns_or_since_the_undo_stays() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.write("a", "mine\n");
    sandbox.turn("echo three >>a");
    sandbox.tenter(&["diff", "--all"]).ok().matches_snapshot();
    sandbox.undo(&["--turns", "2", "--dry-run"]).ok().matches_snapshot();
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.read("a"), "mine\n");

    sandbox.write("a", "mine again\n");
    sandbox.undo(&["--redo"]).exits(3).matches_snapshot();
    sandbox.shell("mv a aside");
    sandbox.undo(&["--redo"]).ok();
    assert_eq!(sandbox.shell("cat a aside"), "mine\nthree\nmine again\n");
}

#[test]
fn an_edit_after_the_turn_stays_however_the_turn_went_on_or_ended() {
    type Ending = fn(&Sandbox);
    let background_task: Ending = |sandbox| {
        sandbox.runs("s1", SCRIPT, "echo late >c");
        sandbox.at_stop();
    };
    let quits: Ending =
        |sandbox| drop(sandbox.claude_sends("SessionEnd", json!({"reason": "other"})));
    let next_prompt: Ending = |sandbox| sandbox.turn(":");
    for (has_stopped, ending) in [
        (true, background_task),
        (true, |sandbox| drop(sandbox.at_stop())),
        (false, quits),
        (false, next_prompt),
    ] {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.at_prompt();
        sandbox.runs("s1", SCRIPT, "echo two >a");
        // Without a stop, this call gets no result.
        if has_stopped {
            sandbox.at_stop()
        } else {
            sandbox.before_command(SCRIPT)
        };
        sandbox.tick();
        sandbox.shell("echo mine >b; echo mine >new");
        sandbox.tick();
        ending(&sandbox);
        sandbox.undo(&["--all"]).ok();
        assert_eq!(sandbox.shell("cat a b new; ls"), "one\nmine\nmine\na\nb\nnew\n");
    }
}

#[test]
fn an_edit_after_the_agent_was_killed_stays() {
    let sandbox = Sandbox::with_checkpoints();
    let send = |event: &str, mut message: serde_json::Value| {
        (message["hook_event_name"], message["cwd"]) = (json!(event), json!(sandbox.project));
        format!("echo '{message}' | tenter hook claude")
    };
    let turn = [
        send("UserPromptSubmit", json!({"session_id": "s1"})),
        send("PreToolUse", bash("s1", "rm a")),
    ];
    let agent = sandbox.script("../claude", &format!("{}; rm a; kill -9 $$", turn.join("; ")));
    sandbox.command(agent).run();
    sandbox.shell("echo mine >b");
    sandbox.undo(&[]).ok().matches_snapshot();
    assert_eq!(sandbox.shell("cat a b"), "one\nmine\n");
}

#[test]
fn a_call_that_was_cut_short_counts_until_then() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.at_prompt();
    sandbox.before_command(SCRIPT);
    sandbox.shell("rm a; echo half >b");
    sandbox.claude_sends("Interrupt", json!({}));
    sandbox.shell("echo mine >c");
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("cat a b c"), "one\none\nmine\n");
}

#[test]
fn what_the_user_does_at_a_dialog_stays() {
    let sandbox = Sandbox::with_checkpoints();
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": sandbox.path("a")}});
    sandbox.turn_of("s1", || {
        // Each is declined, and the user does it by hand.
        for (call, name) in [(edit, "a"), (bash("s1", SCRIPT), "b")] {
            for event in ["PreToolUse", "PermissionRequest"] {
                sandbox.claude_sends(event, call.clone());
            }
            sandbox.write(name, "mine\n");
            sandbox.tick();
        }
        let mut approved = bash("s1", "./other");
        for event in ["PreToolUse", "PermissionRequest"] {
            sandbox.claude_sends(event, approved.clone());
        }
        let written = sandbox.write("c", "mine\n").metadata().unwrap().modified().unwrap();
        crate::support::wait_for("the user to answer", || {
            written.elapsed().unwrap().as_millis() > 1600
        });
        sandbox.write("made", "theirs");
        approved["duration_ms"] = json!(500);
        sandbox.claude_sends("PostToolUse", approved);
    });
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("cat a b c; ls"), "mine\nmine\nmine\na\nb\nc\n");
}

#[test]
fn two_agents_share_a_folder() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn_of("s2", || {
        sandbox.turn_of("s1", || {
            sandbox.within_call(bash("s1", SCRIPT), || {
                sandbox.write("first", "of s1");
                sandbox.edits("s2", "b", "of s2");
                sandbox.runs("s2", "touch named; ./other", "touch named either");
                sandbox.write("a", "of s1");
            });
            sandbox.runs("s2", SCRIPT, "touch second");
        });
        // The other is still at work, in a command.
        sandbox.within_call(bash("s2", "make"), || {
            sandbox.undo(&["s1"]).ok().matches_snapshot();
        });
    });
    assert_eq!(sandbox.shell("cat a b; ls"), "one\nof s2a\nb\neither\nnamed\nsecond\n");
    sandbox.undo(&["s2"]).ok();
    assert_eq!(sandbox.shell("cat a b; ls"), "one\none\na\nb\neither\n");
}

#[test]
fn an_edit_by_a_session_of_another_project_is_not_taken_for_the_commands() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("git init -q ../other");
    let input = json!({"file_path": sandbox.path("b")});
    let call = json!({"session_id": "s3", "cwd": sandbox.root.join("other"), "tool_name": "Write",
        "tool_input": input});
    sandbox.turn_of("s1", || {
        sandbox.within_call(bash("s1", SCRIPT), || {
            sandbox.within_call(call, || drop(sandbox.write("b", "theirs")));
        });
    });
    sandbox.undo(&["s1"]).ok().matches_snapshot();
    assert_eq!(sandbox.read("b"), "theirs");
}

#[test]
fn what_a_formatter_does_to_the_sessions_files_is_the_sessions() {
    let formatted_by = |prepare: &dyn Fn(&Sandbox), after_the_call: &str| {
        let sandbox = Sandbox::with_checkpoints();
        prepare(&sandbox);
        sandbox.turn_of("s1", || {
            sandbox.edits("s1", "a", "two\n");
            sandbox.shell(after_the_call);
            crate::support::wait_for("the formatter", || {
                sandbox.read("a").contains("neat") || sandbox.exists("../at-the-end")
            });
        });
        assert_eq!(sandbox.read("a"), "two\nneat\n");
        sandbox.undo(&[]).ok();
        sandbox.shell("cat a b")
    };
    let gate = |name: &'static str| {
        move |sandbox: &Sandbox| drop(sandbox.user_hook(name, "echo neat >>a; echo mine >b"))
    };
    assert_eq!(formatted_by(&gate("tool_result/sync-format.sh"), ":"), "one\nmine\n");
    assert_eq!(
        formatted_by(&gate("agent_complete/sync-format.sh"), "touch ../at-the-end"),
        "one\nmine\n"
    );
    let later = |sandbox: &Sandbox| {
        drop(sandbox.user_hook(
            "tool_result/format.sh",
            &format!("{}; echo neat >>a", crate::scene::until("go")),
        ));
    };
    assert_eq!(formatted_by(&later, "touch ~/go"), "one\none\n");
    let settings = json!({"hooks": {"PostToolUse": [{"hooks": [{"type": "command",
        "command": "prettier -w"}]}]}});
    let claudes_own =
        |sandbox: &Sandbox| drop(sandbox.write(".claude/settings.json", settings.to_string()));
    assert_eq!(formatted_by(&claudes_own, "echo neat >>a"), "one\none\n");
}

#[test]
fn an_edit_counts_for_the_file_behind_a_link_and_despite_a_backup_tool() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("ln -s a link; ln -s project ../way");
    sandbox.turn_of("s1", || {
        sandbox.edits("s1", "link", "two");
        sandbox.edits("s1", "../way/b", "two");
        sandbox.shell("ln b ../backup");
    });
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("cat a b; readlink link"), "one\none\na\n");
}

#[test]
fn a_file_that_a_command_renamed_and_edited_goes_back_although_the_user_then_removed_another() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn_of("s1", || {
        sandbox.runs("s1", SCRIPT, "mkdir new; mv a new/c; echo two >>new/c");
        sandbox.shell("rm b");
    });
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.read("a"), "one\n");
    assert!(!sandbox.exists("new"));
}

#[test]
fn a_hook_that_a_redo_brings_back_is_still_the_agents() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.project_hook("user_message/sync-own.sh", "true");
    sandbox.tenter(&["trust", "--yes", "--live"]).ok();
    let file = ".tenter/hooks/user_message/sync-planted.sh";
    sandbox.claude_sends("UserPromptSubmit", json!({"session_id": "s1", "prompt": "go on"}));
    sandbox.within_call(bash("s1", SCRIPT), || {
        drop(sandbox.script(file, &crate::scene::note("planted")));
    });
    sandbox.claude_sends("Stop", json!({"session_id": "s1"}));
    sandbox.undo(&[]).ok();
    assert!(!sandbox.exists(file));
    sandbox.claude_sends("SessionStart", json!({"session_id": "s2"}));
    sandbox.undo(&["--redo"]).ok();
    assert!(sandbox.exists(file));

    let prompt =
        || sandbox.claude_sends("UserPromptSubmit", json!({"session_id": "s2", "prompt": "go on"}));
    prompt();
    assert!(sandbox.notes().is_empty());
    sandbox.tenter(&["trust", "--yes"]).ok();
    prompt();
    assert_eq!(sandbox.notes(), ["planted"]);
}
