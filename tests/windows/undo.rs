//! Checkpoints and `tenter undo`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use ignore::WalkBuilder;

use crate::sandbox::{Running, Sandbox};

fn with_checkpoints() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.add_to_path(which::which("git").unwrap().parent().unwrap());
    git(&sandbox, &["init", "--quiet", "--template="]);
    sandbox.write(sandbox.home.join(".gitconfig"), "[core]\r\nautocrlf = true\r\n");
    sandbox
}

#[track_caller]
fn git(sandbox: &Sandbox, args: &[&str]) {
    Running::start(sandbox.command(which::which("git").unwrap()).args(args), "").wait().ok();
}

/// In two steps, since Wine takes a change of case alone for no change.
fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    for (from, to) in [(from, "aside"), ("aside", to)] {
        fs::rename(sandbox.project.join(from), sandbox.project.join(to)).unwrap();
    }
}

#[track_caller]
fn turn(sandbox: &Sandbox, work: impl FnOnce()) {
    let send =
        |name| sandbox.start_hook("claude", &sandbox.message("claude", name)).wait().ok().stdout;
    assert_eq!(send("UserPromptSubmit"), "");
    assert_eq!(send("PreToolUse-Bash"), "");
    work();
    assert_eq!(send("PostToolUse-Bash"), "");
    assert_eq!(send("Stop"), "");
}

/// Each file's bytes, and whether it is read-only.
fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, (Option<Vec<u8>>, bool)> {
    let walk = WalkBuilder::new(&sandbox.project)
        .git_ignore(false)
        .build()
        .map(|entry| entry.unwrap().into_path());
    walk.map(|path| {
        (path.clone(), (fs::read(&path).ok(), path.metadata().unwrap().permissions().readonly()))
    })
    .collect()
}

#[track_caller]
fn assert_goes_back_and_forth(sandbox: &Sandbox, work: impl FnOnce()) {
    let before = files(sandbox);
    turn(sandbox, work);
    let after = files(sandbox);
    assert_ne!(after, before);

    let said = sandbox.tenter(&["undo", "--yes"]).ok().stdout;
    assert_eq!(files(sandbox), before, "{said}");
    sandbox.tenter(&["undo", "--redo", "--yes"]).ok();
    assert_eq!(files(sandbox), after);
}

#[test]
fn files_go_back_with_their_line_ends() {
    let sandbox = with_checkpoints();
    sandbox.write("src/crlf.txt", "one\r\n");
    sandbox.write("src/lf.txt", "one\n");
    sandbox.write("Old Notes/größe.md", "one");
    assert_goes_back_and_forth(&sandbox, || {
        sandbox.write("src/crlf.txt", "two\r\n");
        sandbox.write("src/lf.txt", "two\n");
        sandbox.write("new/deep/file", "made");
        fs::remove_dir_all(sandbox.project.join("Old Notes")).unwrap();
    });
    sandbox.tenter(&["diff"]).ok().saying("+++ b/src/lf.txt");
}

#[test]
fn a_file_that_became_a_folder_goes_back() {
    let sandbox = with_checkpoints();
    let file = sandbox.write("src/util", "one");
    assert_goes_back_and_forth(&sandbox, || {
        fs::remove_file(file).unwrap();
        sandbox.write("src/util/deep/a", "two");
    });
}

#[test]
fn a_name_that_changed_its_case_goes_back() {
    let sandbox = with_checkpoints();
    for name in ["readme.md", "docs/a.md", "tracked"] {
        sandbox.write(name, "one");
    }
    git(&sandbox, &["add", "tracked"]);
    assert_goes_back_and_forth(&sandbox, || {
        rename(&sandbox, "readme.md", "README.md");
        rename(&sandbox, "docs", "Docs");
        git(&sandbox, &["mv", "tracked", "aside"]);
        git(&sandbox, &["mv", "aside", "Tracked"]);
    });

    sandbox.write("README.md", "the user's");
    assert_eq!(sandbox.tenter(&["undo", "--yes"]).saying("README.md").code, 3);
    assert_eq!(fs::read_to_string(sandbox.project.join("README.md")).unwrap(), "the user's");
}

#[test]
fn a_change_of_case_that_git_does_not_see_goes_back() {
    let sandbox = with_checkpoints();
    sandbox.write("tracked", "one");
    git(&sandbox, &["add", "tracked"]);
    assert_goes_back_and_forth(&sandbox, || rename(&sandbox, "tracked", "Tracked"));
}

#[test]
fn read_only_files_go_back() {
    let sandbox = with_checkpoints();
    sandbox.write("a", "one");
    assert_goes_back_and_forth(&sandbox, || {
        for name in ["a", "b"] {
            tenter::os::files::set_mode(&sandbox.write(name, "two"), 0o444).unwrap();
        }
    });
}
