//! What git brings into a live tree waits. The user's own edits do not.

use super::{live, turn_in};
use crate::scene::assert_has;
use crate::support::Sandbox;

/// The branch `theirs` has `change`. It is made in a clone, so nothing of it has been here.
fn with_their_branch(change: &str) -> Sandbox {
    let sandbox = live();
    sandbox.shell(&format!(
        "git clone -q . ../fork; cd ../fork; git checkout -qb theirs; ({change}); git add -A; git \
         commit -qm theirs
         cd ../project; git fetch -q ../fork theirs:theirs"
    ));
    sandbox
}

const DIVERGE: &str = "touch mine; git add mine; git commit -qm mine";

#[test]
fn a_script_that_git_brings_waits_for_trust_and_is_named_once() {
    for way in [
        "git checkout -q theirs",
        "git pull -q --ff-only ../fork theirs",
        &format!("{DIVERGE}; git merge -q --no-edit theirs"),
        &format!("{DIVERGE}; git rebase -q theirs"),
        "git cherry-pick theirs",
        "git reset -q --hard theirs",
        "git checkout -q theirs -- .tenter",
        "git checkout -q theirs -- .tenter; git add -A; git commit -qm mine",
        "git restore --source theirs .tenter",
        "git merge -q --squash theirs; git commit -qm mine",
        "git format-patch -1 --stdout theirs | git am -q",
        "git gc -q; git -c core.autocrlf=true checkout -q theirs -- \
         .tenter/hooks/tool_use/sync-b.sh",
        "git config core.logAllRefUpdates false; rm -r .git/logs; git checkout -q theirs",
        "git checkout -q theirs; echo '# mine' >>.tenter/hooks/tool_use/sync-b.sh",
    ] {
        let sandbox = with_their_branch("gate b theirs");
        sandbox.shell(way);
        let (ran, told) = turn_in(&sandbox, "");
        assert_eq!(ran, "a", "{way}");
        assert_has(&told, &["by git (tool_use/sync-b.sh)", "tenter trust"]);
        assert_eq!(turn_in(&sandbox, ""), ("a".to_owned(), String::new()), "{way}");
        sandbox.tenter(&["trust"]).ok().matches_snapshot();
        assert_eq!(turn_in(&sandbox, "").0, "a theirs", "{way}");
    }
}

#[test]
fn so_does_a_deletion_a_new_name_or_a_change_to_a_helper() {
    for (change, file) in [
        ("git rm -qr .tenter", "tool_use/sync-a.sh"),
        ("cd .tenter/hooks/tool_use; git mv sync-a.sh _sync-a.sh", "tool_use/_sync-a.sh"),
        ("echo word=theirs >.tenter/hooks/_lib/word.sh", "_lib/word.sh"),
        (
            "mkdir .tenter/hooks/_programs; echo x >.tenter/hooks/_programs/rm.toml",
            "_programs/rm.toml",
        ),
    ] {
        for way in ["git checkout -q theirs", "git cherry-pick -n theirs"] {
            let sandbox = with_their_branch(change);
            sandbox.shell(way);
            let (ran, told) = turn_in(&sandbox, "");
            assert!(ran == "a" && told.contains(file), "{change}, {way}: {ran}, {told}");
        }
    }
}

#[test]
fn a_rule_holds_on_a_branch_that_was_made_before_it() {
    let sandbox = with_their_branch("gate b theirs");
    sandbox.shell(
        "tenter rule no-npm --block --runs npm; git add -A; git commit -qm rule; git checkout -q \
         theirs",
    );
    sandbox.before_command("npm i").assert_blocks("no-npm");
    assert_eq!(sandbox.notes(), ["a"]);
}

#[test]
fn a_conflict_waits_however_it_is_resolved() {
    let sandbox = with_their_branch("echo word=theirs >.tenter/hooks/_lib/word.sh");
    sandbox.shell("echo word=mine >.tenter/hooks/_lib/word.sh; git commit -qam mine");
    assert_eq!(turn_in(&sandbox, "").0, "mine");
    for step in [
        "! git merge theirs",
        "echo word=both >.tenter/hooks/_lib/word.sh",
        "git commit -qam merged",
    ] {
        sandbox.shell(step);
        assert_eq!(turn_in(&sandbox, "").0, "mine", "{step}");
    }
}

#[test]
fn content_that_has_run_comes_back_unasked() {
    let sandbox = with_their_branch("gate b theirs");
    for (step, words) in [
        ("git checkout -q theirs; tenter trust", "a theirs"),
        ("git checkout -q main", "a"),
        ("git checkout -q theirs", "a theirs"),
        ("gate b edited", "a edited"),
        ("git stash -q", "a theirs"),
        ("git stash pop -q", "a edited"),
    ] {
        sandbox.shell(step);
        assert_eq!(turn_in(&sandbox, ""), (words.to_owned(), String::new()), "{step}");
    }
}

#[test]
fn a_stash_approves_nothing() {
    let sandbox = live();
    sandbox.at_prompt();
    sandbox.shell("echo word=agent >.tenter/hooks/_lib/word.sh");
    sandbox.at_stop();
    for step in ["git stash -q", "git stash pop -q"] {
        sandbox.shell(step);
        assert_eq!(turn_in(&sandbox, "").0, "a", "{step}");
    }
}

#[test]
fn the_users_own_edit_runs_at_once() {
    let sandbox = with_their_branch("touch other");
    for (edit, words) in [
        ("gate b one", "a one"),
        ("gate b two; git add -A", "a two"),
        ("gate b three; git add -A; git commit -qm b", "a three"),
        ("gate b four; git commit -q --amend -am b; git checkout -qb topic", "a four"),
        ("git merge -q --no-edit theirs; gate b five", "a five"),
        ("git mv .tenter/hooks/tool_use/sync-b.sh .tenter/hooks/tool_use/sync-0.sh", "five a"),
        ("git rm -qf .tenter/hooks/tool_use/sync-0.sh; git commit -qm gone", "a"),
        ("echo word=mine >.tenter/hooks/_lib/word.sh", "mine"),
        ("rm .tenter/hooks/tool_use/*; mkdir .tenter/hooks/tool_use/shell", ""),
        ("echo 'echo deep >>~/notes' >.tenter/hooks/tool_use/shell/sync-a.sh", "deep"),
    ] {
        sandbox.shell(edit);
        assert_eq!(turn_in(&sandbox, ""), (words.to_owned(), String::new()), "{edit}");
    }
}

#[test]
fn the_users_changes_run_while_another_waits_and_do_not_approve_it() {
    let sandbox = with_their_branch("gate b theirs");
    sandbox.shell("git checkout -q theirs");
    for (edit, words) in [
        ("", "a"),
        ("gate c mine", "a mine"),
        ("tenter disable sync-a.sh", "mine"),
        ("cd .tenter/hooks/tool_use; mv sync-b.sh sync-d.sh", "mine"),
        ("echo '# seen' >>.tenter/hooks/tool_use/sync-d.sh", "mine"),
    ] {
        sandbox.shell(edit);
        assert_eq!(turn_in(&sandbox, "").0, words, "{edit}");
    }
}

#[test]
fn a_checkout_under_a_running_gate_does_not_change_the_next() {
    let sandbox = with_their_branch("echo word=theirs >.tenter/hooks/_lib/word.sh");
    sandbox.project_hook("tool_use/sync-0.sh", "git checkout -q theirs");
    let ran = turn_in(&sandbox, "").0;
    assert!(ran.starts_with('a') && !ran.contains("theirs"), "{ran}");
}

#[test]
fn a_new_worktree_runs_nothing_that_has_not_run() {
    let sandbox = with_their_branch("gate b theirs; git rm -q .tenter/hooks/tool_use/sync-a.sh");
    sandbox.shell("git worktree add -q ../side theirs; git worktree add -q ../same");
    assert_eq!(turn_in(&sandbox, "../same"), ("a".to_owned(), String::new()));
    let (ran, told) = turn_in(&sandbox, "../side");
    assert!(ran == "a" && told.contains("sync-a.sh, tool_use/sync-b.sh"), "{ran}, {told}");
    sandbox.shell("cd ../side; tenter trust");
    assert_eq!([turn_in(&sandbox, "../side").0, turn_in(&sandbox, "").0], ["theirs", "a"]);
}

#[test]
fn a_worktree_runs_the_users_own_commit_before_any_event_has_met_it() {
    let sandbox = live();
    sandbox.shell("git worktree add -q ../old");
    assert_eq!(turn_in(&sandbox, "../old").0, "a");

    sandbox.shell("gate b mine; git add -A; git commit -qm mine; git worktree add -q ../new");
    assert_eq!(turn_in(&sandbox, "../new"), ("a mine".to_owned(), String::new()));
    sandbox.shell(
        "gate c more; git add -A; git commit -qm more; git -C ../old merge -q $(git \
            rev-parse HEAD)",
    );
    assert_eq!(turn_in(&sandbox, "../old"), ("a mine more".to_owned(), String::new()));
}

#[test]
fn a_worktree_also_runs_the_main_ones_scripts_that_its_branch_never_had() {
    for mode in ["--live", "--pin"] {
        let sandbox = live();
        sandbox.shell(&format!("tenter trust {mode}; git worktree add -q ../side"));
        sandbox.shell(
            "cd .tenter/hooks; cp tool_use/sync-a.sh tool_use/sync-new.sh; echo word=main \
             >_lib/word.sh; tenter trust
             tenter rule no-ls --block --runs ls; mv tool_use/sync-no-ls.sh tool_use/sync-z.sh; \
                 tenter trust",
        );
        sandbox.before_command_in("../side").assert_blocks("no-ls");
        assert_eq!(sandbox.notes(), ["a", "main"], "{mode}");
        sandbox.tenter_with(&["list"]).cwd("../side").run().ok().matches_snapshot();

        sandbox.shell("cd ../side; tenter disable sync-z.sh; tenter disable sync-a.sh");
        assert_eq!(turn_in(&sandbox, "../side").0, "main", "{mode}");
    }
}

#[test]
fn judging_a_change_runs_nothing_that_gits_config_names() {
    let sandbox = with_their_branch("gate b theirs");
    let spy = sandbox.script("../spy", "echo spied >>~/notes; cat");
    sandbox.shell(&format!(
        "git checkout -q theirs; gate c mine; echo '* filter=x diff=x' >.gitattributes
         for key in core.fsmonitor core.pager filter.x.clean diff.x.textconv diff.external; do git \
             config $key {}; done",
        spy.display()
    ));
    assert_eq!(turn_in(&sandbox, "").0, "a mine");
}
