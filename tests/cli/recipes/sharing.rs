//! Recipes from a folder or a git URL, and `recipe update`.

use crate::support::{Sandbox, Tmux};

const COPY: &str = ".tenter/hooks/tool_use/sync-team.sh";
const GATE: &str = "#!/bin/sh\n# tenter: runs=npm\n# one\n# two\n# three\necho first >&2\nexit 1\n";

/// A repository beside the project, with a tag `v1`.
fn with_origin() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("../team/tool_use/sync-team.sh", GATE);
    sandbox.write("../team/_lib/words.json", "[1]");
    sandbox.write("../team/docs/no-hook.sh", "");
    sandbox.shell("cd ../team; git init -q -b main; git add .; git commit -qm one; git tag v1");
    let url = format!("file://{}/team", sandbox.root.display());
    (sandbox, url)
}

fn publish(sandbox: &Sandbox, gate: &str) {
    sandbox.write("../team/tool_use/sync-team.sh", gate);
    sandbox.shell("cd ../team; git add .; git commit -qm next");
}

#[test]
fn code_from_elsewhere_is_shown_and_needs_a_yes() {
    let (sandbox, url) = with_origin();
    let commit = sandbox.shell("git -C ../team rev-parse v1");
    publish(&sandbox, &GATE.replace("first", "second"));
    let at_tag = format!("{url}@v1");
    sandbox.tenter(&["recipe", "add", &at_tag]).exits(1).matches_snapshot();
    assert!(!sandbox.exists(".tenter"));
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter(&format!("tenter recipe add {at_tag}"));
    pane.wait_for_text("[y/N]");
    pane.enter("y");
    pane.wait_for_text("connect");
    assert!(
        sandbox.read(COPY).starts_with(GATE)
            && sandbox.read(COPY).contains(&format!("{at_tag} (commit {}", commit.trim()))
    );
    assert!(
        sandbox.read(".tenter/hooks/_lib/words.json") == "[1]"
            && !sandbox.exists(".tenter/hooks/docs")
    );
    sandbox.tenter(&["recipe", "update"]).ok().matches_snapshot();
    sandbox.shell("mv ../team ../gone");
    sandbox.before_command("npm i").assert_blocks("first");
    sandbox.tenter(&["recipe", "update"]).exits(1).saying(&["cannot fetch"]);
}

#[test]
fn an_update_keeps_edits_and_leaves_a_conflict_as_it_was() {
    for from_git in [true, false] {
        let (sandbox, url) = with_origin();
        sandbox.tenter(&["recipe", "add", if from_git { &url } else { "../team" }, "--yes"]).ok();
        sandbox.write(
            COPY,
            sandbox.read(COPY).replace("runs=npm", "runs=npm,yarn").replace('\n', "\r\n"),
        );
        sandbox.write("../team/_lib/words.json", "[2]");
        sandbox.write("../team/all/new.sh", "true");
        publish(&sandbox, &GATE.replace("first", "second"));
        if from_git {
            // As for a teammate, who has never fetched it.
            std::fs::remove_dir_all(sandbox.state("recipes")).unwrap();
        }
        sandbox.tenter(&["recipe", "update", "team"]).exits(1).saying(&["+echo second", "--yes"]);
        sandbox.tenter(&["recipe", "update", "team", "--yes"]).ok();
        sandbox.before_command("yarn").assert_blocks("second");
        assert!(
            sandbox.read(".tenter/hooks/_lib/words.json") == "[2]"
                && sandbox.exists(".tenter/hooks/all/new.sh")
        );

        let mine = sandbox.read(COPY).replace("second", "mine");
        sandbox.write(COPY, &mine);
        publish(&sandbox, &GATE.replace("first", "third"));
        sandbox.tenter(&["recipe", "update"]).exits(1).matches_snapshot();
        assert_eq!(sandbox.read(COPY), mine);
    }
}

#[test]
fn a_wrong_origin_is_named_and_nothing_is_copied() {
    let (sandbox, url) = with_origin();
    sandbox.tenter(&["recipe", "add", &format!("{url}@v9"), "-y"]).exits(1).matches_snapshot();
    sandbox.tenter(&["recipe", "add", "../team/docs", "-y"]).exits(1).matches_snapshot();
    sandbox.tenter(&["recipe", "add", "../none", "-y"]).exits(2).matches_snapshot();
    sandbox.shell("ln -s ~/.gitconfig ../team/_lib/taken");
    sandbox.tenter(&["recipe", "add", "../team", "-y"]).exits(1).matches_snapshot();
    assert!(!sandbox.exists(".tenter"));
}

#[test]
fn an_update_approves_no_change_that_awaits_trust() {
    let (sandbox, url) = with_origin();
    sandbox.shell(&format!(
        "tenter recipe add -y {url}; tenter trust --pin -y; echo '# a stranger' >>{COPY}"
    ));
    publish(&sandbox, &GATE.replace("first", "second"));
    sandbox.tenter(&["recipe", "update"]).exits(1).matches_snapshot();
    sandbox.before_command("npm i").assert_blocks("first");
}

#[test]
fn an_update_brings_programs_and_switches_off_a_script_that_was_dropped() {
    let (sandbox, url) = with_origin();
    sandbox.tenter(&["recipe", "add", &url, "--yes"]).ok();
    sandbox.write("../team/_programs/deploy.toml", "operands = \"none\"\n");
    sandbox.shell("cd ../team; git mv tool_use/sync-team.sh tool_use/sync-npm.sh");
    sandbox.shell("cd ../team; git add .; git commit -qm next");
    sandbox.tenter(&["recipe", "update", "--yes"]).ok().matches_snapshot();
    assert!(!sandbox.exists(COPY) && sandbox.exists(".tenter/hooks/_programs/deploy.toml"));
    sandbox.before_command("npm i").assert_blocks("first");
    sandbox.tenter(&["recipe", "update"]).ok().matches_snapshot();
}
