//! Each cause for which an undo changes nothing.

use serde_json::json;

use crate::status::configure;
use crate::support::Sandbox;

#[test]
fn the_agent_is_still_at_work() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.at_prompt();
    sandbox.assert_refuses(&[]);
    sandbox.claude_sends(
        "PermissionRequest",
        json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}),
    );
    sandbox.assert_refuses(&[]);
}

#[test]
fn checkpoints_are_off() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.assert_refuses(&[]);
    configure(&sandbox, "[history]\ncheckpoints = false");
    sandbox.turn("echo two >a");
    sandbox.assert_refuses(&[]);
    configure(&sandbox, "[history]\ncheckpoints = no");
    assert!(sandbox.at_prompt().notice().contains("cannot be undone"));
    assert!(!sandbox.state("checkpoints").exists() && !sandbox.state("call-times").exists());
}

#[test]
fn a_part_of_the_checkpoint_is_lost() {
    for lost in ["git/objects/pack/*", "changes-*", "owners-*"] {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.write("a", "two");
        sandbox.turn("echo three >a");
        sandbox.shell(&format!("rm -f ~/.local/state/tenter/checkpoints/*/{lost}"));
        sandbox.assert_refuses(&[]);
        sandbox.turn("echo four >a; echo four >b");
        sandbox.undo(&[]).ok();
        assert_eq!(sandbox.shell("cat a b"), "three\none\n");
    }
}

#[test]
fn the_list_of_files_is_damaged_during_a_turn() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.at_prompt();
    sandbox.runs(
        "s1",
        "./script",
        "echo two >b; truncate -s -9 ~/.local/state/tenter/checkpoints/*/listing",
    );
    assert!(sandbox.at_stop().notice().contains("cannot be undone"));
    sandbox.assert_refuses(&[]);
    sandbox.undo(&["--turns", "2"]).ok().matches_snapshot();
    assert_eq!(sandbox.shell("cat a b"), "one\ntwo\n");
}

#[test]
fn a_turn_without_a_checkpoint_does_not_make_undo_take_the_one_before() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    let git = sandbox.shell("command -v git");
    sandbox.script(
        sandbox.bin.join("git"),
        &format!("[ ! -e ~/broken ] || exit 1; exec {} \"$@\"", git.trim()),
    );
    sandbox.shell("touch ~/broken; echo mine >c");
    let answer = sandbox.at_prompt();
    assert!(
        answer.decision() == "pass" && answer.notice().contains("cannot be undone"),
        "{}",
        answer.0
    );
    sandbox.runs("s1", "./script", "rm ~/broken; echo two >b");
    sandbox.at_stop();
    sandbox.assert_refuses(&[]);
}

#[test]
fn checkpoints_of_a_newer_tenter_are_left_alone() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    let all = || sandbox.inventory_of("$(echo ~/.local/state/tenter/checkpoints/*/)");
    sandbox.shell("perl -pi -e 's/\"v\":2/\"v\":3/' ~/.local/state/tenter/check*/*/turns.json");
    let before = all();
    sandbox.assert_refuses(&[]);
    assert!(sandbox.at_prompt().notice().contains("newer Tenter"));
    assert_eq!(all(), before);
}
