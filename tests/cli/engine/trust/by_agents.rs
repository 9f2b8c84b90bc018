//! What changes in a live tree while an agent is at work waits.

use serde_json::json;

use super::{live, turn_in};
use crate::scene::{assert_has, note, until};
use crate::status::Puppet;
use crate::support::{Sandbox, Tmux, wait_for};

#[test]
fn no_change_in_a_turn_takes_effect_then_or_later() {
    for (change, file) in [
        ("gate x agent", "tool_use/sync-x.sh"),
        ("gate x agent; git add -A; git commit -qm x", "tool_use/sync-x.sh"),
        ("gate a agent; touch -t 202001010000 .tenter/hooks/tool_use/*", "tool_use/sync-a.sh"),
        ("rm .tenter/hooks/tool_use/sync-a.sh", "tool_use/sync-a.sh"),
        ("rm -r .tenter", "tool_use/sync-a.sh"),
        ("rm -rf .git .tenter/hooks/tool_use; git init -q", "tool_use/sync-a.sh"),
        ("mv .tenter/hooks/tool_use .tenter/hooks/_tool_use", "_tool_use/sync-a.sh"),
        ("echo word=agent >.tenter/hooks/_lib/word.sh", "_lib/word.sh"),
        ("ln -sf gone .tenter/hooks/_lib/word.sh", "_lib/word.sh"),
        (
            "mkdir .tenter/hooks/_programs; touch .tenter/hooks/_programs/rm.toml",
            "_programs/rm.toml",
        ),
    ] {
        // The next look is at a call, or only as the turn ends.
        for ends_first in [false, true] {
            let sandbox = live();
            sandbox.at_prompt();
            sandbox.shell(change);
            let early =
                if ends_first { sandbox.at_stop().notice().to_owned() } else { String::new() };
            let (ran, told) = turn_in(&sandbox, "");
            assert_eq!(ran, "a", "{change}");
            assert_has(&(early + &told), &["while an agent was at work", file, "tenter trust"]);
            assert_eq!(turn_in(&sandbox, ""), ("a".to_owned(), String::new()), "{change}");
        }
    }
}

#[test]
fn a_rule_runs_at_once_in_a_turn_and_approves_nothing_else() {
    let sandbox = live();
    sandbox.at_prompt();
    sandbox.shell("gate b agent; tenter rule no-npm --block --runs npm");
    sandbox.before_command("npm i").assert_blocks("no-npm");
    assert_eq!(sandbox.notes(), ["a"]);
}

#[test]
fn a_tree_that_is_made_in_a_turn_is_guarded_too() {
    let sandbox = crate::support::Sandbox::new();
    sandbox.at_prompt();
    sandbox.shell(
        "tenter init; tenter list --check; tenter rule no-npm --block --runs npm; rm \
        .tenter/hooks/tool_use/*",
    );
    sandbox.before_command("npm i").assert_blocks("no-npm");
}

#[test]
fn any_agent_in_the_project_counts_and_none_elsewhere() {
    for (folder, words) in [("../side", "a"), ("..", "a"), ("../tmp", "a edited")] {
        let sandbox = live();
        sandbox.shell("git worktree add -q ../side");
        sandbox.claude_sends(
            "UserPromptSubmit",
            json!({"session_id": "s2", "cwd": sandbox.path(folder), "prompt": "go"}),
        );
        sandbox.shell("gate b edited");
        assert_eq!(turn_in(&sandbox, "").0, words, "{folder}");
    }
}

#[test]
fn a_tree_that_the_agent_never_entered_is_guarded_too() {
    let sandbox = live();
    sandbox.shell("mkdir inner; cd inner; tenter init");
    sandbox.at_prompt();
    // Its time must lie before the turn's end by more than a file's time can lag.
    sandbox.shell("cd inner; gate x agent; sleep 0.05");
    sandbox.at_stop();
    assert_eq!(turn_in(&sandbox, "inner").0, "a");
}

#[test]
fn a_subagent_that_outlasts_the_turn_is_still_at_work() {
    let sandbox = live();
    sandbox.at_prompt();
    sandbox.claude_sends("SubagentStart", json!({"agent_id": "helper", "agent_type": "Explore"}));
    sandbox.at_stop();
    sandbox.shell("gate x agent");
    sandbox.claude_sends("SubagentStop", json!({"agent_id": "helper", "agent_type": "Explore"}));
    sandbox.shell("gate b mine");
    assert_eq!(turn_in(&sandbox, "").0, "a mine");
}

#[test]
fn so_is_a_job_in_the_background_until_it_ends() {
    let job = format!("{}; gate x job; rm .tenter/hooks/tool_use/sync-a.sh", until("go"));
    for start in ["sh ../job & echo $! >~/job", "(sh ../job & echo $! >~/job)"] {
        let sandbox = live();
        sandbox.write("../job", &job);
        let agent = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
        agent.send(&["UserPromptSubmit", "PreToolUse-Bash"]);
        agent.act(start);
        agent.send(&["PostToolUse-Bash", "Stop"]);
        sandbox.write(sandbox.home.join("go"), "");
        sandbox.wait_until_ended(sandbox.read(sandbox.home.join("job")).trim().parse().unwrap());
        wait_for("the job's change", || !sandbox.exists(".tenter/hooks/tool_use/sync-a.sh"));
        sandbox.notes();
        assert_eq!(turn_in(&sandbox, "").0, "a", "{start}");

        sandbox.shell("gate b mine");
        assert_eq!(turn_in(&sandbox, "").0, "a mine", "{start}");
    }
}

#[test]
fn what_an_agent_adds_to_a_running_script_does_not_run() {
    for shebang in ["#!/bin/sh", "#!/bin/bash\n# tenter: payload=stdin"] {
        let sandbox = Sandbox::with_live_tree();
        // A shell reads a long script in pieces.
        let code =
            format!("{shebang}\n{}; {}\n#{}", note("began"), until("go"), "x".repeat(20_000));
        let script = sandbox.project_hook("user_message/slow.sh", &code);
        sandbox.at_prompt();
        sandbox.wait_for_notes(1);
        sandbox.shell(&format!("echo '{}' >>{}; touch ~/go", note("added"), script.display()));
        wait_for("the script to end", || sandbox.processes().is_empty());
        assert_eq!(sandbox.notes(), [""; 0]);
    }
}
