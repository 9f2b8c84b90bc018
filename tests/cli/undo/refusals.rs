//! Each cause for which an undo changes nothing.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_file_has_changed_since() {
    for (since, name) in [
        ("echo mine >>a", "a"),
        ("chmod 600 a", "a"),
        ("rm a", "a"),
        ("echo mine >b", "b"),
        ("mkdir b; echo mine >b/x", "b"),
        ("echo mine >made", "made"),
        ("echo mine >now-a-folder/x", "now-a-folder/x"),
        ("mv d ../outside; ln -s ../outside d", "d"),
    ] {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.shell("mkdir d; echo one >d/e; echo one >now-a-folder");
        sandbox.turn("echo two >a; rm b now-a-folder; echo new >made; mkdir now-a-folder; echo two >d/e");
        sandbox.shell(since);
        sandbox.assert_refuses(&[], &[&format!(" {name}"), "changed since the turn"]);
    }
}

#[test]
fn a_file_has_changed_between_the_turns_or_since_the_undo() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.write("a", "mine\n");
    sandbox.turn("echo three >>a");
    sandbox.assert_refuses(&["--turns", "2"], &["a has changed between those turns"]);
    sandbox.undo(&[]).ok();
    sandbox.assert_refuses(&[], &["a has changed since the turn"]);
    sandbox.write("a", "mine again\n");
    sandbox.assert_refuses(&["--redo"], &["a has changed since the undo"]);
}

#[test]
fn the_agent_is_still_at_work() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.at_prompt();
    sandbox.assert_refuses(&[], &["still at work", "tenter interrupt"]);
    sandbox.claude_sends("PermissionRequest", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    sandbox.assert_refuses(&[], &["still at work"]);
}

#[test]
fn the_branch_was_switched() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.shell("git switch -qc other");
    sandbox.assert_refuses(&[], &["switched from main to other since"]);
    sandbox.shell("git switch -q main");
    sandbox.undo(&[]).ok();
    sandbox.turn("echo three >a; git switch -q other");
    sandbox.assert_refuses(&[], &["switched from main to other meanwhile"]);
}

#[test]
fn a_snapshot_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.at_prompt();
    sandbox.tenter(&["undo", "--yes"]).exits(1).saying(&["no snapshot", "tenter recipe add checkpoint"]);
    sandbox.shell("tenter recipe add --user checkpoint; echo two >a");
    sandbox.at_stop();
    sandbox.assert_refuses(&[], &["snapshot before the turn", "is missing"]);

    sandbox.turn("echo three >a");
    sandbox.shell("rm -f ~/.local/state/tenter/checkpoints/*/git/objects/pack/*");
    sandbox.assert_refuses(&[], &["snapshot of the turn", "is missing"]);
    sandbox.turn("echo four >a");
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.lines("a"), ["three"]);
}

#[test]
fn a_turn_without_snapshots_does_not_make_undo_take_the_one_before() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    let git = sandbox.shell("command -v git");
    std::fs::remove_file(sandbox.bin.join("git")).ok();
    sandbox
        .script(sandbox.bin.join("git"), &format!("[ ! -e ~/broken ] || exit 1; exec {} \"$@\"", git.trim()));
    sandbox.shell("touch ~/broken");
    let answer = sandbox.at_prompt();
    assert!(answer.decision() == "pass" && answer.notice().contains("cannot be undone"), "{}", answer.0);
    sandbox.shell("rm ~/broken; echo two >b");
    sandbox.at_stop();
    sandbox.assert_refuses(&[], &["is missing"]);
}

#[test]
fn another_session_worked_in_the_folder_meanwhile() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn_of("s1", || sandbox.turn_of("s2", || drop(sandbox.write("b", "theirs"))));
    sandbox.assert_refuses(&["s1"], &["another session", "meanwhile"]);

    // One that started elsewhere takes no snapshots here.
    sandbox.shell("git init -q ../other");
    let input = json!({"file_path": sandbox.path("b")});
    let call = json!({"session_id": "s3", "cwd": sandbox.root.join("other"), "tool_name": "Write", "tool_input": input});
    sandbox.turn_of("s1", || {
        sandbox.claude_sends("PreToolUse", call);
        sandbox.write("b", "theirs again");
    });
    sandbox.assert_refuses(&["s1"], &["another session", "meanwhile"]);

    sandbox.turn("echo two >a");
    sandbox.turn_of("s2", || sandbox.assert_refuses(&["s1"], &["another session", "at work"]));
    sandbox.undo(&["s1"]).ok();
}

#[test]
fn snapshots_of_a_newer_tenter_are_left_alone() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.shell("sed -i 's/\"v\":1/\"v\":2/' ~/.local/state/tenter/checkpoints/*/turns.json");
    sandbox.assert_refuses(&[], &["newer Tenter"]);
    assert!(sandbox.at_prompt().notice().contains("newer Tenter"));
}
