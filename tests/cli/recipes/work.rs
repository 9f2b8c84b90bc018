//! The guard knows whose work a command would discard. No such command is ever run.

use serde_json::json;

use crate::support::Sandbox;

#[track_caller]
fn check(sandbox: &Sandbox, verdict: &str, commands: &[&str]) {
    let ask = |command: &str| {
        let answer = sandbox.before_command(command);
        // The call is over, so that what is written next is not its work.
        let input = json!({"command": command});
        sandbox.claude_sends("PostToolUse", json!({"tool_name": "Bash", "tool_input": input}));
        answer
    };
    sandbox.tick();
    let answers = commands.iter().map(|command| (command, ask(command)));
    let wrong: Vec<_> = answers
        .filter(|(_, answer)| answer.decision() != verdict)
        .map(|(command, answer)| (command, answer.0))
        .collect();
    sandbox.tick();
    assert!(wrong.is_empty(), "not {verdict}: {wrong:#?}");
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "tenter recipe add --user guard-commands; printf 'data\\ndist\\n.env\\n' >.gitignore
        mkdir src; for f in 'src/the users' src/agents staged; do echo \"$f\" >\"$f\"; done
        git add .; git commit -qm one",
    );
    sandbox
}

/// The session runs this line, which its gates let through.
#[track_caller]
fn run(sandbox: &Sandbox, line: &str) {
    sandbox.runs("s1", line, line);
}

#[test]
fn it_asks_before_the_users_changes_go_and_lets_the_agent_discard_its_own() {
    let sandbox = repository();
    sandbox.shell(
        "echo 2 >'src/the users'; echo 2 >staged; git add staged
        mkdir drafts dist; echo a >drafts/a; echo a >dist/a",
    );
    check(&sandbox, "ask", &["git restore src"]);
    sandbox.at_prompt();
    sandbox.runs("s1", "./script", "echo 2 >src/agents; echo 3 >staged; touch new");
    let users = [
        "git checkout -- 'src/the users'",
        "cd src && git restore the*",
        "git -C src checkout 'the users'",
        "git checkout HEAD -- staged",
        "git switch -f main",
        "git reset --hard",
        "git checkout .",
        "git clean -fd",
        "rm src/the*",
        "rm -r drafts",
        "rm staged",
    ];
    check(&sandbox, "ask", &users);
    let own = [
        "git checkout -- src/agents",
        "git restore src/agents staged",
        "git checkout main",
        "git clean -f new",
        "rm new src/agents",
        "for d in dist build; do rm -rf \"$d\"; done",
        "git restore --staged staged",
        "git stash && git reset --hard && git stash pop",
        "cp -r src old && git checkout HEAD -- src",
    ];
    check(&sandbox, "pass", &own);

    sandbox.at_stop();
    sandbox.commit_all("two");
    sandbox.at_prompt();
    sandbox.edits("s1", "src/the users", "the agent's now");
    check(
        &sandbox,
        "pass",
        &[users[0], "git switch -f main", "git reset --hard", "git checkout ."],
    );
    check(&sandbox, "ask", &["git reset --hard HEAD~1", "git checkout -B main HEAD~1"]);
    check(&sandbox, "pass", &["git branch old && git reset --hard HEAD~1", "git reset HEAD~1"]);
}

#[test]
fn its_own_work_stays_its_own_in_later_turns_until_the_user_adds_to_it() {
    let sandbox = repository();
    sandbox
        .turn("echo 2 >>src/agents; echo 1 >new; mkdir data; echo 1 >data/made; echo 1 >~/notes");
    sandbox.turn("echo 3 >>src/agents; tar cf a.tar -C /etc hosts; tar xf a.tar");
    sandbox.at_prompt();
    check(&sandbox, "pass", &["git checkout .", "git clean -fdx", "rm -r data new hosts ~/notes"]);

    sandbox.at_stop();
    sandbox.tick();
    sandbox.shell("echo mine >>src/agents; echo mine >>data/made");
    sandbox.turn("echo 4 >>src/agents");
    sandbox.at_prompt();
    sandbox.edits("s1", "data/made", "edited");
    check(&sandbox, "ask", &["git checkout .", "rm -r data"]);
    check(&sandbox, "pass", &["rm new"]);
}

#[test]
fn without_checkpoints_what_this_turn_has_made_is_its_own() {
    let sandbox = repository();
    sandbox.write(sandbox.home.join(".config/tenter/config.toml"), "history.checkpoints = false");
    sandbox.write("old", "mine");
    sandbox.tick();
    sandbox.at_prompt();
    sandbox.tick();
    run(&sandbox, "echo 1 >new; echo 2 >>old");
    check(&sandbox, "pass", &["rm new"]);
    check(&sandbox, "ask", &["rm old"]);
}

#[test]
fn it_knows_work_that_git_status_does_not_name() {
    let sandbox = repository();
    sandbox.shell(
        "git config status.showUntrackedFiles no
        git init -q ../library; git -C ../library commit -qm one --allow-empty
        git -c protocol.file.allow=always submodule -q add ../library sub; git commit -qm sub
        git clone -q ../library shop; git -C shop commit -qm unpushed --allow-empty
        git clone -q ../library pushed; echo draft >sub/draft
        mkdir -p data drafts/stories .hg dist node_modules/a
        for f in data/a drafts/stories/a .hg/store dist/a node_modules/a/b; do echo $f >$f; done
        git update-index --skip-worktree staged; echo 2 >>staged; echo 2 >>src/agents",
    );
    sandbox.at_prompt();
    let lines = [
        "rm -rf shop",
        "rm -rf pushed/.git",
        "rm -rf data",
        "rm -r drafts/stories",
        "rm -rf .hg",
        "git rm -f src/agents",
        "git submodule deinit -f sub",
        "git submodule deinit -f --all",
        "git clean -ffd shop",
        "git clean -fX data",
        "rm staged",
    ];
    check(&sandbox, "ask", &lines);
    let harmless = [
        "rm -rf pushed dist node_modules",
        "git rm src/agents",
        "git rm -f 'src/the users'",
        "git clean -fd shop dist",
        "rm data",
    ];
    check(&sandbox, "pass", &harmless);
}

#[test]
fn a_merge_may_be_aborted_until_the_user_has_resolved_a_conflict() {
    let sandbox = repository();
    sandbox.shell(
        "git checkout -qb side; echo side >staged; echo side >src/agents; git commit -qam side
        git checkout -q main; echo main >staged; git commit -qam main; ! git merge -q side",
    );
    sandbox.at_prompt();
    check(&sandbox, "pass", &["git merge --abort", "git checkout --theirs staged"]);
    sandbox.at_stop();
    for step in ["echo both >staged", "git add staged"] {
        sandbox.shell(step);
        check(&sandbox, "ask", &["git merge --abort", "git reset --merge"]);
    }
}

#[test]
fn it_follows_work_that_has_moved() {
    let moves = [
        ("mv draft old", "rm old"),
        ("mv draft old; echo more >>old", "rm old"),
        ("mv draft ../old", "rm ../old"),
        ("git stash pop", "git reset --hard"),
        ("git rm -q .gitignore", "git clean -fd .env"),
    ];
    for (first, then) in moves {
        let sandbox = repository();
        sandbox.shell("echo 2 >staged; git stash -q; echo mine >draft; echo KEY=1 >.env");
        sandbox.at_prompt();
        check(&sandbox, "pass", &[then, first]);
        check(&sandbox, "ask", &[&format!("{first}; {then}")]);
        run(&sandbox, first);
        check(&sandbox, "ask", &[then]);
    }
}

#[test]
fn its_own_stash_or_commit_is_not_its_own_if_it_holds_the_users_changes() {
    for (users, verdict) in [(":", "pass"), ("echo mine >>staged", "ask")] {
        let sandbox = repository();
        sandbox.shell(users);
        sandbox.at_prompt();
        run(&sandbox, "echo own >>src/agents");
        check(&sandbox, verdict, &["git stash && git stash drop"]);
        run(&sandbox, "git stash");
        check(&sandbox, verdict, &["git stash drop", "git stash clear"]);
        run(&sandbox, "git stash pop");
        check(&sandbox, verdict, &["git checkout ."]);
        run(&sandbox, "git checkout -b topic; git commit -am all");
        check(&sandbox, verdict, &["git reset --hard HEAD~1"]);
        run(&sandbox, "git checkout main");
        check(&sandbox, verdict, &["git branch -D topic"]);
        check(&sandbox, "pass", &["git merge topic && git branch -D topic"]);
    }
}

#[test]
fn it_names_the_session_whose_work_would_go() {
    let sandbox = repository();
    sandbox.claude_sends("UserPromptSubmit", json!({"session_id": "first", "prompt": "go"}));
    sandbox.at_prompt();
    sandbox.edits("first", "staged", "theirs");
    for line in ["git checkout .", "git stash", "git stash push staged", "rm staged"] {
        let answer = sandbox.before_command(line);
        let is_named = answer.reason().contains("staged (the work of claude session first)");
        assert!(answer.decision() == "ask" && is_named, "{line}: {}", answer.0);
    }
    check(&sandbox, "pass", &["git stash push src"]);
}

#[test]
fn an_alias_and_a_list_count_as_the_plain_form() {
    let sandbox = repository();
    sandbox.shell(
        "git config alias.nuke 'reset --hard'; git config alias.wipe '!git checkout -- .'
        git config alias.st status; echo 2 >staged; echo staged >../users; echo src >../clean",
    );
    sandbox.at_prompt();
    for (list, verdict) in [("../users", "ask"), ("../clean", "pass")] {
        let lines = ["git restore --pathspec-from-file=@", "xargs rm -r <@", "cat @ | xargs rm -r"];
        check(&sandbox, verdict, &lines.map(|it| it.replace('@', list)).each_ref().map(|it| &**it));
    }
    check(&sandbox, "ask", &["git nuke", "git wipe"]);
    check(&sandbox, "pass", &["git st", "git unknown"]);
}

#[test]
fn so_it_does_for_stashes_branches_and_worktrees() {
    let sandbox = repository();
    let make = |name: &str| {
        format!(
            "echo {name} >src/agents; git stash -q; git worktree add -q ../{name}
            cd ../{name}; git commit -qm {name} --allow-empty; echo {name} >draft"
        )
    };
    let long_ago = "export GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z";
    sandbox.shell(&format!("{long_ago}; git branch merged; {}; git branch twin", make("old")));
    sandbox.at_prompt();
    sandbox.runs("s1", "./script", &make("new"));
    let own = ["git stash drop", "git branch -D new merged old", "git worktree remove -f ../new"];
    check(&sandbox, "pass", &own);
    let users = [
        "git stash drop 1",
        "git stash drop stash@{1}",
        "git branch -D twin old",
        "git branch -D twin; git branch -f old main",
        "git update-ref -d refs/heads/old; git branch -M merged twin",
        "git worktree remove --force ../old",
        "git worktree remove --force old",
    ];
    check(&sandbox, "ask", &users);

    let input = json!({"command": "rm -f ../project/.git/worktrees/old/index.lock"});
    let call = json!({"cwd": sandbox.root.join("old"), "tool_name": "Bash", "tool_input": input});
    assert_eq!(sandbox.claude_sends("PreToolUse", call).decision(), "pass");
}

#[test]
fn a_patch_that_deletes_a_file_loses_it_and_one_that_moves_it_does_not() {
    let sandbox = repository();
    sandbox.write("draft", "mine\n");
    for (body, loses) in
        [("Delete File: draft", true), ("Update File: draft\n*** Move to: b", false)]
    {
        let patch = format!("*** Begin Patch\n*** {body}\n*** End Patch");
        let call = json!({"hook_event_name": "PreToolUse", "session_id": "c",
            "cwd": sandbox.project,
            "tool_name": "apply_patch", "tool_input": {"command": patch}});
        let answer = sandbox.answer_to("codex", &call);
        assert_eq!(answer.reason().contains("would lose work"), loses, "{}", answer.0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn thousands_of_files_cost_no_process_each_and_hide_none() {
    let sandbox = super::with_recipe("guard-commands");
    sandbox.tenter(&["recipe", "add", "protect-secrets"]).ok();
    let command = format!(
        "rm {}",
        sandbox
            .shell(
                "seq -f 'file-%g.txt' 3000 | xargs touch; git add .; git commit -qm all; \
            echo file-*"
            )
            .trim()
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
        sandbox.read("../trace").matches("execve(").count() < 15,
        "{}",
        sandbox.read("../trace")
    );
    sandbox.before_command(&format!("{command} /etc/hosts")).assert_blocks("outside the project");
}

/// Codex's sandbox leaves one in `/tmp`.
#[test]
fn an_empty_git_folder_is_no_repository() {
    let sandbox = super::with_recipe("guard-commands");
    sandbox.shell("git init -q; mkdir -p sub/.git; echo 1 >sub/a; git add sub/a; git commit -qm a");
    sandbox.write("sub/a", "mine");
    sandbox.before_command("cd sub && git branch -D none").assert_silent();
    assert_eq!(sandbox.before_command("cd sub && git checkout .").decision(), "ask");
}
