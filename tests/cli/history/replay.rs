//! `tenter replay`. The transcripts that real agents write are tested with those agents.

use serde_json::json;

use crate::scene::{assert_has, note, refuse};
use crate::support::Sandbox;

fn blocking(word: &str) -> String {
    format!("case $TENTER_COMMAND in {word}*) {};; esac", refuse(&format!("no-{word}")))
}

/// Each difference as `COMMAND: WAS to VERDICT`, and what is said beside them.
#[track_caller]
fn replay(sandbox: &Sandbox, args: &[&str]) -> (Vec<String>, String) {
    let output = sandbox.tenter_with(&["replay", "--json"]).args(args).run().ok();
    let rows = output.json_lines().into_iter().map(|line| {
        format!("{}: {} to {}", line["tool"]["command"], line["was"], line["verdict"])
            .replace('"', "")
    });
    (rows.collect(), output.stderr)
}

#[test]
fn it_shows_the_calls_whose_verdict_would_differ_and_the_dialogs_spared() {
    let sandbox = Sandbox::with_live_tree();
    let old = sandbox.project_hook("tool_use/sync-old.sh", &blocking("make"));
    for command in ["npm i", "make", "ls", "cargo test", "git push"] {
        sandbox.before_command(command);
    }
    sandbox.approve_in_the_dialog("cargo test");
    sandbox.approve_in_the_dialog("git push");
    sandbox.shell("git init -q ../other");
    let elsewhere = json!({"session_id": "s2", "cwd": sandbox.root.join("other"),
        "tool_name": "Bash", "tool_input": {"command": "npm ci"}});
    sandbox.claude_sends("PreToolUse", elsewhere);
    assert_has(&replay(&sandbox, &[]).1, &["Replayed 5 calls: no verdict would differ"]);

    std::fs::remove_file(old).unwrap();
    sandbox.tenter(&["trust"]).ok();
    sandbox.shell(
        "tenter rule pnpm --block --runs npm --reason use-pnpm; tenter rule t --allow --runs \
         'cargo test'",
    );
    sandbox.shell("tenter rule push --ask --runs 'git push'");

    let (rows, totals) = replay(&sandbox, &[]);
    assert_eq!(
        rows,
        [
            "npm i: pass to block",
            "make: block to pass",
            "cargo test: pass to allow",
            "git push: pass to ask"
        ]
    );
    assert_has(&totals, &["4 would differ", "spared 1 of 2 approval dialogs"]);
    sandbox.tenter(&["replay"]).ok().saying(&["Would be blocked", "npm i", "use-pnpm"]);
    assert_eq!(replay(&sandbox, &["sync-pnpm.sh"]).0, ["npm i: pass to block"]);
    assert_has(&replay(&sandbox, &["--since", "2999-01-01"]).1, &["No past call"]);
}

#[test]
fn a_user_gate_follows_a_session_into_a_worktree() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "");
    sandbox.commit_all("Start");
    sandbox.shell("git worktree add -q ../other");
    sandbox.shell("tenter rule made --user --block --writes generated/ --reason by-a-tool");
    for cwd in [sandbox.project.clone(), sandbox.root.join("other")] {
        let call = json!({"cwd": cwd, "tool_name": "Bash",
            "tool_input": {"command": "touch generated/a"}});
        sandbox.claude_sends("PreToolUse", call).assert_blocks("by-a-tool");
    }

    for gates in [&[][..], &["sync-made.sh"]] {
        assert_has(&replay(&sandbox, gates).1, &["Replayed 2 calls: no verdict would differ"]);
    }

    sandbox.shell("tenter disable sync-made.sh");
    sandbox.claude_sends(
        "PreToolUse",
        json!({"cwd": sandbox.root.join("other"),
        "tool_name": "Bash", "tool_input": {"command": "touch generated/b"}}),
    );
    assert_eq!(replay(&sandbox, &["sync-made.sh"]).0, ["touch generated/b: pass to block"]);
    assert_has(
        &sandbox.shell("cd ../other && tenter replay sync-made.sh 2>&1"),
        &["Replayed 3 calls: 1 would differ"],
    );
}

#[test]
fn it_runs_no_tool_and_no_async_script_and_records_nothing() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.before_command("touch ran");
    sandbox.before_command("touch ran too");
    let count = "echo >>\"$TENTER_STATE_DIR/calls\"; [ $(wc -l <\"$TENTER_STATE_DIR/calls\") = 1 ] \
        && [ $TENTER_REHEARSAL ]";
    sandbox.project_hook("tool_use/sync-once.sh", count);
    for script in ["tool_use/async.sh", "hook_failed/sync-a.sh", "tool_result/sync-a.sh"] {
        sandbox.project_hook(script, &note(script));
    }
    let everything =
        || sandbox.shell("find . ~ ../tmp -type f ! -name 'live-*.json' -exec cksum {} + | sort");
    let before = everything();

    // The second run would differ if the first had left its count behind.
    for _ in 0..2 {
        assert_eq!(replay(&sandbox, &[]).0, ["touch ran too: pass to block"]);
    }
    crate::support::wait_for("every process to end", || sandbox.processes().is_empty());
    assert_eq!(everything(), before);
}

#[test]
fn a_gate_can_be_tried_before_it_is_on() {
    let sandbox = Sandbox::with_live_tree();
    for command in ["git push --force", "npm i", "make", "ls"] {
        sandbox.before_command(command);
    }
    sandbox.project_hook("tool_use/_sync-off.sh", &blocking("npm"));
    sandbox.script("draft.sh", &blocking("make"));
    assert_eq!(replay(&sandbox, &["guard-commands"]).0, ["git push --force: pass to block"]);
    assert_eq!(
        replay(&sandbox, &["_sync-off.sh", "draft.sh"]).0,
        ["npm i: pass to block", "make: pass to block"]
    );
    assert_eq!(replay(&sandbox, &["allow-read-only"]).0, ["ls: pass to allow"]);
    sandbox.tenter(&["replay", "nonesuch"]).exits(1).matches_snapshot();
    sandbox.tenter(&["replay", "tests"]).exits(1).matches_snapshot();
}

#[test]
fn an_untrusted_gate_does_not_run_and_is_named() {
    let sandbox = Sandbox::new();
    sandbox.before_command("ls");
    sandbox.project_hook("tool_use/sync-a.sh", &note("ran"));
    sandbox.tenter(&["replay"]).ok().matches_snapshot();
    sandbox.tenter(&["replay", "sync-a.sh"]).exits(1).matches_snapshot();
    assert_eq!(sandbox.notes(), [""; 0]);
}

#[test]
fn calls_that_were_stored_cut_are_counted_apart() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.before_command(&format!("npm {}", "x".repeat(20_000)));
    sandbox.before_command(&format!("npm ghp_{}", "a1".repeat(18)));
    sandbox.before_command("npm i");
    sandbox.project_hook("tool_use/sync-a.sh", &blocking("npm"));
    let (rows, said) = replay(&sandbox, &[]);
    assert_eq!(rows, ["npm [hidden by Tenter: token]: pass to block", "npm i: pass to block"]);
    assert_has(&said, &["Replayed 2 calls:", "1 call too long to be stored whole"]);
}

#[test]
fn a_line_of_a_transcript_that_cannot_be_read_is_counted_and_said() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &blocking("npm"));
    let line = |folder: &str, call: serde_json::Value| {
        json!({"type": "assistant", "sessionId": "t", "cwd": sandbox.root.join(folder),
            "message": {"content": [call]}})
        .to_string()
    };
    let call = |folder, id: &str| {
        line(
            folder,
            json!({"type": "tool_use", "id": id, "name": "Bash",
                "input": {"command": format!("npm {id}")}}),
        )
    };
    let lines = [
        call("project", "a"),
        "{\"type\": \"assi".into(),
        line("project", json!({"type": "tool_use"})),
        call("project", "b"),
    ];
    sandbox.write(
        sandbox.home.join(".claude/projects/p/t.jsonl"),
        format!("\u{feff}{}", lines.join("\r\n")),
    );
    sandbox.write(sandbox.home.join(".claude/projects/p/fork.jsonl"), call("project", "a"));
    sandbox.write(sandbox.home.join(".claude/projects/q/t.jsonl"), call("elsewhere", "c"));
    sandbox.write(sandbox.home.join(".codex/sessions/old.jsonl.zst"), [0x28, 0xb5]);

    let (mut rows, said) = replay(&sandbox, &["--transcripts"]);
    rows.sort();
    assert_eq!(rows, ["npm a: pass to block", "npm b: pass to block"]);
    assert_has(
        &said,
        &[
            "1 line could not be read, such as ~/.claude/projects/p/t.jsonl:2",
            "t.jsonl:3: a call lacks",
            "it is compressed",
        ],
    );
}
