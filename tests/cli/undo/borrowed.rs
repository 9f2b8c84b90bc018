//! A large project's first checkpoint takes unchanged files from git, but only where they are
//! the same byte for byte.

use std::os::unix::fs::MetadataExt;

use crate::support::Sandbox;
use crate::support::tree::{assert_same, entries_of};

const MANY: &str = "mkdir many; for n in $(seq 400); do head -c 3000 /dev/urandom >many/$n; done";

fn committed(code: &str) -> Sandbox {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(&format!("{MANY}; {code}; git add .; git commit -qm more"));
    sandbox.tick();
    sandbox.shell("touch .git/index");
    sandbox
}

/// In files that git does not share.
fn own_bytes(sandbox: &Sandbox) -> u64 {
    let files = entries_of(&sandbox.state("checkpoints")).map(|(_, file)| file);
    files.filter(|file| file.is_file() && file.nlink() == 1).map(|file| file.len()).sum()
}

#[test]
fn unchanged_files_take_no_room_and_outlast_the_repository() {
    for packing in [":", "git gc -q"] {
        let sandbox = committed(":");
        sandbox.shell(packing);
        let before = sandbox.files();
        sandbox.turn("echo two >a");
        assert!(own_bytes(&sandbox) < 120_000, "{packing}: {}", own_bytes(&sandbox));
        sandbox.turn("rm -rf .git many");
        sandbox.undo(&["--all"]).ok();
        assert_same(&sandbox.files(), &before);
    }
}

#[test]
fn a_pack_that_git_has_dropped_is_let_go_with_the_history_in_it() {
    let sandbox =
        committed("echo purged-secret >old; git add old; git commit -qm old; git rm -q old");
    sandbox.shell("git gc -q");
    let before = sandbox.files();
    sandbox.turn("rm many/1");
    sandbox.turn(
        "git add .; git checkout -q --orphan new; git commit -qm anew; git branch -qD \
        main; git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    let objects = "git --git-dir \"$(echo ~/.local/state/tenter/checkpoints/*/git)\" cat-file \
        --batch-all-objects --batch";
    // It waits for what goes on in the background.
    sandbox.tenter(&["diff"]).ok();
    assert!(!sandbox.shell(objects).contains("purged-secret") && own_bytes(&sandbox) < 150_000);
    sandbox.turn("rm -r many");
    sandbox.undo(&["--all"]).ok();
    assert_same(&sandbox.files(), &before);
}

#[test]
fn a_file_that_differs_from_its_object_is_copied() {
    let sandbox = committed(
        "git lfs install --local --skip-repo >/dev/null; git config core.autocrlf true
         git config filter.turn.clean 'tr a-z n-za-m'; git config filter.turn.smudge 'tr a-z n-za-m'
         printf '*.bin filter=lfs -text\\nturned filter=turn -text\\nident ident\\nlatin \
             working-tree-encoding=IBM037 -text\\n' >.gitattributes
         head -c 130 /dev/urandom >small.bin; head -c 9000 /dev/urandom >large.bin; printf \
             'one\\r\\ntwo\\r\\n' >crlf
         echo '$Id: 12 $' >ident; printf '\\301\\302' >latin; for name in turned skipped assumed \
             same-size; do echo plain >$name; done",
    );
    sandbox.shell(
        "git update-index --skip-worktree skipped; git update-index --assume-unchanged assumed; cp \
         -p same-size ../times
         for name in skipped assumed same-size; do echo local >$name; done; touch -r ../times \
             same-size
         echo intended >intended; git add -N intended",
    );
    let (before, flags) = (sandbox.files(), sandbox.shell("git ls-files -v"));
    sandbox.turn("rm -r ./*");
    assert!(own_bytes(&sandbox) < 400_000, "nothing was borrowed");
    sandbox.undo(&[]).ok();
    assert_same(&sandbox.files(), &before);
    assert_eq!(sandbox.shell("git ls-files -v"), flags);
}

#[test]
fn a_repository_with_other_ids_is_copied() {
    let sandbox = committed("rm -rf .git; git init -q --object-format=sha256");
    let before = sandbox.files();
    sandbox.turn("git rm -qr many");
    sandbox.undo(&[]).ok();
    assert_same(&sandbox.files(), &before);
    assert_eq!(sandbox.shell("git status --short"), "");
}
