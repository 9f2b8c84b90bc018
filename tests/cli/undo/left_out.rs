//! Files that a snapshot leaves out are never deleted, and their changes are named.

use crate::support::Sandbox;

#[test]
fn what_the_earlier_snapshot_left_out_is_never_deleted() {
    let many = "mkdir cache; for n in $(seq 50); do echo $n >cache/$n; done";
    for (before, turn, kept) in [
        ("mkdir cache; echo 1 >cache/1", ": >.gitignore", "cache/1"),
        ("echo secret >.env", "git add -f .env", ".env"),
        ("echo secret >.env", "mv .env renamed", "renamed"),
        (many, "rm .gitignore", "cache/50"),
        (many, "mv cache renamed", "renamed/50"),
        ("truncate -s 11M large", "echo small >large", "large"),
    ] {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.shell(&format!("printf '.env\\ncache/\\n' >.gitignore; {before}"));
        sandbox.turn(&format!("echo two >a; {turn}"));
        sandbox.undo(&[]).ok().saying(&["in no snapshot, and stay"]);
        assert!(sandbox.exists(kept) && sandbox.lines("a") == ["one"], "{turn}");
    }
}

#[test]
fn changes_to_ignored_and_oversized_files_are_named() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("printf '*.log\\n' >.gitignore; echo old >x.log; echo same >y.log");
    sandbox.turn("echo newer >x.log; truncate -s 11M b; echo two >a");
    let names = ["b (too large), x.log (ignored)"];
    assert!(!sandbox.tenter(&["diff"]).ok().saying(&names).says("y.log"));
    sandbox.undo(&[]).ok().saying(&names);
    assert_eq!(sandbox.shell("cat a x.log; wc -c <b"), "one\nnewer\n11534336\n");
}

#[test]
fn a_file_that_the_turn_made_ignored_goes_back() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.write("notes", "mine");
    sandbox.turn("echo notes >.gitignore; echo theirs >notes");
    sandbox.undo(&[]).ok();
    assert!(sandbox.read("notes") == "mine" && !sandbox.exists(".gitignore"));
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "echo '* filter=x diff=x' >.gitattributes
         for key in filter.x.clean filter.x.smudge diff.x.textconv core.fsmonitor; do git config $key 'touch ~/ran; cat'; done",
    );
    sandbox.turn("echo two >a");
    sandbox.tenter(&["diff"]).ok().saying(&["+two"]);
    sandbox.undo(&[]).ok();
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn ignored_files_in_a_folder_that_was_a_file_stop_the_undo_until_they_are_moved() {
    for count in [1, 50] {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.write(".gitignore", "*.log");
        sandbox.turn(&format!("rm a; mkdir a; for n in $(seq {count}); do echo $n >a/$n.log; done"));
        sandbox.assert_refuses(&[], &["is in no snapshot", "move it elsewhere"]);
        sandbox.shell("mv a ../moved");
        sandbox.undo(&[]).ok();
        assert_eq!(sandbox.lines("a"), ["one"]);
    }
}
