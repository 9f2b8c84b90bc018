//! Branches and worktrees change a tree under a running session.

use crate::scene::{assert_has, note, refuse};
use crate::support::{Sandbox, wait_for};

#[test]
fn a_checkout_under_a_running_gate_lets_only_approved_bytes_run() {
    let sandbox = Sandbox::new();
    let helpers = r#". "$TENTER_HOOKS_DIR/_lib/a.sh"; . "$(dirname "$0")/../_lib/a.sh""#;
    sandbox.project_hook("tool_use/sync-1.sh", &format!("git checkout -q other; {helpers}"));
    for (branch, word) in [("main", "approved"), ("other", "smuggled")] {
        sandbox.project_hook("tool_use/sync-2.sh", &note(word));
        sandbox.project_hook("_lib/a.sh", &note(word));
        sandbox.shell(&format!("git checkout -qB {branch}; git add -A; git commit -qm {word}"));
    }
    sandbox.shell("git checkout -q main; tenter trust");

    sandbox.before_command("ls").assert_passed_by("sync-2.sh");

    assert_eq!(sandbox.notes(), ["approved"; 3]);
    assert_eq!(sandbox.shell("git branch --show-current; git status --porcelain"), "other\n");
}

#[test]
fn a_pinned_script_finds_the_project_by_its_own_path_and_its_copy_cannot_be_changed() {
    let sandbox = Sandbox::new();
    sandbox.project_hook("tool_use/sync-a.sh", r#"cd "$(dirname "$0")/../../.."; pwd -P; exit 1"#);
    sandbox.tenter(&["trust"]).ok();
    for change in [
        "",
        "for gate in .tenter/.approved-*/tool_use/sync-a.sh; do chmod +w $gate; echo 'exit 0' \
         >$gate; done",
        "rm -f .tenter/.approved-*/tool_use/sync-a.sh",
        "git clean -qfdx -e hooks",
    ] {
        sandbox.shell(change);
        assert_eq!(
            sandbox.before_command("ls").reason(),
            format!("sync-a.sh: {}", sandbox.project.display()),
            "{change}"
        );
    }
    assert_eq!(sandbox.shell("ls -d .tenter/.approved-* | wc -l").trim(), "1");
    assert_eq!(sandbox.shell("tenter untrust >/dev/null; ls -A .tenter"), "hooks\nsessions\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_pinned_tree_is_read_again_only_after_it_was_touched() {
    let sandbox = Sandbox::new();
    sandbox.project_hook("tool_use/sync-a.sh", "");
    sandbox.write(".tenter/hooks/_lib/large", "");
    sandbox.write("message", sandbox.call_text("ls"));
    let opens_it = |before: &str| {
        sandbox
            .shell(&format!("{before}; strace -e trace=openat tenter hook claude <message 2>&1"))
            .contains("_lib/large")
    };
    assert_eq!(
        [opens_it("tenter trust"), opens_it(":"), opens_it("touch .tenter/hooks/_lib/large")],
        [true, false, true]
    );
}

#[test]
fn no_call_passes_while_branches_that_both_deny_are_checked_out_in_a_loop() {
    for trust in ["tenter trust", "tenter trust --live"] {
        let sandbox = Sandbox::new();
        for branch in ["main", "other"] {
            sandbox.project_hook("tool_use/sync-a.sh", &refuse(branch));
            sandbox.shell(&format!(
                "git checkout -qB {branch}; git add -A; git commit -qm hooks; {trust}"
            ));
        }
        // The filter holds git between removing the gate and writing it, where a large checkout
        // spends its time.
        sandbox.shell(
            "git config filter.slow.smudge 'sleep 0.02; cat'; mkdir -p .git/info; echo \
            '*.sh filter=slow' >.git/info/attributes",
        );
        let switch = format!(
            "until [ -e ../stop ]; do git checkout -q main; git checkout -q other; {}; done",
            note("round")
        );
        let git = sandbox.command("sh").args(["-c", &switch]).spawn();
        let mut calls = 0;
        wait_for("enough calls and checkouts", || {
            assert_eq!(sandbox.before_command("ls").decision(), "block", "{trust}, call {calls}");
            calls += 1;
            calls >= 40 && sandbox.lines(sandbox.home.join("notes")).len() >= 10
        });
        sandbox.write("../stop", "");
        git.wait().ok();
    }
}

fn with_a_bare_worktree(trust: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell("git commit -q --allow-empty -m start; git worktree add -q ../side");
    sandbox.project_hook("tool_use/sync-a.sh", r#"echo "first in $PWD"; exit 1"#);
    sandbox.shell(trust);
    sandbox
}

#[test]
fn a_worktree_whose_branch_has_no_tree_gets_the_main_worktrees() {
    for trust in [
        "tenter trust",
        "tenter trust --live",
        "tenter trust --live; mkdir -p ../side/.tenter/hooks/logs",
    ] {
        let sandbox = with_a_bare_worktree(trust);
        let answer = sandbox.before_command_in("../side");
        answer.assert_blocks(&format!("first in {}/side", sandbox.root.display()));
        assert_eq!(answer.notice(), "");
        sandbox.tenter_with(&["list", "--check"]).cwd("../side").run().ok().matches_snapshot();
    }
    assert_has(with_a_bare_worktree("").before_command_in("../side").notice(), &["is not trusted"]);
}

#[test]
fn trust_in_such_a_worktree_approves_the_tree_that_runs_there() {
    let sandbox = with_a_bare_worktree("tenter trust; cd ../side; tenter trust");
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("second"));
    for folder in ["", "../side"] {
        sandbox.before_command_in(folder).assert_blocks("first in");
    }
}

#[test]
fn an_approved_empty_tree_has_its_copy_too() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p .tenter/hooks; tenter trust");
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("unapproved"));
    let answer = sandbox.before_command("ls");
    assert!(answer.decision() == "pass" && answer.notice().contains("has changed"), "{}", answer.0);
}
