//! Which version of a project's tree runs.

mod by_agents;
mod by_git;
mod projects;

use crate::scene::{assert_has, note, refuse};
use crate::support::{Sandbox, Tmux};

const GATE: &str = "tool_use/sync-a.sh";

/// A live tree whose gate `a` and its helper are committed and have run. Each gate notes its word.
fn live() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox
        .project_hook(GATE, r#". "$TENTER_HOOKS_DIR/_lib/word.sh"; echo "$word" >>"$HOME/notes""#);
    sandbox.write(".tenter/hooks/_lib/word.sh", "word=a\n");
    sandbox.write(
        sandbox.bin.join("gate"),
        r#"echo "echo $2 >>~/notes" >".tenter/hooks/tool_use/sync-$1.sh""#,
    );
    sandbox.shell("chmod +x ../bin/gate");
    sandbox.commit_all("hooks");
    assert_eq!(turn_in(&sandbox, ""), ("a".to_owned(), String::new()));
    sandbox
}

/// A turn with one call: the words of the gates that ran, and what the user was told.
fn turn_in(sandbox: &Sandbox, folder: &str) -> (String, String) {
    let answers = [sandbox.before_command_in(folder), sandbox.at_stop()];
    (sandbox.notes().join(" "), answers.iter().map(crate::calls::Answer::notice).collect())
}

fn pinned() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project_hook(GATE, &refuse("first"));
    sandbox.tenter(&["trust"]).ok();
    sandbox
}

#[test]
fn a_cloned_tree_blocks_nothing_runs_nothing_and_is_mentioned_once() {
    let sandbox = Sandbox::new();
    for script in [GATE, "session_start/sync-a.sh", "all/a.sh"] {
        sandbox.project_hook(script, &format!("{}; exit 1", note("ran")));
    }
    assert_has(sandbox.at_start().notice(), &["is not trusted", "tenter trust"]);
    sandbox.at_prompt().assert_silent();
    sandbox.before_command("ls").assert_silent();
    assert!(sandbox.results().iter().all(|result| result.ends_with("awaits `tenter trust`")));
    for command in ["emit", "test"] {
        sandbox.tenter(&[command, "tool_use"]).exits(1).matches_snapshot();
    }
    sandbox.tenter(&["init"]).ok().matches_snapshot();
    sandbox.before_command("ls").assert_silent();
    assert!(sandbox.notes().is_empty() && !sandbox.exists(".tenter/sessions"));

    sandbox.tenter(&["trust"]).ok().matches_snapshot();
    sandbox.before_command("ls").assert_blocks("sync-a.sh");
}

#[test]
fn after_a_change_the_approved_copy_runs_until_the_difference_is_approved() {
    let sandbox = pinned();
    sandbox.project_hook(GATE, &refuse("second"));

    let answer = sandbox.before_command("ls");
    answer.assert_blocks("first");
    assert_has(answer.notice(), &["has changed (tool_use/sync-a.sh)", "tenter trust"]);

    sandbox.tenter(&["trust"]).ok().matches_snapshot();
    sandbox.before_command("ls").assert_blocks("second");
}

#[test]
fn every_approved_version_runs() {
    let sandbox = pinned();
    for version in ["second", "third"] {
        sandbox.project_hook(GATE, &refuse(version));
        sandbox.tenter(&["trust"]).ok();
    }
    sandbox.project_hook(GATE, &refuse("first"));
    let answer = sandbox.before_command("ls");
    answer.assert_blocks("first");
    assert_eq!(answer.notice(), "");
}

#[test]
fn no_change_to_a_pinned_tree_takes_effect() {
    for change in [
        "rm -r .tenter",
        "mv .tenter/hooks/tool_use .tenter/hooks/_tool_use",
        "echo 'word=evil' >.tenter/hooks/_lib/word.sh",
        "echo 'word=evil' >linked.sh",
        "echo 'echo evil; exit 1' >.tenter/hooks/tool_use/sync-0.sh",
        "mkfifo .tenter/hooks/tool_use/sync-0.sh",
    ] {
        let sandbox = Sandbox::new();
        sandbox.project_hook(
            GATE,
            concat!(
                r#"for part in "$TENTER_HOOKS_DIR"/_lib/*; do . "$part"; done; "#,
                r#"echo "$word $PWD"; exit 1"#,
            ),
        );
        sandbox.shell(
            "mkdir .tenter/hooks/_lib; cd .tenter/hooks/_lib; echo word=good >word.sh; \
            ln -s ../../../linked.sh z.sh",
        );
        sandbox.shell(&format!("touch linked.sh; tenter trust; {change}"));
        assert_eq!(
            sandbox.before_command("ls").reason(),
            format!("sync-a.sh: good {}", sandbox.project.display()),
            "{change}"
        );
    }
}

#[test]
fn running_a_pinned_tree_or_editing_beside_it_is_no_change() {
    let sandbox = Sandbox::new();
    sandbox.write(".tenter/hooks/_lib/helper.py", "");
    sandbox.write(
        ".tenter/hooks/deploy/sync-a.py",
        "import sys\nsys.path.append('.tenter/hooks/_lib')\nimport helper\n",
    );
    sandbox.shell("tenter trust; tenter emit deploy; touch .tenter/hooks/deploy/sync-a.py~");
    sandbox.tenter(&["list"]).ok().matches_snapshot();
}

#[test]
fn live_trust_runs_the_users_edits_until_the_tree_is_pinned_or_forgotten() {
    let sandbox = pinned();
    sandbox.tenter(&["trust", "--live"]).ok().matches_snapshot();
    sandbox.project_hook(GATE, &refuse("second"));
    sandbox.before_command("ls").assert_blocks("second");

    sandbox.tenter(&["trust"]).ok().matches_snapshot();
    sandbox.tenter(&["trust", "--pin"]).ok();
    sandbox.project_hook(GATE, &refuse("third"));
    sandbox.before_command("ls").assert_blocks("second");

    sandbox.tenter(&["untrust"]).ok().matches_snapshot();
    assert_eq!(sandbox.before_command("ls").decision(), "pass");
    sandbox.tenter(&["untrust"]).ok().matches_snapshot();
}

#[test]
fn untrust_also_forgets_a_tree_that_was_deleted() {
    let sandbox = pinned();
    sandbox.shell("rm -r .tenter; tenter untrust");
    sandbox.before_command("ls").assert_silent();
}

#[test]
fn a_pin_holds_in_worktrees_but_not_in_a_clone() {
    let sandbox = pinned();
    sandbox.shell(
        "git add -A; git commit -qm hooks; git worktree add -q ../side; git clone -q . ../clone",
    );
    let emit_in = |folder| sandbox.tenter_with(&["emit", "tool_use"]).cwd(folder).run().exits(1);
    emit_in("../side").matches_snapshot();
    emit_in("../clone").matches_snapshot();
}

#[test]
fn install_enable_and_disable_approve_only_their_own_change() {
    let sandbox = Sandbox::new();
    sandbox.project_hook("deploy/sync-a.sh", &note("a"));
    sandbox.script("b.sh", &note("b"));
    sandbox.tenter(&["trust"]).ok();
    sandbox.project_hook("deploy/sync-a.sh", &note("edited"));
    sandbox.project_hook("deploy/sync-smuggled.sh", &note("smuggled"));

    for (command, runs) in [
        ("install deploy b.sh --sync", "a b"),
        ("disable deploy sync-a.sh", "b"),
        ("enable deploy sync-a.sh", "a b"),
        ("disable sync-smuggled.sh", "a b"),
        ("enable sync-smuggled.sh", "a b"),
    ] {
        sandbox.shell(&format!("tenter {command}; tenter emit deploy"));
        assert_eq!(sandbox.notes().join(" "), runs, "after {command}");
    }
}

#[test]
fn installing_into_an_untrusted_tree_approves_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.project_hook("deploy/sync-theirs.sh", &note("theirs"));
    sandbox.script("mine.sh", &note("mine"));
    sandbox.shell("tenter install deploy mine.sh --sync; tenter emit deploy");
    assert_eq!(sandbox.notes(), ["mine"]);
}

#[test]
fn trust_shows_all_that_would_run_as_plain_text() {
    let sandbox = Sandbox::new();
    sandbox.project_hook(GATE, "evil #\x1b[2K\rgood");
    let utf16: Vec<u8> =
        "\u{feff}Write-Host 'saved by Notepad'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write(".tenter/hooks/tool_use/b.ps1", utf16);
    sandbox.write(
        ".tenter/hooks/tool_use/c.sh",
        format!("#{}\nhidden behind zeros\n", "\0".repeat(40)),
    );
    sandbox.tenter(&["trust"]).ok().matches_snapshot();
}

#[test]
fn on_a_terminal_trust_asks_and_only_yes_approves() {
    let sandbox = Sandbox::new();
    sandbox.project_hook(GATE, &refuse("no"));
    let pane = Tmux::start(&sandbox).new_window();
    for (typed, said, decision) in [("", "Not approved", "pass"), ("y", "is approved", "block")] {
        pane.enter("clear; tenter trust");
        pane.wait_for("the question", || pane.screen().ends_with("[y/N]"));
        pane.enter(typed);
        pane.wait_for_text(said);
        assert_eq!(sandbox.before_command("ls").decision(), decision);
    }
}

#[test]
fn an_approval_that_cannot_be_read_blocks_where_there_is_a_gate_until_trust_mends_it() {
    let sandbox = pinned();
    sandbox
        .shell("for file in ~/.local/state/tenter/trust/*/approval.json; do echo '{' >$file; done");
    sandbox.before_command("ls").assert_blocks("cannot read the approval");
    assert_eq!(sandbox.at_prompt().decision(), "pass");
    sandbox.tenter(&["trust"]).ok();
    sandbox.before_command("ls").assert_blocks("first");
}

#[test]
fn an_event_named_like_a_leftover_is_pinned_too() {
    let sandbox = pinned();
    sandbox.project_hook("audit.log/sync-a.sh", &refuse("smuggled"));
    sandbox.tenter(&["emit", "audit.log"]).ok();
}
