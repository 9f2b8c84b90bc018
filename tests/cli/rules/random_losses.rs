//! `tool.loses`, held to what happens. A repository gets a random state, and a destructive command
//! really runs there, on the test's own files.
//!
//! Each piece of work is a line that stands nowhere else. It is lost if no file, commit or stash
//! has it afterwards.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::Sandbox;

const TRACKED: [&str; 4] = ["a", "b", "d/c", "shop/s"];
const OTHERS: [&str; 5] = ["u", "d/u", "drafts/u", "data/i", "d/i.db"];
const PLACES: [&str; 12] =
    ["a", "b", "d", "d/c", "u", "d/u", "drafts", "data", "data/i", "shop", "dist", "'d/*'"];
/// `@` is a place, and `%` a file.
const COMMANDS: [&str; 36] = [
    "rm -rf @ @",
    "rm -r d/*",
    "find @ -type f -delete",
    "find . -name u -exec rm {} +",
    "mv @ moved && rm -r moved",
    "mv @ moved",
    "cp -r @ copy && rm -r @",
    "mv % %",
    "cp % %",
    "cp -n % %",
    ": >%",
    "truncate -s 0 %",
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git reset HEAD~1",
    "git checkout .",
    "git checkout -- @",
    "git checkout HEAD -- @",
    "git checkout -f topic",
    "git checkout -B topic",
    "git restore @",
    "git restore --staged --worktree @",
    "git -C shop checkout .",
    "git rm -rf @",
    "git clean -f",
    "git clean -fd",
    "git clean -fdx",
    "git clean -fdX",
    "git clean -ffdx -e drafts",
    "git -C d clean -fx",
    "git branch -D topic",
    "git branch -f topic main",
    "git stash drop",
    "git stash clear",
    "git stash -u && git reset --hard && git clean -fd",
    "git stash && git stash drop",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Actor {
    User,
    UserAndStages,
    OtherSession,
    OwnScript,
    OwnEdit,
}

#[derive(Debug, Clone)]
struct Case {
    work: Vec<(Actor, &'static str)>,
    /// Whether there is a stash, `topic` starts at the last commit, and `shop` is pushed.
    state: [bool; 3],
    command: String,
}

fn case() -> impl Strategy<Value = Case> {
    use Actor::{OtherSession, OwnEdit, OwnScript, User, UserAndStages};
    let file = || select([&TRACKED[..], &OTHERS].concat());
    let actor = select(vec![User, User, UserAndStages, OtherSession, OwnScript, OwnEdit]);
    let names = ([select(&PLACES[..]), select(&PLACES[..])], [file(), file()]);
    let parts = (prop::collection::vec((actor, file()), 4..12), any::<[bool; 3]>(), names);
    (parts, select(&COMMANDS[..])).prop_map(|((work, state, (places, files)), command)| {
        let put = |line: String, (mark, name)| str::replacen(&line, mark, name, 1);
        let names = ['@', '@', '%', '%'].into_iter().zip(places.into_iter().chain(files));
        Case { work, state, command: names.fold(command.to_owned(), put) }
    })
}

/// Returns what holds each line that is not the session's own.
fn set_up(sandbox: &Sandbox, Case { work, state, .. }: &Case) -> BTreeMap<String, String> {
    let [stash, topic, push] = state;
    sandbox.shell(&format!(
        "export GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z
        printf 'data\\n*.db\\ndist\\n' >.gitignore; mkdir d drafts data dist; echo built >dist/x
        for f in a b d/c; do echo $f >$f; done; git add .; git commit -qm one
        echo work-main >>b; git commit -qam two
        git checkout -qb topic {}; echo work-topic >t; git add t; git commit -qm t; git checkout -q main
        if {stash}; then echo work-stash >>a; git stash -q; fi
        git init -q --bare ../remote; git clone -q ../remote shop 2>/dev/null; cd shop
        echo work-shop >s; git add s; git commit -qm s; if {push}; then git push -q origin HEAD; fi",
        if *topic { "HEAD" } else { "HEAD~1" },
    ));
    let fixed =
        [("main", "main"), ("topic", "topic"), ("stash", "stash@{0}"), ("shop", "shop/.git")];
    let mut holders: BTreeMap<_, _> =
        fixed.map(|(it, name)| (format!("work-{it}"), name.into())).into();
    let prompt = |session| {
        sandbox.claude_sends("UserPromptSubmit", json!({"session_id": session, "prompt": "go"}))
    };
    prompt("s2");
    for (place, (actor, file)) in work.iter().enumerate() {
        let line = format!("work-{place}-");
        let append = format!("echo {line} >>{file}");
        match actor {
            Actor::User => drop(sandbox.shell(&append)),
            Actor::UserAndStages => {
                drop(sandbox.shell(&format!("{append}; git add {file} 2>&1 || :")));
            }
            Actor::OtherSession => sandbox.runs("s2", &append, &append),
            Actor::OwnScript => {
                prompt("s1");
                sandbox.runs("s1", "./script", &append);
            }
            Actor::OwnEdit => {
                let old = std::fs::read_to_string(sandbox.path(file)).unwrap_or_default();
                sandbox.edits("s1", file, &format!("{old}{line}\n"));
            }
        }
        if !matches!(actor, Actor::OwnScript | Actor::OwnEdit) {
            holders.insert(line, (*file).to_owned());
        }
    }
    holders
}

/// All that the files, the commits and the stashes hold.
fn all_that_is_there(sandbox: &Sandbox) -> String {
    sandbox.shell(
        "find . -name .git -prune -o -type f -exec cat {} +
        for repository in .git shop/.git moved/.git copy/.git ../remote; do
          git --git-dir=$repository log -p -m --all $(git --git-dir=$repository rev-list -g refs/stash) || :
        done 2>/dev/null",
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 120,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_lost_is_what_was_told(case in case()) {
        let sandbox = Sandbox::new();
        sandbox.user_hook("tool_use/sync-keep.sh", "tenter get tool.loses >\"$HOME/told\"; :");
        let holders = set_up(&sandbox, &case);
        sandbox.tick();
        sandbox.before_command(&case.command);
        let project = format!("{}/", sandbox.project.display());
        let told = sandbox.lines(sandbox.home.join("told"));
        let told: BTreeSet<_> = told.iter().map(|line| line.replace(&project, "")).collect();

        let before = all_that_is_there(&sandbox);
        let has_failed = sandbox.command("sh").args(["-c", &case.command]).run().code != 0;
        let after = all_that_is_there(&sandbox);
        let is_lost = |line: &&String| before.contains(*line) && !after.contains(*line);
        let lost: BTreeSet<_> = holders.keys().filter(is_lost).map(|it| holders[it].clone()).collect();

        // A stash takes another session's files from under it, and a command may refuse.
        let may_say_more = has_failed || case.command.starts_with("git stash -u");
        prop_assert!(told == lost || (may_say_more && told.is_superset(&lost)), "{told:?}, \
            {lost:?}");
    }
}
