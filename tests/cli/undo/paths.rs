//! `undo` and `diff` by path, and for a whole session.

use crate::support::Sandbox;

#[test]
fn all_is_the_whole_session() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.turn_of("s2", || sandbox.edits("s2", "theirs", "of s2"));
    sandbox.turn("echo three >a; echo new >c");
    let diff = sandbox.tenter(&["diff", "--all"]).ok().matches_snapshot();
    assert!(!diff.says("theirs"), "{diff}");
    sandbox.undo(&["--all"]).ok().matches_snapshot();
    assert_eq!(sandbox.shell("cat a; ls"), "one\na\nb\ntheirs\n");
    sandbox.tenter(&["undo", "--all", "--turns", "2"]).exits(2);
}

#[test]
fn a_named_path_goes_back_alone_and_whoever_changed_it() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir d; echo one >d/e; echo one >dd");
    sandbox.turn_of("s1", || {
        sandbox.runs(
            "s1",
            "./script",
            "echo two >a; echo two >d/e; echo new >d/made; echo two >dd",
        );
        sandbox.write("b", "mine\n");
    });
    sandbox.write("d/since", "mine\n");
    let diff = sandbox.tenter(&["diff", "--", "b", "d"]).ok().saying(&["+mine", "b/d/made"]);
    assert!(!diff.says("a/a") && !diff.says("dd"), "{diff}");

    sandbox.tenter_with(&["undo", "--yes", "--", ".", "../b"]).cwd("d").run().ok();
    assert_eq!(sandbox.shell("cat a b dd d/*"), "two\none\ntwo\none\n");
    assert!(sandbox.at_prompt().context().contains("b, d/e, d/made (removed), d/since (removed)"));
    sandbox.at_stop();
    sandbox.undo(&["--redo"]).ok();
    assert_eq!(sandbox.shell("cat b d/*"), "mine\ntwo\nnew\nmine\n");

    sandbox.undo(&["--all", "--", "a"]).ok();
    sandbox.undo(&["--all"]).ok();
    assert_eq!(sandbox.shell("cat a b dd d/*"), "one\nmine\none\none\nmine\n");
    sandbox.undo(&["--", "/etc/hosts"]).exits(2).matches_snapshot();
}

#[test]
fn a_path_that_an_undo_has_left_goes_back_to_before_the_same_turn() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    sandbox.turn("echo three >a; echo three >b");
    sandbox.write("a", "mine\n");
    sandbox.undo(&[]).exits(3).matches_snapshot();
    sandbox.undo(&["--", "a"]).ok();
    assert_eq!(sandbox.shell("cat a b"), "two\none\n");
    for wanted in ["mine\none\n", "mine\nthree\n"] {
        sandbox.undo(&["--redo"]).ok();
        assert_eq!(sandbox.shell("cat a b"), wanted);
    }
}

#[test]
fn names_are_text() {
    let sandbox = Sandbox::with_checkpoints();
    let names = ["*", "-n", ":(top)a", "\u{1b}]2;x\u{7}", "with space"];
    sandbox.turn_of("s1", || names.into_iter().for_each(|name| sandbox.edits("s1", name, "new")));
    for (done, name) in names.into_iter().enumerate() {
        assert!(!sandbox.undo(&["--", name]).ok().says("\u{1b}"));
        assert_eq!(
            names.map(|name| sandbox.exists(name)).iter().filter(|is_there| !**is_there).count(),
            done + 1
        );
    }
}
