//! Snapshots are bounded like the history.

use crate::status::configure;
use crate::support::Sandbox;

const SIZE: &str = "du -sb ~/.local/state/tenter/checkpoints | cut -f1";

#[test]
fn old_turns_give_way_to_max_size_and_the_last_can_be_undone() {
    let sandbox = Sandbox::with_checkpoints();
    configure(&sandbox, "[history]\nmax_size = \"1 MiB\"");
    for _ in 0..10 {
        sandbox.turn("cp a ../last; head -c 200000 /dev/urandom >a");
        assert!(sandbox.shell(SIZE).trim().parse::<usize>().unwrap() < 1100 << 10);
    }
    sandbox.assert_refuses(&["--turns", "6"], &["has snapshots of only"]);
    sandbox.undo(&[]).ok();
    sandbox.shell("cmp a ../last");
}

#[test]
fn turns_older_than_keep_go_with_their_content() {
    let mut sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo old-secret >a");
    sandbox.turn("echo two >a");
    let objects = "git --git-dir \"$(echo ~/.local/state/tenter/checkpoints/*/git)\" cat-file --batch-all-objects --batch";
    assert!(sandbox.shell(objects).contains("old-secret"));

    sandbox.start_commands_through(["faketime", "-f", "+40d"].map(str::to_owned).into());
    sandbox.turn("echo three >a");
    assert!(!sandbox.shell(objects).contains("old-secret"));
    sandbox.assert_refuses(&["--turns", "2"], &["only 1 turn"]);
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.lines("a"), ["two"]);
}
