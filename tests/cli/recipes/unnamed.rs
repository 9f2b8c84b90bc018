//! Commands that print a secret file without naming it, or name one without printing its secrets.

use serde_json::json;

use super::with_recipe;
#[test]
fn allow_read_only_approves_no_search_that_would_print_a_secret_file() {
    let sandbox = with_recipe("allow-read-only");
    sandbox.write("app/.env", "API_KEY=made-up-Key-4711");
    sandbox.write("src/a.ts", "");
    let check = |expected: &str, commands: &str| {
        for command in commands.split("; ") {
            let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
            assert_eq!(sandbox.claude_sends("PreToolUse", call).decision(), expected, "{command}");
        }
    };
    check("pass", "git grep --untracked KEY; rg -t sh KEY");
    check("allow", "rg KEY .; ag KEY");

    sandbox.shell("git init -q; echo .env >>.gitignore");
    check("pass", "grep -r KEY .; grep -rn KEY; cd app && grep -r KEY; grep -d recurse KEY app");
    check("pass", "rg -uu KEY; rg --hidden KEY src app; diff src app; grep -r --include=* KEY");
    check("pass", "ack KEY; ag -u KEY; rg -uu -g '!dist' KEY; rg -g '*' KEY");
    check("pass", "git grep --no-index KEY; git grep --untracked --no-exclude-standard KEY");
    check("allow", "grep -r KEY src; cd src && grep -r KEY; grep -rl KEY; ack -l KEY; ack KEY src");
    check("allow", "rg KEY .; rg -t sh KEY; git grep KEY; grep -r --include='*.ts' KEY .");

    sandbox.write("app/secrets.toml", "KEY = 'made-up-Key-4712'");
    sandbox.shell("echo KEY >src/a.ts; git add app");
    sandbox.claude_sends("UserPromptSubmit", json!({"prompt": "Go on"}));
    check("pass", "rg KEY; ag KEY app; rg -g '!dist' KEY; git grep KEY; cd app && rg KEY");
    check("pass", "rg -f src/a.ts; grep -rf src/a.ts; git grep -f src/a.ts; grep -r KEY <src/a.ts");
    check("pass", "git grep KEY -- src '*.toml'; git grep KEY src :/app; cd src && git grep K :/");
    check("allow", "rg -f src/a.ts src; git grep KEY -- src; cd src && git grep KEY -- '*.ts'");
    check("allow", "rg KEY src; rg -l KEY; rg --files; rg -g '*.ts' KEY");
}

#[test]
fn only_reads_matches_no_search_tool_that_would_print_a_secret_file() {
    let sandbox = with_recipe("allow-read-only");
    sandbox.shell("cd .tenter/hooks/tool_use; mv shell/* .");
    sandbox.write("app/prod.env", "API_KEY=made-up-Key-4711");
    sandbox.write("src/a.ts", "");
    for (tool, input, expected) in [
        ("Grep", json!({"pattern": "KEY"}), "pass"),
        ("Grep", json!({"pattern": "KEY", "path": "app"}), "pass"),
        ("Grep", json!({"pattern": "KEY", "path": "src"}), "allow"),
        ("Glob", json!({"pattern": "*.ts"}), "allow"),
    ] {
        let call = json!({"tool_name": tool, "tool_input": input});
        assert_eq!(sandbox.claude_sends("PreToolUse", call).decision(), expected, "{input}");
    }
}

/// The secret is in a commit, a stash, the index and the work tree in turn, and git is the judge.
#[test]
fn allow_read_only_approves_just_the_git_commands_that_print_no_secret_file() {
    let sandbox = with_recipe("allow-read-only");
    let commands = "git diff; git diff HEAD; git diff --cached; git diff --stat; git diff app; \
        git diff src; git diff -- src/a; git diff -- 'app/*'; cd src && git diff; git -C src diff; \
        git diff --stat -p; git diff first; git diff first HEAD; git diff first..; \
        git diff first...HEAD -- src; git diff first...HEAD; git diff-files -p; git show; \
        git show --stat; git show HEAD:src/a; git show first; git show -- src; git log; \
        git log -p; git log -U1 -1 --oneline --graph; git log -p --all; git log -p -- src; \
        git log --full-diff -p src/a; git diff-tree -p first HEAD; git stash list -p; \
        git grep KEY; git grep -c KEY; git grep KEY HEAD; git grep plain; \
        cd src && git grep KEY :/; cd src && git grep KEY";
    let states = [
        "git init -q; mkdir src app; echo plain >src/a; echo .env.local >.gitignore
         git add .; git commit -qm 'Ignore .env'; git tag -am first first
         echo KEY=leak-1 >app/.env.local",
        "git add -f app/.env.local; echo more >>src/a",
        "git commit -qam Second",
        "echo KEY=leak-2 >app/.env.local",
        "git stash -q; git rm -q --cached app/.env.local",
        "git commit -qm Third",
        "git commit -qm Fourth --allow-empty",
    ];
    let (mut wrong, mut leaks) = (Vec::new(), 0);
    for state in states {
        sandbox.shell(state);
        for command in commands.split("; ") {
            let leaks_now = sandbox.shell(&format!("{command} || true")).contains("leak-");
            leaks += usize::from(leaks_now);
            if (sandbox.before_command(command).decision() == "allow") == leaks_now {
                wrong.push(format!("after `{state}`, `{command}` leaks: {leaks_now}"));
            }
        }
    }
    assert!(wrong.is_empty() && leaks > 50, "{leaks} leak\n{}", wrong.join("\n"));
}

/// The hook runs outside the agent's sandbox.
#[test]
fn asking_git_what_it_would_print_runs_no_program_of_the_repository() {
    let sandbox = with_recipe("allow-read-only");
    sandbox.shell(
        "git init -q; mkdir src; echo 1 >src/a; git add src; git commit -qm one; echo 2 >src/a
        git commit -qam two; echo 3 >src/a; echo '* filter=x diff=x' >.git/info/attributes
        for key in filter.x.clean diff.x.textconv diff.x.command core.fsmonitor; do
            git config $key \"touch $PWD/ran; cat\"
        done",
    );
    for command in ["git diff", "git diff HEAD~1", "git log -p -S1", "git show", "git grep 1"] {
        assert_eq!(sandbox.before_command(command).decision(), "allow", "{command}");
    }
    assert!(!sandbox.project.join("ran").exists());
    sandbox.shell("git diff || true");
    assert!(sandbox.project.join("ran").exists());
}

#[test]
fn protect_secrets_lets_a_command_list_the_names_in_a_file_that_has_no_secret_among_them() {
    let sandbox = with_recipe("protect-secrets");
    let plain =
        "# The shop's keys\r\n\r\nexport KEY='leak-4711=x'\r\n# OLD=leak-4712\r\nEMPTY=\r\n";
    sandbox.write(".env", plain);
    sandbox.write("../home/.npmrc", "//example.test/:_authToken=leak-4713\n");
    let listings = [
        "cut -d= -f1 .env",
        "test -f .env && sed -n 's/=.*$/=<set>/p' .env | sort",
        "awk -F= '{ print $1 }' .env",
        "grep -v '^#' .env 2>/dev/null | sort | cut -d '=' -f 1",
    ];
    for command in listings.into_iter().chain(["head -2 ~/.npmrc 2>&1 | sed 's/=.*/=***/'"]) {
        sandbox.before_command(command).assert_silent();
        let printed = sandbox.shell(command);
        assert!(!printed.is_empty() && !printed.contains("leak"), "{command}: {printed}");
    }
    for command in [
        "cut -d= -f2 .env",
        "cut -d= -f1 --complement .env",
        "sed 's/=.*/&/' .env",
        "sed -e p -e 's/=.*//' .env",
        "awk -F= '{print $2}' .env",
        "grep -o 'leak.*' .env | cut -d= -f1",
        "cat .env | tr = ' ' | cut -d= -f1",
        "cat .env | tee /dev/stderr | cut -d= -f1",
        "uniq .env copy | cut -d= -f1",
        "cat .env >&2 | cut -d= -f1",
        "cat .env | { cat; cut -d= -f1; }",
        "cat .env | cut -d= -f1 \"$(cat)\"",
        "cat .env; cut -d= -f1 .env",
        "cut -d= -f1 ~/.pgpass",
    ] {
        sandbox.before_command(command).assert_blocks("may hold secrets");
    }
    for more in [
        "PEM=\"-----BEGIN\nabcd==\"",
        "LONG=a\\\nb=",
        "abcdef",
        "# password: made-up-4714",
        "# was a8Xk2Lq9Zp4Rt7Vw",
    ] {
        sandbox.write(".env", format!("{plain}{more}\n"));
        for command in listings {
            sandbox.before_command(command).assert_blocks("may hold secrets");
        }
    }
}

#[test]
fn protect_secrets_does_not_ask_about_a_file_that_an_unsure_line_only_loads() {
    let sandbox = with_recipe("protect-secrets");
    sandbox
        .before_command("set -a; source ${TOP}/a+b/.env; set +a; $CLIENT \"$KEY\"")
        .assert_silent();
    sandbox.before_command("kill $(cat pid); docker run --env-file .env shop").assert_silent();
    assert_eq!(sandbox.before_command("source .env; $CLIENT .env").decision(), "ask");
}
