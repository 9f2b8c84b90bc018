//! The guard knows whose work a command would discard. No such command is ever run.

use super::with_recipe;
use crate::support::Sandbox;

#[track_caller]
fn check(sandbox: &Sandbox, verdict: &str, commands: &[&str]) {
    let answers = commands.iter().map(|command| (command, sandbox.before_command(command)));
    let wrong: Vec<_> = answers
        .filter(|(_, answer)| answer.decision() != verdict)
        .map(|(command, answer)| (command, answer.0))
        .collect();
    assert!(wrong.is_empty(), "not {verdict}: {wrong:#?}");
}

fn repository() -> Sandbox {
    let sandbox = with_recipe("guard-commands");
    sandbox.shell("mkdir src; for f in 'src/the users' src/agents staged; do echo 1 >\"$f\"; done; git add .; git commit -qm one");
    sandbox
}

#[test]
fn it_asks_before_the_users_changes_go_and_lets_the_agent_discard_its_own() {
    let sandbox = repository();
    sandbox.shell(
        "echo 2 >'src/the users'; echo 2 >staged; git add staged; mkdir drafts dist; touch drafts/a dist/a",
    );
    check(&sandbox, "ask", &["git restore src"]);
    sandbox.at_prompt();
    sandbox.shell("echo 2 >src/agents; echo 3 >staged; touch new");
    let users = [
        "git checkout -- 'src/the users'",
        "cd src && git restore the*",
        "git -C src checkout 'the users'",
        "git checkout HEAD -- staged",
    ];
    check(&sandbox, "ask", &users);
    check(
        &sandbox,
        "ask",
        &[
            "git switch -f main",
            "git reset --hard",
            "git checkout .",
            "git clean -fd",
            "rm src/the*",
            "rm -r drafts",
        ],
    );
    check(
        &sandbox,
        "pass",
        &[
            "git checkout -- src/agents",
            "git restore src/agents staged",
            "git checkout main",
            "git clean -f new",
        ],
    );
    check(
        &sandbox,
        "pass",
        &[
            "rm new src/agents",
            "for d in dist build; do rm -rf \"$d\"; done",
            "git restore --staged staged",
        ],
    );

    sandbox.commit_all("two");
    sandbox.at_prompt();
    sandbox.write("src/the users", "the agent's now");
    check(
        &sandbox,
        "pass",
        &[
            users[0],
            "git switch -f main",
            "git reset --hard",
            "git checkout .",
            "git checkout --theirs .",
        ],
    );
    check(&sandbox, "block", &["git reset --hard HEAD~1", "git clean -fdx"]);
}

#[test]
fn so_it_does_for_stashes_branches_and_worktrees() {
    let sandbox = repository();
    let make = |name: &str| {
        sandbox.shell(&format!("echo {name} >src/agents; git stash -q; git worktree add -q ../{name}; cd ../{name}; git commit -qm {name} --allow-empty"));
    };
    make("old");
    sandbox.shell("git branch merged; touch -d yesterday ../old/draft; echo 2 >staged");
    sandbox.at_prompt();
    sandbox.shell("git stash -q");
    make("new");
    sandbox.shell("touch -d tomorrow ../new/draft");
    check(
        &sandbox,
        "pass",
        &["git stash drop", "git branch -D new merged", "git worktree remove --force ../new"],
    );
    check(
        &sandbox,
        "ask",
        &[
            "git stash drop 1",
            "git stash drop stash@{2}",
            "git branch -D new old",
            "git worktree remove --force ../old",
        ],
    );

    let in_worktree = |command: &str| {
        let call = serde_json::json!({"session_id": "w", "cwd": sandbox.root.join("old"), "tool_name": "Bash", "tool_input": {"command": command}});
        sandbox.claude_sends("PreToolUse", call).decision().to_owned()
    };
    assert_eq!(in_worktree("rm -f ../project/.git/worktrees/old/index.lock"), "pass");
}

#[cfg(target_os = "linux")]
#[test]
fn thousands_of_files_cost_no_process_each_and_hide_none() {
    let sandbox = with_recipe("guard-commands");
    sandbox.tenter(&["recipe", "add", "protect-secrets"]).ok();
    let command = format!(
        "rm {}",
        sandbox.shell("seq -f 'file-%g.txt' 3000 | xargs touch; echo file-*").trim()
    );
    let hook = sandbox.command("strace").args([
        "-f",
        "-e",
        "trace=execve",
        "-o",
        "../trace",
        "tenter",
        "hook",
        "claude",
    ]);
    assert_eq!(sandbox.answer_of(hook.stdin(sandbox.call_text(&command))).decision(), "pass");
    assert!(
        sandbox.read("../trace").matches("execve(").count() < 10,
        "{}",
        sandbox.read("../trace")
    );
    sandbox.before_command(&format!("{command} /etc/hosts")).assert_blocks("outside the project");
}
