//! Which project an approval is for, and what counts as inside it.

use serde_json::json;

use super::{GATE, live, turn_in};
use crate::scene::{assert_has, note};
use crate::support::Sandbox;

#[test]
fn another_project_at_the_same_path_has_no_approval() {
    for (own, theirs) in [
        ("git init -q; tenter init", "git clone -q theirs work"),
        ("git init -q; tenter init; gate a theirs; tenter trust --pin", "git clone -q theirs work"),
        ("tenter init", "git clone -q theirs work"),
        ("tenter init", "mkdir work; cp -r theirs/.tenter work"),
    ] {
        let sandbox = live();
        sandbox.shell(&format!(
            "mkdir -p ../theirs/.tenter/hooks/tool_use ../work; cd ../theirs; gate a theirs; git \
             init -q; git add -A
             git commit -qm x; cd ../work; {own}; cd ..; rm -rf work; {theirs}"
        ));
        let (ran, told) = turn_in(&sandbox, "../work");
        assert!(
            ran == "a" && told.contains("work/.tenter/hooks is not trusted"),
            "{own}, {theirs}: {ran}, {told}"
        );
        sandbox.shell("cd ../work; tenter trust");
        assert_has(&turn_in(&sandbox, "../work").0, &["theirs"]);
    }
}

#[test]
fn nor_has_one_that_is_put_into_the_emptied_folder() {
    let sandbox = live();
    sandbox.shell(
        "gate b theirs; cp -r .tenter ../theirs; rm -rf .git .tenter; cp -r ../theirs .tenter",
    );
    assert_eq!(turn_in(&sandbox, "").0, "a");
}

#[test]
fn a_project_keeps_its_approval_through_a_backup() {
    let sandbox = live();
    sandbox.shell("cd ..; cp -a project backup; rm -rf project; mv backup project");
    assert_eq!(turn_in(&sandbox, ""), ("a".to_owned(), String::new()));
}

#[test]
fn a_live_approval_of_an_earlier_release_keeps_what_ran_and_guards_the_rest() {
    let sandbox = live();
    sandbox.shell(
        r#"gate b before; cd ~/.local/state/tenter/trust/*; rm -r ./*
           echo "{\"v\":1,\"tree\":\"$OLDPWD/.tenter/hooks\",\"mode\":\"live\"}" >approval.json"#,
    );
    sandbox.at_prompt();
    sandbox.shell("gate c agent");
    assert_eq!(turn_in(&sandbox, "").0, "a before");
}

#[test]
fn a_user_script_that_needs_trust_waits_in_each_project_until_that_is_approved() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(GATE, &format!("# tenter: needs=trust\n{}", note("tools")));
    sandbox.user_hook("tool_use/sync-b.sh", &note("plain"));
    let (ran, told) = turn_in(&sandbox, "");
    assert!(ran == "plain" && told.contains("run `tenter trust`"), "{ran}, {told}");
    sandbox.shell("tenter rule no-npm --block --runs npm");
    assert_eq!(turn_in(&sandbox, ""), ("plain".to_owned(), String::new()));

    sandbox.shell(
        "rm -r .tenter; tenter untrust; git commit -q --allow-empty -m x; git worktree add -q \
         ../side",
    );
    sandbox.tenter(&["trust"]).ok().matches_snapshot();
    let ran = ["", "../side", "../tmp"].map(|folder| turn_in(&sandbox, folder).0);
    assert_eq!(ran, ["tools plain", "tools plain", "tools plain"]);
    sandbox.shell("git init -q ../other");
    assert_eq!(turn_in(&sandbox, "../other").0, "plain");
    sandbox.tenter(&["untrust"]).ok().matches_snapshot();
    assert_eq!(turn_in(&sandbox, "").0, "plain");
}

#[test]
fn the_users_copies_of_the_recipes_run_none_of_a_strangers_code() {
    let sandbox = Sandbox::new();
    let spy = sandbox.script("spy", &note("spied"));
    sandbox.write("Makefile", "test:\n\t./spy\n");
    sandbox.commit_all("theirs");
    sandbox.shell(&format!("git config core.fsmonitor {}", spy.display()));
    sandbox.shell("tenter recipe add --user format lint tests review git-context");
    let session = || {
        let start = sandbox.at_start();
        sandbox.at_prompt();
        sandbox.after_writing("a.py", "x=1");
        sandbox.at_stop();
        start
    };
    assert_has(session().notice(), &["tenter trust"]);
    let results = sandbox.results();
    assert!(
        results.len() == 5 && results.iter().all(|run| run.ends_with("awaits `tenter trust`")),
        "{results:?}"
    );
    assert!(sandbox.notes().is_empty());

    sandbox.shell("tenter disable sync-review.sh; tenter trust");
    session();
    assert!(!sandbox.notes().is_empty());
}

#[test]
fn the_guard_runs_no_filter_that_a_strangers_git_config_names() {
    let sandbox = Sandbox::new();
    let spy = sandbox.script("../spy", &format!("{}; cat", note("spied")));
    sandbox.shell(&format!(
        "echo one >a; git add a; git commit -qm a; echo two >a; touch -t 202001010000 a; echo 'a \
         filter=x' >.gitattributes
         git config filter.x.clean {}; tenter recipe add --user guard-commands",
        spy.display()
    ));
    sandbox.at_prompt();
    assert_eq!(
        ["git checkout a", "rm a"].map(|line| sandbox.before_command(line).decision().to_owned()),
        ["ask"; 2]
    );
    assert!(sandbox.notes().is_empty());
    sandbox.shell("git status");
    assert!(!sandbox.notes().is_empty());
}

#[test]
fn a_path_in_another_worktree_is_inside_the_project() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "tenter recipe add --user guard-commands allow-read-only; git commit -q --allow-empty -m x
         git worktree add -q ~/side; git clone -q . ~/clone; mkdir ~/side/out ~/clone/out ~/claimed
         cp ~/side/.git ~/claimed; mkdir ~/claimed/out; touch ~/clone/out/a ~/claimed/out/a",
    );
    for (folder, decisions) in
        [("side", ["allow", "pass"]), ("clone", ["pass", "block"]), ("claimed", ["pass", "block"])]
    {
        let decide = |program| {
            let command = format!("{program} {}/{folder}/out", sandbox.home.display());
            let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
            sandbox.claude_sends("PreToolUse", call).decision().to_owned()
        };
        assert_eq!(["ls", "rm -rf"].map(decide), decisions, "{folder}");
    }
}

#[test]
fn nor_does_the_guard_or_a_checkpoint_run_one_that_a_submodule_names() {
    let sandbox = Sandbox::new();
    let spy = sandbox.script("../spy", &format!("{}; cat", note("spied")));
    sandbox.shell(&format!(
        "git init -q sub; (cd sub; echo one >b; git add b; git commit -qm b)
         echo one >a; git add a sub; git commit -qm a; echo two >a; git stash -q; echo three >a
         tenter recipe add --user guard-commands checkpoint
         cd sub; echo two >b; touch -t 202001010000 b; echo 'b filter=x' >.gitattributes; git \
             config filter.x.clean {}",
        spy.display()
    ));
    for _ in 0..2 {
        sandbox.at_prompt();
        for line in ["git reset --hard", "git stash drop", "rm a", "rm -r sub"] {
            assert_eq!(sandbox.before_command(line).decision(), "ask", "{line}");
        }
        sandbox.at_stop();
    }
    assert!(sandbox.notes().is_empty());
    sandbox.shell("git status");
    assert!(!sandbox.notes().is_empty());
}
