//! The turns after which an undo is needed most.

use crate::support::Sandbox;
use crate::support::tree::assert_same;

#[test]
fn the_files_come_back_after_the_worst_turns() {
    let worst = [
        "rm -rf .git",
        "rm -rf .git a sub; git init -q; git add .",
        "find . -mindepth 1 -delete",
        "echo damage >.git/index; echo two >a",
        "echo damage >.git/HEAD; echo damage >.git/config; echo two >a",
        "yes | head -c 12000000 >a",
        "git checkout -qb other; echo two >a; git commit -qam second",
        "git checkout -q --orphan empty; git rm -qrf .",
        "git reset -q --hard; git clean -qfd",
        "git stash -qu",
    ];
    for (turn, many) in worst.into_iter().flat_map(|turn| [(turn, 0), (turn, 400)]) {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.shell(&format!(
            "mkdir sub; for n in $(seq 0 {many}); do echo $n >sub/$n; done; git \
            add .; git commit -qm more; git gc -q"
        ));
        sandbox.shell("echo changed >b; echo draft >untracked");
        let before = sandbox.files();
        sandbox.turn(turn);
        let after = sandbox.files();
        sandbox.undo(&[]).ok();
        assert_same(&sandbox.files(), &before);
        sandbox.undo(&["--redo"]).ok();
        assert!(sandbox.files() == after, "{turn}");
    }
}

#[test]
fn a_project_that_was_removed_comes_back() {
    for place in ["from the folder that is gone", "from the one above"] {
        let sandbox = Sandbox::with_checkpoints();
        sandbox.shell(
            "mkdir sub; for n in $(seq 400); do echo $n >sub/$n; done; git add .; git \
            commit -qm more; chmod 750 .",
        );
        let before = sandbox.files();
        // The agent's hooks and the user's shell are both still in there.
        let hook = |event: &str| {
            let call = serde_json::json!({"command": "rm -rf ../project"});
            let message = serde_json::json!({"hook_event_name": event, "session_id": "s1",
                "cwd": sandbox.project, "tool_name": "Bash", "tool_input": call});
            format!("echo '{message}' | tenter hook claude")
        };
        let [prompt, call, result, stop] =
            ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"].map(hook);
        let leave = if place.ends_with("above") {
            format!("cd {}", sandbox.root.display())
        } else {
            ":".to_owned()
        };
        let said = sandbox.shell(&format!(
            "export PWD; {prompt}; {call}; rm -rf ../project; {result}; {stop}; {leave}; tenter \
             undo --yes"
        ));
        assert!(said.contains(".git (version control)"), "{said}");
        assert_same(&sandbox.files(), &before);
        assert_eq!(sandbox.shell("ls -ld . | cut -c1-10"), "drwxr-x---\n");
    }
}

#[test]
fn a_branch_stays_where_it_is_and_that_is_said() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("git switch -qc other; echo other >a; git commit -qam other; git switch -q main");
    sandbox.turn("git switch -q other; echo two >b");
    sandbox.undo(&[]).ok().matches_snapshot();
    assert_eq!(
        sandbox.shell("git branch --show-current; git switch -q main; git status --short; cat a b"),
        "other\none\none\n"
    );
}
