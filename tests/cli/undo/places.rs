//! Worktrees, nested repositories, other version control systems, and other spellings of a name.

use serde_json::json;

use super::{SCRIPT, bash};
use crate::support::Sandbox;
use crate::support::tree::{assert_same, tree_of};

#[test]
fn a_session_is_followed_into_a_worktree_that_it_enters() {
    for (folder, ignored) in
        [(".claude/worktrees/new", ""), (".claude/worktrees/new", ".claude"), ("../beside", "")]
    {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.write(".git/info/exclude", ignored);
        sandbox.at_prompt();
        sandbox.edits("s1", "b", "two\n");
        sandbox.runs("s1", SCRIPT, &format!("git worktree add -q {folder}"));
        let (worktree, mut call) =
            (sandbox.path(folder).canonicalize().unwrap(), bash("s1", SCRIPT));
        let before = tree_of(&worktree);
        call["cwd"] = json!(worktree);
        sandbox.within_call(call, || drop(sandbox.write(worktree.join("a"), "two\n")));
        sandbox.claude_sends("Stop", json!({"cwd": worktree})).assert_silent();

        let top = if folder.starts_with("..") { ".." } else { "." };
        sandbox.shell(&format!("tenter diff | (cd {top}; git apply -R --check)"));
        sandbox.tenter(&["diff", "--stat"]).ok().matches_snapshot();
        sandbox.undo(&[]).ok();
        assert_same(&tree_of(&worktree), &before);
        assert_eq!(sandbox.lines("b"), ["one"]);
        sandbox.tenter_with(&["undo", "--yes", "--redo"]).cwd(folder).run().ok();
        assert_eq!(sandbox.shell(&format!("cat b {folder}/a")), "two\ntwo\n");
    }
}

#[test]
fn a_worktree_is_covered_once_a_call_names_it() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "for name in one two three; do git worktree add -q ../$name; done; git init -q ../stranger",
    );
    sandbox.turn_of("s1", || {
        sandbox.edits("s1", "../one/a", "two\n");
        sandbox.runs("s1", "cd ../two && make", "echo two >../two/a");
        sandbox.runs("s1", "git -C ../three pull", "echo two >../three/a");
        sandbox.edits("s1", "../stranger/a", "two\n");
    });
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("cd ..; cat one/a two/a three/a stranger/a"), "one\none\none\ntwo\n");
}

#[test]
fn sessions_in_two_worktrees_do_not_meet() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("git worktree add -q inner");
    let (mut call, inner) =
        (bash("s2", SCRIPT), json!({"session_id": "s2", "cwd": sandbox.path("inner")}));
    call["cwd"] = inner["cwd"].clone();
    sandbox.claude_sends("UserPromptSubmit", inner.clone());
    sandbox.within_call(call, || sandbox.turn("echo two >a; echo two >inner/a"));
    sandbox.claude_sends("Stop", inner);
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("cat a inner/a"), "one\ntwo\n");
    sandbox.tenter_with(&["undo", "--yes"]).cwd("inner").run().ok();
    assert_eq!(sandbox.shell("cat a inner/a"), "one\none\n");
}

#[test]
fn the_repositories_below_a_plain_folder_are_covered() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "rm -r .git; for name in one two; do git init -q $name; echo one >$name/a; echo \
        '*.o' >$name/.gitignore; done",
    );
    let before = sandbox.tree();
    sandbox.at_prompt();
    for name in ["one", "two"] {
        let call = json!({"cwd": sandbox.path(name), "tool_name": "Bash",
            "tool_input": {"command": SCRIPT}});
        sandbox.within_call(call, || {
            drop(sandbox.shell(&format!("echo {name} more >{name}/a; rm -f b")));
        });
    }
    sandbox.claude_sends("Stop", json!({"cwd": sandbox.path("two")})).assert_silent();
    sandbox.tenter_with(&["diff"]).cwd("one").run().ok().saying(&["+one more", "+two more"]);
    sandbox.tenter_with(&["undo", "--yes"]).cwd("two").run().ok();
    assert_same(&sandbox.tree(), &before);
}

#[test]
fn a_repository_that_the_project_ignores_is_covered_once_a_call_names_it() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("echo apps >.gitignore; git init -q apps/shop; echo one >apps/shop/a");
    sandbox.turn_of("s1", || sandbox.edits("s1", "apps/shop/a", "two"));
    let undo = sandbox.undo(&[]).ok();
    assert!(sandbox.lines("apps/shop/a") == ["one"] && !undo.says("stay"), "{undo}");
}

#[test]
fn no_version_control_systems_folder_is_touched() {
    let sandbox = Sandbox::with_checkpoints();
    let each = "for folder in .hg .jj .svn sub/.hg bare.git; do";
    sandbox.shell(&format!(
        "rm -r .git; git init -q --bare bare.git; {each} mkdir -p $folder; echo one \
         >$folder/store; done"
    ));
    sandbox
        .turn(&format!("echo two >a; {each} echo two >$folder/store; touch $folder/commit; done"));
    assert!(!sandbox.tenter(&["diff"]).ok().says("store"));
    sandbox.undo(&[]).ok();
    sandbox.undo(&["--redo"]).ok();
    sandbox.undo(&["--", "."]).ok();
    assert_eq!(
        sandbox.shell(&format!("cat a; {each} cat $folder/store $folder/commit; done")),
        format!("one\n{}", "two\n".repeat(5))
    );
}

#[test]
fn a_name_that_git_spells_in_another_way_goes_back() {
    for (gits, disks) in
        [("README.md", "readme.md"), ("Docs/a.md", "docs/a.md"), ("caf\u{e9}.md", "cafe\u{301}.md")]
    {
        for ignored in ["", "*.md"] {
            let sandbox = Sandbox::with_checkpoints();
            sandbox.write(gits, "one");
            sandbox.commit_all("More");
            sandbox.write(".gitignore", ignored);
            sandbox.shell(&format!(
                "git config core.ignoreCase true; git config core.precomposeUnicode true; rm {gits}"
            ));
            sandbox.write(disks, "one");
            sandbox.turn(&format!("echo two >{disks}"));
            sandbox.undo(&[]).ok();
            assert_eq!(sandbox.read(disks), "one", "{disks} {ignored}");
        }
    }
}

#[test]
fn a_nested_repository_that_was_moved_goes_back_whole() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "git init -q shop; cd shop; echo one >a; echo data >.gitignore; git add .; git commit \
         -qm first
         mkdir data node_modules; echo 1 >data/1; echo 1 >node_modules/1; echo KEY=1 >.env",
    );
    let before = sandbox.tree();
    sandbox.turn("mkdir apps; mv shop apps/store; echo two >apps/store/a");
    let after = sandbox.tree();
    sandbox.undo(&[]).ok().matches_snapshot();
    assert_same(&sandbox.tree(), &before);
    sandbox.undo(&["--redo"]).ok();
    assert_same(&sandbox.tree(), &after);
}

#[test]
fn a_submodule_that_was_removed_is_one_again() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "git clone -q . ../library; git -c protocol.file.allow=always submodule -q add \
        ../library lib; git commit -qm lib",
    );
    sandbox.turn("rm -r lib");
    sandbox.undo(&[]).ok();
    assert_eq!(
        sandbox.shell("git status --short; git -C lib log --format=%s; git -C lib status --short"),
        "first\n"
    );
}

#[test]
fn read_only_folders_are_as_before() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir closed gone; echo one >closed/a; echo one >gone/a; chmod 555 closed gone");
    let before = sandbox.tree();
    sandbox.turn(
        "chmod 755 closed gone; rm -r gone; echo two >closed/a; mkdir closed/new; touch \
        closed/new/b; chmod 555 closed/new closed",
    );
    let after = sandbox.tree();
    for (flags, wanted) in
        [(&["undo", "--yes"][..], &before), (&["undo", "--yes", "--redo"], &after)]
    {
        sandbox.tenter_as_a_user(flags).run().ok();
        assert_same(&sandbox.tree(), wanted);
    }
    sandbox.shell("chmod -R u+w .");
}

#[test]
fn owners_are_as_before() {
    let sandbox = Sandbox::with_checkpoints();
    // Only root can give a file away. Anyone else has at least a group of their own.
    let owner = if rustix::process::geteuid().is_root() {
        "1234:5678"
    } else {
        ":$(id -G | tr ' ' '\\n' | tail -n 1)"
    };
    sandbox.shell(&format!(
        "mkdir d; echo one >d/e; ln -s a link; chown -hR {owner} a b d link .git/index"
    ));
    let owners = || sandbox.shell("ls -dn a b d d/e link | awk '{ print $9, $3, $4 }'");
    let before = owners();
    sandbox.turn("echo two >a; rm -r b d link");
    sandbox.undo(&[]).ok();
    assert_eq!(owners(), before);
}
