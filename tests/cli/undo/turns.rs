//! Undo, redo and diff of turns that nothing stands in the way of.

use serde_json::json;

use crate::scene::{assert_has, refuse};
use crate::support::tree::assert_same;
use crate::support::{Sandbox, Tmux};

#[test]
fn undo_gives_the_files_before_and_writes_nothing_of_the_users_repository() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "echo stashed >a; git stash -q; echo staged >a; git add a; echo unstaged >>a
         mkdir -m 700 keys empty; echo k >keys/k; chmod 600 keys/k; ln -s a link; echo x >run; chmod 750 run",
    );
    let before = sandbox.tree();
    sandbox.turn(
        "echo new >a; rm -r keys empty run; ln -sf b link; chmod 755 b; mkdir -p c/d; echo made >c/d/e",
    );
    let after = sandbox.tree();

    let list =
        ["change back  a", "to mode 644", "delete       c/d/e", "bring back   keys/k", "Your own edits"];
    sandbox.tenter(&["undo", "--dry-run"]).ok().saying(&list);
    sandbox.tenter(&["undo"]).exits(1).saying(&["--yes"]);
    assert_same(&sandbox.tree(), &after);
    sandbox.undo(&[]).ok().saying(&list);
    assert_same(&sandbox.tree(), &before);
    sandbox.undo(&["--redo"]).ok();
    assert_same(&sandbox.tree(), &after);
    sandbox.assert_refuses(&["--redo"], &["nothing to redo"]);
}

#[test]
fn each_undo_goes_further_back_and_each_redo_reverses_the_last() {
    let sandbox = Sandbox::with_checkpoints();
    for word in ["two", "three", "four", "five"] {
        sandbox.turn(&format!("echo {word} >a"));
    }
    sandbox.write("b", "the user's, since");
    sandbox.assert_refuses(&["--turns", "5"], &["only 4 turns", "--turns 4"]);
    for (flags, word) in
        [("", "four"), ("--turns=2", "two"), ("", "one"), ("--redo", "two"), ("--redo", "four")]
    {
        sandbox.undo(&flags.split_whitespace().collect::<Vec<_>>()).ok();
        assert_eq!(sandbox.lines("a"), [word]);
    }
    assert_eq!(sandbox.read("b"), "the user's, since");
}

#[test]
fn the_model_is_told_once_at_its_next_prompt() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a; echo new >c");
    sandbox.undo(&[]).ok();
    sandbox.undo(&["--redo"]).ok();
    assert_eq!(sandbox.at_prompt().context(), "");
    sandbox.at_stop();

    sandbox.undo(&["--turns", "2"]).ok();
    sandbox.claude_sends("SessionEnd", json!({"reason": "other"}));
    sandbox.claude_sends("SessionStart", json!({"source": "resume"}));
    assert_has(sandbox.at_prompt().context(), &["has undone 2 turns", "a, c (removed)"]);
    sandbox.at_stop();
    assert_eq!(sandbox.at_prompt().context(), "");
}

#[test]
fn diff_is_a_patch_of_those_turns_alone() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.write("b", "the user's\n");
    sandbox.turn("echo new >c; chmod 600 b");
    let last = sandbox.tenter(&["diff"]).ok().saying(&["+new", "the mode of b went from 644 to 600"]);
    assert!(!last.says("two") && !last.says("user's"), "{last}");
    sandbox.shell("tenter diff s1 --turns 2 | git apply --reverse");
    assert_eq!(sandbox.shell("git status --short"), " M b\n");

    sandbox.at_prompt();
    sandbox.write("a", "so far\n");
    sandbox.tenter_with(&["diff"]).cwd(".git").run().ok().saying(&["+so far"]);
}

#[test]
fn a_turn_ends_when_the_agent_stops_for_good_and_begins_only_if_its_prompt_is_taken() {
    let sandbox = Sandbox::with_checkpoints();
    for name in ["sync-a.sh", "sync-zzz.sh"] {
        sandbox.at_prompt();
        sandbox.write("a", "first try");
        let gate = sandbox.user_hook(
            &format!("agent_complete/{name}"),
            &format!("grep -q second a || {{ {}; }}", refuse("red")),
        );
        sandbox.at_stop().assert_blocks("red");
        sandbox.assert_refuses(&[], &["still at work"]);
        sandbox.write("a", "second try");
        sandbox.claude_sends("Stop", json!({"stop_hook_active": true})).assert_silent();
        let other = sandbox.user_hook(&format!("user_message/{name}"), &refuse("not-now"));
        sandbox.at_prompt().assert_blocks("not-now");
        for script in [gate, other] {
            std::fs::remove_file(script).unwrap();
        }

        sandbox.undo(&[]).ok();
        assert_eq!(sandbox.lines("a"), ["one"], "{name}");
    }
}

#[test]
fn a_turn_that_fails_or_whose_agent_quits_can_be_undone() {
    let sandbox = Sandbox::with_checkpoints();
    for (event, fields) in
        [("StopFailure", json!({"error": "server_error"})), ("SessionEnd", json!({"reason": "other"}))]
    {
        sandbox.at_prompt();
        sandbox.write("a", "half done");
        sandbox.claude_sends(event, fields);
        sandbox.undo(&[]).ok();
        assert_eq!(sandbox.lines("a"), ["one"], "{event}");
    }
}

#[test]
fn commits_stay_and_that_is_said() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a; git commit -qam second");
    sandbox.undo(&[]).ok().saying(&["Commits stay"]);
    assert_eq!(sandbox.shell("cat a; git log --format=%s"), "one\nsecond\nfirst\n");
}

#[test]
fn a_folder_that_is_no_repository_is_covered_and_the_home_folder_is_not() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("rm -r .git");
    sandbox.turn("rm a");
    sandbox.undo(&[]).ok();
    assert!(sandbox.exists("a") && !sandbox.exists(".git"));

    let answer = sandbox
        .claude_sends("UserPromptSubmit", json!({"session_id": "s2", "cwd": sandbox.home, "prompt": "x"}));
    assert_eq!(answer.decision(), "pass");
    assert_has(answer.notice(), &["no snapshot is taken of ~"]);
}

#[test]
fn on_a_terminal_it_asks_first() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    let pane = Tmux::start(&sandbox).new_window();
    for (key, said, word) in [("n", "Nothing was changed", "two"), ("y", "Undone.", "one")] {
        pane.enter("clear; tenter undo");
        pane.wait_for("the question", || {
            pane.screen().contains("Go on?") && !pane.screen().contains("Nothing was")
        });
        pane.enter(key);
        pane.wait_for_text(said);
        assert_eq!(sandbox.lines("a"), [word]);
    }
}

#[test]
fn the_board_shows_what_a_turn_changed_and_a_key_opens_the_diff() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("printf 'two\\n\\033]2;taken\\007\\n' >a; rm b");
    let board = Tmux::start(&sandbox).board("tenter board", 120, 24);
    board.wait_for_line(&["finished", "2 files +2 -2"]);
    board.keys(&["d"]);
    board.wait_for_text("+␛]2;taken␇");
    assert_ne!(board.title(), "taken");
    board.keys(&["q"]);
    board.wait_for_text("? keys");
    sandbox.undo(&[]).ok();
    board.wait_until_gone("2 files");
}
