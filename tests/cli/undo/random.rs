//! Random trees and random changes.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::Sandbox;
use crate::support::tree::{Tree, assert_same};

/// Few, so that changes meet. Only `x.log` is ever ignored.
const NAMES: [&[u8]; 9] = [
    b"a",
    b"b",
    b"nested",
    b"x.log",
    b"-with space ",
    b"line\nend\"\\",
    "e\u{301}%41*".as_bytes(),
    // A Mac's disk refuses the first, and takes the second for `.git`.
    if cfg!(target_os = "linux") { b"\xff" } else { "ß".as_bytes() },
    if cfg!(target_os = "linux") { b".GIT" } else { b"GIT" },
];
const CONTENTS: [&[u8]; 6] =
    [b"", b"lf\n", b"crlf\r\n", b"mixed\r\n\n\r", b"\0\xff", b"$Id$ data 3\ndone\n"];

#[derive(Debug, Clone)]
enum Step {
    Write(PathBuf, &'static [u8], u32),
    Link(PathBuf, &'static str),
    Folder(PathBuf, u32),
    Remove(PathBuf),
    Ignore(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    let name = prop_oneof![select(&NAMES[..4]), select(&NAMES[..])].prop_map(OsStr::from_bytes);
    let path = prop::collection::vec(name, 1..4).prop_map(PathBuf::from_iter);
    let modes = select(&[0o644, 0o644, 0o755, 0o600, 0o444, 0o664][..]);
    prop_oneof![
        6 => (path.clone(), select(&CONTENTS[..]),
            modes).prop_map(|(path, content, mode)| Step::Write(path, content, mode)),
        2 => (path.clone(), select(&["a", "..", "../../outside", "nowhere"][..])).prop_map(|(path,
            to)| Step::Link(path, to)),
        1 => (path.clone(),
            select(&[0o755, 0o700][..])).prop_map(|(path, mode)| Step::Folder(path, mode)),
        2 => path.prop_map(Step::Remove),
        1 => select(&["", "*.log\n"][..]).prop_map(Step::Ignore),
    ]
}

/// Whatever is in the way goes, except the nested repository.
fn take(root: &Path, step: &Step) {
    let name = match step {
        Step::Ignore(patterns) => return fs::write(root.join(".gitignore"), patterns).unwrap(),
        Step::Write(name, ..)
        | Step::Link(name, _)
        | Step::Folder(name, _)
        | Step::Remove(name) => name,
    };
    let (path, parent) = (root.join(name), name.parent().unwrap());
    if name == Path::new("nested") || parent.iter().any(|folder| folder == "x.log") {
        return;
    }
    let mut folder = root.to_owned();
    for part in parent {
        folder.push(part);
        if !folder.symlink_metadata().is_ok_and(|file| file.is_dir()) {
            let _ = fs::remove_file(&folder);
            fs::create_dir(&folder).unwrap();
        }
    }
    let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    let set_mode = |mode: &u32| fs::set_permissions(&path, Permissions::from_mode(*mode));
    match step {
        Step::Write(_, content, mode) => fs::write(&path, content).and_then(|()| set_mode(mode)),
        Step::Link(_, target) => symlink(target, &path),
        Step::Folder(_, mode) => fs::create_dir(&path).and_then(|()| set_mode(mode)),
        _ => Ok(()),
    }
    .unwrap();
}

/// Without the ignored files, and the folders that they keep alive.
fn covered(mut tree: Tree, ignored: &[PathBuf]) -> Tree {
    tree.retain(|name, entry| {
        !ignored
            .iter()
            .any(|file| file == name || (file.starts_with(name) && entry.starts_with("40")))
    });
    tree
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1),
        failure_persistence: None, max_shrink_iters: 30, ..ProptestConfig::default() })]

    #[test]
    fn undo_gives_the_tree_before_and_redo_the_tree_after(
        [tracked, untracked, first,
            second] in prop::array::uniform4(prop::collection::vec(step(), 0..10)),
    ) {
        let sandbox = Sandbox::with_checkpoints();
        let take_all = |steps: &[Step]| steps.iter().for_each(|step| take(&sandbox.project, step));
        sandbox.shell(
            "git config --global core.autocrlf true; echo '* text=auto ident' >.gitattributes; \
             mkdir ../outside
             git init -q nested; git -C nested commit -q --allow-empty -m first",
        );
        take_all(&tracked);
        sandbox.shell("git add --ignore-errors . || :; git -C nested add --ignore-errors . || :");
        take_all(&untracked);
        let before = sandbox.tree();
        sandbox.turn_of("s1", || sandbox.within_call(super::bash("s1", "x"), || take_all(&first)));
        let between = sandbox.tree();
        sandbox.turn_of("s1", || sandbox.within_call(super::bash("s1", "x"), || take_all(&second)));
        let after = sandbox.tree();
        let may_ignore = [&before, &between, &after].iter().any(|tree| {
            tree.get(Path::new(".gitignore")).is_some_and(|text| text.contains("log"))
        });
        let names = [&before, &between, &after].into_iter().flat_map(Tree::keys);
        let ignored: Vec<PathBuf> =
            names.filter(|name| may_ignore && name.ends_with("x.log")).cloned().collect();

        let undo = sandbox.undo(&["--turns", "2"]);
        if undo.code != 0 {
            // An ignored file stands in a folder that would become a file again.
            assert!(undo.exits(3).says("in the way") && !ignored.is_empty());
            sandbox.undo(&["--redo"]).ok();
            assert_same(&sandbox.tree(), &after);
            return Ok(());
        }
        assert_same(&covered(sandbox.tree(), &ignored), &covered(before.clone(), &ignored));
        for name in ignored.iter()
            .filter(|name| before.contains_key(*name) && after.contains_key(*name)) {
            assert!(sandbox.tree().contains_key(name), "{} was deleted", name.display());
        }
        sandbox.undo(&["--redo"]).ok();
        assert_same(&covered(sandbox.tree(), &ignored), &covered(after, &ignored));
        assert_eq!(sandbox.shell("ls -A ../outside"), "");
    }
}
