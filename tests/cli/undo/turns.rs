//! Undo, redo and diff of turns that nothing stands in the way of.

use serde_json::json;

use crate::scene::{assert_has, note, refuse};
use crate::status::configure;
use crate::support::tree::{assert_same, tree_of};
use crate::support::{Sandbox, Tmux};

#[test]
fn undo_gives_the_files_before_and_writes_nothing_of_the_users_repository() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "echo stashed >a; git stash -q; echo staged >a; git add a; echo unstaged >>a
         mkdir -m 700 keys empty; echo k >keys/k; chmod 600 keys/k; ln -s a link; echo x >run; \
             chmod 750 run",
    );
    let before = sandbox.tree();
    sandbox.turn(
        "echo new >a; rm -r keys empty run; ln -sf b link; chmod 755 b; mkdir -p c/d; echo made \
         >c/d/e",
    );
    let after = sandbox.tree();

    sandbox.tenter(&["undo", "--dry-run"]).ok().matches_snapshot();
    sandbox.tenter(&["undo"]).exits(1).matches_snapshot();
    assert_same(&sandbox.tree(), &after);
    sandbox.undo(&[]).ok().matches_snapshot();
    assert_same(&sandbox.tree(), &before);
    sandbox.undo(&["--redo"]).ok();
    assert_same(&sandbox.tree(), &after);
    sandbox.assert_refuses(&["--redo"]);
}

#[test]
fn each_undo_goes_further_back_and_each_redo_reverses_the_last() {
    let sandbox = Sandbox::with_checkpoints();
    for word in ["two", "three", "four", "five"] {
        sandbox.turn(&format!("echo {word} >a"));
    }
    sandbox.write("b", "the user's, since");
    sandbox.assert_refuses(&["--turns", "5"]);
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
    let last = sandbox.tenter(&["diff"]).ok().matches_snapshot();
    assert!(!last.says("two") && !last.says("user's"), "{last}");
    sandbox.shell("tenter diff s1 --turns 2 | git apply --reverse");
    assert_eq!(sandbox.shell("git status --short"), " M b\n");

    sandbox.at_prompt();
    sandbox.edits("s1", "a", "so far\n");
    sandbox.tenter_with(&["diff"]).cwd(".git").run().ok().matches_snapshot();
}

#[test]
fn a_turn_ends_when_the_agent_stops_for_good_and_begins_only_if_its_prompt_is_taken() {
    let sandbox = Sandbox::with_checkpoints();
    for name in ["sync-a.sh", "sync-zzz.sh"] {
        sandbox.at_prompt();
        sandbox.edits("s1", "a", "first try");
        let gate = sandbox.user_hook(
            &format!("agent_complete/{name}"),
            &format!("grep -q second a || {{ {}; }}", refuse("red")),
        );
        sandbox.at_stop().assert_blocks("red");
        sandbox.assert_refuses(&[]);
        sandbox.edits("s1", "a", "second try");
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
    for (event, fields) in [
        ("StopFailure", json!({"error": "server_error"})),
        ("SessionEnd", json!({"reason": "other"})),
    ] {
        sandbox.at_prompt();
        sandbox.edits("s1", "a", "half done");
        sandbox.claude_sends(event, fields);
        sandbox.undo(&[]).ok();
        assert_eq!(sandbox.lines("a"), ["one"], "{event}");
    }
}

#[test]
fn commits_stay_and_that_is_said() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a; git commit -qam second");
    sandbox.undo(&[]).ok().matches_snapshot();
    assert_eq!(sandbox.shell("cat a; git log --format=%s"), "one\nsecond\nfirst\n");
}

#[test]
fn a_patch_of_an_image_applies_and_a_summary_counts_lines() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("head -c 3000 /dev/urandom >logo.png; git add .; git commit -qm logo");
    sandbox.turn("head -c 3000 /dev/urandom >logo.png; printf '\\0new' >icon.png; echo two >>a");
    sandbox.tenter(&["diff", "--stat"]).ok().matches_snapshot();
    assert_eq!(sandbox.shell("tenter diff | git apply -R; git status --short"), "");
}

#[test]
fn the_index_entries_of_files_that_go_back_go_with_them() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "echo one >c; echo one >d; git add .; git commit -qm more; echo staged >a; git \
        add a; echo unstaged >>a",
    );
    let status = || sandbox.shell("git status --short; git ls-files -v --stage");
    let before = status();
    sandbox.turn_of("s1", || {
        sandbox.runs(
            "s1",
            "./script",
            "echo two >a; echo new >made; git mv b moved; git rm -q c; git add a made",
        );
        sandbox.shell("echo mine >d; git add d");
    });
    let after = status();
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("git status --short d"), "M  d\n");
    sandbox.undo(&["--redo"]).ok();
    assert_eq!(status(), after);
    sandbox.undo(&[]).ok();
    sandbox.shell("git checkout -q HEAD d");
    assert_eq!(status(), before);
}

#[test]
fn a_merge_that_a_turn_left_unresolved_goes_out_of_the_index_too() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("echo stashed >a; git stash -q; echo other >a; git commit -qam other");
    sandbox.turn("git stash apply -q >/dev/null || :");
    assert_eq!(sandbox.shell("git status --short"), "UU a\n");
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("git status --short"), "");
    sandbox.undo(&["--redo"]).ok();
    assert_eq!(sandbox.shell("git status --short"), "UU a\n");
}

#[test]
fn the_end_of_a_turn_has_the_files_that_commands_wrote() {
    let sandbox = Sandbox::with_checkpoints();
    let gate = format!(
        "# tenter: match=*.py\n{}",
        note("$(tenter get paths | xargs)$(tenter get unsure)")
    );
    sandbox.user_hook("agent_complete/sync-python.sh", &gate);
    sandbox.turn_of("s1", || {
        sandbox.runs("s1", "./script", "echo 1 >notes.txt");
        sandbox.write("mine.py", "the user's");
    });
    assert!(sandbox.notes().is_empty());
    sandbox.turn("echo 1 >a.py; rm b");
    assert_eq!(sandbox.notes(), [format!("{0}/a.py {0}/b", sandbox.project.display())]);

    configure(&sandbox, "[history]\ncheckpoints = false");
    sandbox.turn("echo 1 >b.py");
    assert_has(&sandbox.notes()[0], &["lacks what commands changed"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_copy_of_the_old_recipe_takes_no_second_checkpoint() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.tenter(&["recipe", "add", "checkpoint"]).ok().matches_snapshot();
    for event in ["user_message", "agent_complete"] {
        let trace = "exec strace -f -e execve,openat -o ~/trace tenter checkpoint";
        sandbox.user_hook(
            &format!("{event}/sync-zz-checkpoint.sh"),
            &format!("# tenter: mode=warn timeout=120\n{trace}"),
        );
    }
    sandbox.turn("echo two >a");
    let trace = sandbox.read("../home/trace");
    assert!(trace.contains("exited with 0") && !trace.contains("checkpoints/"), "{trace}");
    sandbox.assert_refuses(&["--turns", "2"]);
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.lines("a"), ["one"]);
}

#[test]
fn a_checkpoint_by_hand_is_gone_back_to_and_one_is_written_out() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir sub; echo one >sub/c; ln -s a link; echo KEY=1 >.env");
    let before = sandbox.files();
    sandbox.tenter(&["checkpoint"]).ok().matches_snapshot();
    sandbox.shell("echo two >a; rm -r b sub; echo new >made");
    sandbox.tenter(&["diff"]).ok().saying(&["+two", "+new"]);
    sandbox.undo(&[]).ok().matches_snapshot();
    assert_same(&sandbox.files(), &before);

    sandbox.turn("echo three >a; rm link; echo new >made");
    let written =
        sandbox.tenter_with(&["checkpoint", "--write-to", "../../copy"]).cwd("sub").run().ok();
    assert_eq!(written.stdout.trim(), sandbox.root.join("copy/sub").to_str().unwrap());
    assert_same(
        &tree_of(&sandbox.root.join("copy")),
        &before.into_iter().filter(|(name, _)| name != ".env").collect(),
    );
    sandbox.tenter(&["checkpoint", "--write-to", "../copy"]).exits(1).matches_snapshot();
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

#[test]
fn a_file_that_is_saved_while_undo_waits_at_its_question_stays_and_is_named() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a; echo two >b; echo new >made");
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter("tenter undo; echo code $?");
    pane.wait_for_text("Go on?");
    sandbox.shell("echo mine >a; echo mine >made");
    pane.enter("y");
    pane.wait_for_text("code 3");
    assert_has(&pane.screen(), &["changed since the turn: a, made"]);
    assert_eq!(sandbox.shell("cat a b made"), "mine\none\nmine\n");
}
