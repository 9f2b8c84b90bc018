//! An undo that is killed at each step that changes a file.

use crate::support::Sandbox;
use crate::support::tree::assert_same;

const CHANGING_CALLS: [&str; 7] = ["write", "rename", "unlink", "rmdir", "mkdir", "symlink", "chmod"];

#[test]
fn an_undo_killed_at_any_moment_loses_no_file_and_can_be_finished_or_reversed() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir -p d/e; echo deep >d/e/f; ln -s a link; echo file >to-folder");
    let before = sandbox.tree();
    sandbox.turn("echo two >a; rm -r d link to-folder; echo file >d; mkdir to-folder; echo new >to-folder/x; chmod 700 b");
    let after = sandbox.tree();

    let mut half_done = 0;
    for call in CHANGING_CALLS {
        for number in 1.. {
            let inject = format!("inject=/^f?{call}:signal=KILL:when={number}");
            let run = sandbox
                .command("strace")
                .args(["-o", "/dev/null", "-e", &inject, "tenter", "undo", "--yes"])
                .run();
            let now = sandbox.tree();
            for (name, entry) in now.iter().filter(|(name, _)| !name.ends_with(".tenter-undo")) {
                let is_whole = [&before, &after].iter().any(|tree| tree.get(name) == Some(entry));
                assert!(is_whole || entry.starts_with("40"), "{inject}: {} is {entry}", name.display());
            }
            let is_half_done = now != before && now != after;
            half_done += usize::from(is_half_done);
            // The user finishes every other one, and thinks better of the rest.
            if now == after || (is_half_done && half_done % 2 == 0) {
                sandbox.undo(&[]).ok();
                assert_same(&sandbox.tree(), &before);
            }
            sandbox.undo(&["--redo"]).ok();
            assert_same(&sandbox.tree(), &after);
            if run.code != -1 {
                run.ok();
                break;
            }
        }
    }
    assert!(half_done >= 15, "only {half_done} were cut short");
}
