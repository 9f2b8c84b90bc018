//! The recipes that act around a turn.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use super::with_recipe;
use crate::support::sandbox::poll;
use crate::support::{Sandbox, wait_for};

#[test]
fn format_rewrites_an_edited_file_and_says_so() {
    let sandbox = with_recipe("format");
    sandbox.link_rustfmt();
    sandbox.write("Cargo.toml", "[package]\nedition = \"2021\"\n");
    let answer = sandbox.after_writing("my src/a.rs", "fn  main( ){}");
    assert_eq!(sandbox.read("my src/a.rs"), "fn main() {}\n");
    assert!(answer.context().contains("a.rs was reformatted"), "{}", answer.0);

    for (path, content) in [
        ("b.rs", "fn b() {}\n"),
        ("half.rs", "fn  ("),
        ("a.txt", "a  b"),
        ("../out.rs", "fn  a(){}"),
    ] {
        sandbox.after_writing(path, content).assert_silent();
        assert_eq!(sandbox.read(path), content);
    }
}

#[test]
fn lint_gives_the_model_its_findings() {
    let sandbox = with_recipe("lint");
    sandbox.write(".shellcheckrc", "");
    sandbox.after_writing("bad.sh", "#!/bin/sh\nrm $1\n").assert_blocks("SC2086");
    sandbox.after_writing("good.sh", "#!/bin/sh\nrm \"$1\"\n").assert_silent();
    sandbox.after_writing("notes.txt", "rm $1\n").assert_silent();
}

#[test]
fn tests_send_the_agent_back_only_after_a_change_that_breaks_them() {
    let sandbox = with_recipe("tests");
    sandbox.write(
        "Makefile",
        "test:\n\t@echo run >>../runs; grep -q good code || { echo expected good; false; }\n",
    );
    sandbox.write("code", "broken before the agent came");
    sandbox.commit_all("Start");

    sandbox.at_prompt().assert_silent();
    sandbox.at_stop().assert_silent();
    assert!(!sandbox.exists("../runs"), "a turn that changed nothing ran the tests");

    sandbox.at_prompt().assert_silent();
    sandbox.runs("s1", "./script", "echo changed >code");
    sandbox.at_stop().assert_blocks("expected good");
    sandbox.after_writing("code", "good");
    sandbox.at_stop().assert_silent();
    assert_eq!(sandbox.lines("../runs").len(), 2);
}

#[test]
fn tests_are_run_by_the_projects_own_tool() {
    let package = ("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    for (files, program, arguments) in [
        (&[package, ("pnpm-lock.yaml", "")][..], "../bin/pnpm", "test"),
        (&[("pytest.ini", ""), ("uv.lock", "")], "../bin/uv", "run pytest -q"),
        (&[], ".venv/bin/pytest", "-q"),
    ] {
        let sandbox = with_recipe("tests");
        for (path, content) in files {
            sandbox.write(path, content);
        }
        let program = program
            .strip_prefix("../bin/")
            .map_or(sandbox.path(program), |name| sandbox.bin.join(name));
        sandbox.script(program, "#!/bin/sh\necho \"red with $*\"; exit 1");
        sandbox.at_prompt();
        sandbox.after_writing("code", "new");
        sandbox.at_stop().assert_blocks(&format!("red with {arguments}"));
    }
}

#[test]
fn tests_that_were_red_before_the_turn_send_the_agent_back_once() {
    for (before, is_sent_back_again) in [("bad", false), ("good", true)] {
        let sandbox = with_recipe("tests");
        sandbox
            .write("Makefile", "test:\n\t@grep -q good code || { echo expected good; false; }\n");
        sandbox.write("code", before);
        sandbox.commit_all("Start");
        sandbox.at_prompt();
        sandbox.after_writing("code", "worse");

        sandbox.at_stop().assert_blocks("expected good");
        let again = sandbox.at_stop();

        assert_eq!(again.decision() == "block", is_sent_back_again, "{}", again.0);
        assert_eq!(
            again.notice().contains("red before this turn"),
            !is_sent_back_again,
            "{}",
            again.0
        );
    }
}

#[test]
fn a_baseline_that_could_not_be_built_proves_nothing() {
    let check = "test:\n\t@test -e tests/data || { echo error: no data; false; }\n\
        \t@grep -q good code || { echo error: bad code; false; }\n";
    for (setting, after_the_prompt) in [
        ("git config diff.noprefix true", ":"),
        ("echo 'tests export-ignore' >.gitattributes", ":"),
        ("echo tests >.gitignore", ":"),
        (":", "rm -r ~/.local/state/tenter/checkpoints"),
        (
            "mkdir -p ~/.config/tenter; \
             echo 'history.checkpoints = false' >~/.config/tenter/config.toml",
            ":",
        ),
    ] {
        let sandbox = with_recipe("tests");
        sandbox.write("Makefile", check);
        sandbox.shell(&format!(
            "mkdir tests; touch tests/data; echo bad >code; {setting}; \
             git add .; git commit -qm first; echo good >code"
        ));
        sandbox.at_prompt();
        sandbox.runs("s1", "./script", &format!("echo broken >code; {after_the_prompt}"));
        for _ in 0..3 {
            sandbox.at_stop().assert_blocks("bad code");
        }
    }
}

#[test]
fn tests_see_a_change_beside_a_nested_worktree_and_a_huge_file() {
    let sandbox = with_recipe("tests");
    sandbox.write("Makefile", "test:\n\t@echo it is red; false\n");
    sandbox.commit_all("Start");
    // To read this one would outlast the script's time limit.
    sandbox.shell("git worktree add -q agents/one; truncate -s 4T dataset; echo 1 >untracked");
    sandbox.at_prompt().assert_silent();
    sandbox.at_stop().assert_silent();

    sandbox.at_prompt().assert_silent();
    sandbox.runs("s1", "./script", "echo 2 >untracked");
    sandbox.at_stop().assert_blocks("it is red");
}

#[test]
fn audit_leaves_rehearsals_out() {
    let sandbox = with_recipe("audit");
    sandbox.tenter(&["test", "tool_use", "--command", "ls"]).ok().matches_snapshot();
    assert!(!sandbox.home.join(".local/state/tenter-audit").exists());
}

#[test]
fn webhook_keeps_its_address_out_of_the_process_list() {
    let sandbox = with_recipe("webhook");
    sandbox.write(sandbox.home.join(".config/tenter/webhook-url"), "http://127.0.0.1:1/a-secret");
    sandbox.script(
        sandbox.bin.join("curl"),
        "#!/bin/sh\necho \"$*\" >arguments; cat /dev/fd/3 >config",
    );
    sandbox.tenter(&["test", "alert"]).ok();
    assert!(
        sandbox.read("config").contains("a-secret")
            && !sandbox.read("arguments").contains("a-secret")
    );
}

#[test]
fn git_context_comes_at_the_start_and_after_a_compaction_in_a_repository() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["recipe", "add", "git-context", "--user"]).ok();
    sandbox.tenter(&["trust"]).ok();
    sandbox.write("a", "");
    sandbox.commit_all("Lay the first stone");
    sandbox.write("draft.txt", "");
    for source in ["startup", "compact"] {
        let answer = sandbox.claude_sends("SessionStart", json!({"source": source}));
        for fact in ["## main", "?? draft.txt", "Lay the first stone"] {
            assert!(answer.context().contains(fact), "{source}: {}", answer.0);
        }
    }
    sandbox.shell("cd ~; tenter trust");
    let elsewhere = json!({"source": "startup", "session_id": "s2", "cwd": sandbox.home});
    sandbox.claude_sends("SessionStart", elsewhere).assert_silent();
}

#[test]
fn audit_records_calls_with_their_verdicts_but_not_the_noise() {
    let sandbox = with_recipe("audit");
    sandbox.user_hook("tool_use/sync-no.sh", r#"[ "$TENTER_COMMAND" != no ]"#);
    sandbox.at_prompt();
    sandbox.before_command("yes");
    sandbox.before_command("no");
    wait_for("the scripts to end", || sandbox.processes().is_empty());

    let days = std::fs::read_dir(sandbox.home.join(".local/state/tenter-audit")).unwrap();
    let lines: Vec<_> = days.flat_map(|day| sandbox.lines(day.unwrap().path())).collect();
    let records: Vec<Value> =
        lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    let verdict = |command: &str| {
        let is_it =
            |record: &&Value| record["event"] == "tool_use" && record["tool"]["command"] == command;
        records.iter().find(is_it).map(|record| record["verdict"].clone())
    };
    assert_eq!((verdict("yes"), verdict("no")), (Some(json!("pass")), Some(json!("block"))));
    assert!(records.iter().any(|record| record["event"] == "user_message"));
    assert!(records.iter().all(|record| record["event"] != "agent_run_start"));
}

/// The body of the next request.
fn receive(server: &TcpListener) -> String {
    let (stream, _) = poll(|| server.accept().ok()).expect("a request");
    stream.set_nonblocking(false).unwrap();
    let mut reader = BufReader::new(&stream);
    let headers: Vec<_> =
        reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|line| line.strip_prefix("Content-Length: ")).unwrap();
    let mut body = String::new();
    reader.take(length.parse().unwrap()).read_to_string(&mut body).unwrap();
    (&stream).write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
    body
}

#[test]
fn webhook_posts_alerts_and_nothing_else() {
    let sandbox = with_recipe("webhook").with_daemon();
    sandbox
        .write(sandbox.home.join(".config/tenter/config.toml"), "[alerts]\nchannel = \"none\"\n");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let send_to = |path: &str| {
        let url = format!("http://{}/{path}\r\n", server.local_addr().unwrap());
        sandbox.write(sandbox.home.join(".config/tenter/webhook-url"), url);
    };
    let alert = json!({"title": "app: claude", "body": "@Run \"$(x)\"?"}).to_string();
    sandbox.tenter(&["test", "alert"]).matches_snapshot();

    send_to("hook");
    sandbox.at_prompt().assert_silent();
    sandbox.before_command("make deploy").assert_silent();
    let request = json!({"tool_name": "Bash", "tool_input": {"command": "make deploy"}});
    sandbox.claude_sends("PermissionRequest", request).assert_silent();
    let first: Value = serde_json::from_str(&receive(&server)).unwrap();
    assert_eq!((&first["event"], &first["reason"]), (&json!("alert"), &json!("permission")));
    assert!(first["body"].as_str().unwrap().contains("make deploy"), "{first}");

    send_to("ntfy/topic");
    sandbox.tenter(&["emit", "alert", "--data", &alert]).ok();
    assert_eq!(receive(&server), "app: claude\n@Run \"$(x)\"?");

    for (path, field) in [("services/T1/B1/x", "text"), ("api/webhooks/1/x", "content")] {
        send_to(path);
        sandbox.tenter(&["emit", "alert", "--data", &alert]).ok();
        let body: Value = serde_json::from_str(&receive(&server)).unwrap();
        assert_eq!(body[field], "app: claude\n@Run \"$(x)\"?");
    }
}

#[test]
fn review_sends_the_agent_back_with_the_findings_twice_at_most() {
    let sandbox = with_recipe("review");
    let reviewer = r"echo asked >>../reviews
        case $* in
          *'+off by one'*) printf 'The loop is off by one.\nVERDICT: FAIL\n' ;;
          *+fine*) echo 'VERDICT: PASS' ;;
          *) exit 1 ;;
        esac";
    sandbox.script(sandbox.bin.join("claude"), reviewer);
    sandbox.write("code", "first\n");
    sandbox.commit_all("Start");

    sandbox.at_stop().assert_silent();
    assert!(!sandbox.exists("../reviews"), "a turn without edits was reviewed");

    sandbox.after_writing("code", "off by one\n");
    sandbox.at_stop().assert_blocks("The loop is off by one.");
    sandbox.at_stop().assert_blocks("The loop is off by one.");
    sandbox.at_stop().assert_silent();

    for content in ["fine\n", "the reviewer is down\n"] {
        sandbox.after_writing("new-file", content);
        sandbox.at_stop().assert_silent();
    }
    assert_eq!(sandbox.lines("../reviews").len(), 4);
}

#[test]
fn collisions_warns_when_another_live_session_edited_the_file() {
    let sandbox = with_recipe("collisions");
    let edit = |session: &str, path: &str| {
        let input = json!({"file_path": sandbox.path(path)});
        sandbox.claude_sends(
            "PreToolUse",
            json!({"session_id": session, "tool_name": "Edit", "tool_input": input}),
        )
    };
    edit("one", "a b.txt").assert_silent();
    edit("one", "a b.txt").assert_silent();
    edit("one", "c.txt").assert_silent();
    edit("two", "other.txt").assert_silent();

    let answer = edit("two", "a b.txt");
    assert_eq!(answer.decision(), "pass");
    for told in [answer.context(), answer.notice()] {
        assert!(told.contains("a b.txt was also edited by claude session one"), "{}", answer.0);
    }

    sandbox.shell(
        "git commit -qm first --allow-empty; git worktree add -q ../side; git init -q ../other",
    );
    edit("one", "new/folder/d.txt").assert_silent();
    edit("three", "../other/new/folder/d.txt").assert_silent();
    let told = format!(
        "side/new/folder/d.txt was also edited by claude session one, as {}",
        sandbox.path("new/folder/d.txt").display()
    );
    assert!(edit("three", "../side/new/folder/d.txt").context().contains(&told));

    sandbox.claude_sends("SessionEnd", json!({"session_id": "one", "reason": "other"}));
    edit("two", "c.txt").assert_silent();
}
