//! What an earlier release stored opens whole, and what a newer one stored is left alone and named.

use serde_json::json;

use crate::scene::{assert_has, refuse};
use crate::support::Sandbox;

/// Gives each stored file that `pattern` names the format 2 and a shape that this Tenter cannot
/// read.
fn make_newer(sandbox: &Sandbox, pattern: &str) -> String {
    let newer = r#"{"v":2,"state":"novel"}"#;
    sandbox.shell(&format!(
        "cd ~/.local/state/tenter; for file in {pattern}; do echo '{newer}' >$file; done"
    ));
    format!("{newer}\n")
}

#[track_caller]
fn assert_left_alone(sandbox: &Sandbox, pattern: &str, content: &str) {
    assert_eq!(sandbox.shell(&format!("cd ~/.local/state/tenter; cat {pattern}")), content);
    assert!(!sandbox.state("damaged").exists());
}

#[test]
fn a_newer_record_is_left_alone_and_its_gates_still_run() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.at_start();
    // The second would parse.
    for change in
        [r#"echo '{"v":2,"state":"novel"}' >$file"#, r#"sed 's/"v":1/"v":2/' ../first >$file"#]
    {
        let content = sandbox.shell(&format!(
            "cd ~/.local/state/tenter/records; file=$(ls *.json); \
            cp -n $file ../first || :; {change}; cat $file"
        ));
        let answer = sandbox.before_command("ls");
        answer.assert_blocks("no");
        assert_has(answer.notice(), &["a newer Tenter wrote it"]);
        for command in ["status", "why", "doctor"] {
            assert!(!sandbox.tenter(&[command]).saying(&["a newer Tenter wrote"]).says("damaged"));
        }
        assert_left_alone(&sandbox, "records/*.json", &content);
    }
}

#[test]
fn newer_lines_of_the_journal_are_counted_and_the_others_read() {
    let sandbox = Sandbox::new();
    sandbox.at_start();
    sandbox.shell(r#"echo '{"v":2,"time":"novel"}' >>~/.local/state/tenter/journal/now.jsonl"#);
    sandbox.before_command("ls");
    assert_eq!(sandbox.event_names(), ["session_start", "tool_use"]);
    for command in ["why", "doctor"] {
        sandbox.tenter(&[command]).ok().saying(&["a newer Tenter wrote 1 of the journal's lines"]);
    }
    assert!(!sandbox.state("damaged").exists());
}

#[test]
fn a_newer_approval_is_neither_guessed_at_nor_replaced() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "");
    let content = make_newer(&sandbox, "trust/*/approval.json");
    sandbox.before_command("ls").assert_blocks("a newer Tenter wrote it, in format 2");
    for command in [&["trust"][..], &["trust", "--live"], &["untrust"], &["doctor"]] {
        sandbox.tenter(command).exits(1).saying(&["a newer Tenter wrote it", "update Tenter"]);
    }
    assert_left_alone(&sandbox, "trust/*/approval.json", &content);
}

#[test]
fn a_file_that_a_newer_tenter_connected_is_not_changed() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "claude"]).ok();
    let (settings, content) =
        (sandbox.shell("cat ~/.claude/settings.json"), make_newer(&sandbox, "connections/*"));
    for command in ["disconnect", "connect"] {
        sandbox.tenter(&[command, "claude"]).exits(1).matches_snapshot();
    }
    assert_eq!(sandbox.shell("cat ~/.claude/settings.json"), settings);
    assert_left_alone(&sandbox, "connections/*", &content);
}

#[test]
fn a_hosts_session_with_a_new_value_stays_in_the_list() {
    let sandbox = Sandbox::new();
    sandbox.at_start();
    let row = sandbox.tenter(&["status", "--json"]).json()[0].take();
    let with = |id: &str, field: &str| {
        let mut row = row.clone();
        (row["id"], row[field]) = (id.into(), "novel".into());
        row.as_object_mut().unwrap().remove("gates");
        row
    };
    let lines = [with("one", "source"), with("two", "status"), json!({"heartbeat": "now"})]
        .map(|line| line.to_string());
    sandbox.script("far/tenter", &format!("echo '{}'; exec sleep 60", lines.join("\n")));
    let login = r#"for line; do :; done; PATH=$PWD/far:$PATH; eval "$line""#;
    sandbox.script(sandbox.bin.join("ssh"), login);

    let rows = sandbox.tenter(&["status", "--json", "--host", "far"]).ok().json();

    for (id, field) in [("one", "source"), ("two", "status")] {
        let remote = rows.as_array().unwrap().iter().find(|row| row["id"] == id).unwrap();
        assert_has(
            remote["detail"].as_str().unwrap(),
            &[&format!("newer Tenter: {field} \"novel\"")],
        );
        assert_eq!((&remote["cwd"], &remote["gates"]), (&row["cwd"], &json!(null)));
    }
}

/// Every value of `expected` is in `actual`, which may have more fields.
#[cfg(target_os = "linux")]
#[track_caller]
fn assert_holds(actual: &serde_json::Value, expected: &serde_json::Value) {
    match expected {
        serde_json::Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_holds(&actual[name], value));
        }
        serde_json::Value::Array(items) => {
            assert_eq!(actual.as_array().map(Vec::len), Some(items.len()));
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&actual[index], item));
        }
        _ => assert_eq!(actual, expected),
    }
}

/// `tests/fixtures/v1` holds what the first release wrote. Its file names are hashes of paths, so
/// it is put back where it was made.
#[cfg(target_os = "linux")]
mod first_release {
    use serde_json::json;

    use super::assert_holds;
    use crate::reliability::machine::isolate;
    use crate::support::Sandbox;
    use crate::support::sandbox::{Running, repository};

    fn restored() -> (Sandbox, Running) {
        let mut sandbox = Sandbox::new();
        sandbox.shell(&format!(
            "cp -R {} ../v1; chmod 700 ../v1/home/.local/state/tenter",
            repository("tests/fixtures/v1").display()
        ));
        let namespace = isolate(&mut sandbox, "mount --bind ../v1 /mnt; hostname lab");
        sandbox.set_env("HOME", "/mnt/home");
        (sandbox, namespace)
    }

    fn call(
        sandbox: &Sandbox,
        event: &str,
        session: &str,
        cwd: &str,
        command: &str,
    ) -> crate::calls::Answer {
        sandbox.claude_sends(
            event,
            json!({"session_id": session, "cwd": cwd, "tool_name": "Bash",
            "tool_input": {"command": command}}),
        )
    }

    #[test]
    fn its_sessions_and_its_journal_open_whole() {
        let (sandbox, _namespace) = restored();
        let expected: serde_json::Value =
            serde_json::from_str(&sandbox.read("../v1/why.json")).unwrap();
        let why = sandbox.tenter(&["why", "--json", "one"]).ok().json();
        assert_holds(&why, &expected);
        assert_eq!(why["notes"], json!([]));

        // The record still knows where the session started, its waiting context, and what its gate
        // said of two calls.
        sandbox.script(
            "../v1/home/.config/tenter/hooks/permission_request/sync-a.sh",
            "tenter reply --allow",
        );
        assert_eq!(
            call(&sandbox, "PermissionRequest", "one", "/mnt/live", "deploy").decision(),
            "unjudged"
        );
        assert_eq!(
            call(&sandbox, "PermissionRequest", "one", "/mnt/live", "other").decision(),
            "allow"
        );
        assert_eq!(
            sandbox
                .claude_sends(
                    "UserPromptSubmit",
                    json!({"session_id": "one", "cwd": "/", "prompt": "go"})
                )
                .context(),
            "kept for later"
        );
        call(&sandbox, "PreToolUse", "one", "/", "rm").assert_blocks("live says no");
        assert!(!sandbox.exists("../v1/home/.local/state/tenter/damaged"));
    }

    #[test]
    fn its_approvals_hold() {
        let (sandbox, _namespace) = restored();
        let reason = |project: &str| {
            call(&sandbox, "PreToolUse", project, &format!("/mnt/{project}"), "rm")
                .reason()
                .to_owned()
        };
        let rewrite = |project: &str, word: &str| {
            sandbox.write(
                format!("../v1/{project}/.tenter/hooks/tool_use/sync-a.sh"),
                format!("#!/bin/sh\necho {word}\nexit 1\n"),
            );
        };
        assert_eq!(reason("pinned"), "sync-a.sh: second");
        for (word, runs) in [("first", "first"), ("unapproved", "second")] {
            rewrite("pinned", word);
            assert_eq!(reason("pinned"), format!("sync-a.sh: {runs}"));
        }
        // Its last approval was of a worktree without the tree, of which that release kept no copy.
        rewrite("emptied", "unapproved");
        assert_eq!(reason("emptied"), "sync-a.sh: first");
    }

    #[test]
    fn its_connections_are_found_and_taken_out_without_a_trace() {
        let (sandbox, _namespace) = restored();
        let agents = sandbox.tenter(&["doctor", "--json"]).json()["agents"].take();
        let connected =
            agents.as_array().unwrap().iter().filter(|agent| agent["connected"] == true);
        assert_eq!(
            connected.map(|agent| &agent["agent"]).collect::<Vec<_>>(),
            ["claude", "codex", "gemini"]
        );

        sandbox.tenter(&["disconnect"]).ok();

        assert_eq!(
            sandbox.shell(
                "cd ../v1; diff -r -x .local -x .config before home; ls \
                 home/.local/state/tenter/connections"
            ),
            ""
        );
    }
}

/// `tests/fixtures/make.sh` says how the second release's files were made.
#[cfg(target_os = "linux")]
mod second_release {
    use serde_json::{Value, json};

    use super::assert_holds;
    use crate::support::{Output, Sandbox};

    fn in_shop(sandbox: &Sandbox, line: &str) -> Output {
        sandbox.command("sh").args(["-ec", &format!("cd /mnt/shop; {line}")]).run()
    }

    fn call(sandbox: &Sandbox, command: &str) -> crate::calls::Answer {
        let call = json!({"hook_event_name": "PreToolUse", "session_id": "one", "cwd": "/mnt/shop",
            "tool_name": "Bash", "tool_input": {"command": command}});
        sandbox.hook("claude", &call).answer()
    }

    #[test]
    fn its_record_journal_and_history_open_whole() {
        let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
        let why = in_shop(&sandbox, "tenter why --json one").ok().json();
        assert_holds(&why, &sandbox.read("../mnt/why.json").parse().unwrap());

        let lines =
            |text: &str| text.lines().map(|line| line.parse::<Value>().unwrap()).collect::<Value>();
        let history = in_shop(&sandbox, "tenter history --json").ok().stdout;
        assert_holds(&lines(&history), &lines(&sandbox.read("../mnt/history.jsonl")));

        sandbox.script("../mnt/sync-new.sh", "# tenter: runs=rm\nexit 1");
        let replay = in_shop(&sandbox, "tenter replay --since 2020-01-01 ../sync-new.sh").ok();
        assert!(replay.says("rm removed.txt") && !replay.says("echo two"), "{replay}");
        assert!(!sandbox.exists("../mnt/home/.local/state/tenter/damaged"));
    }

    #[test]
    fn its_checkpoints_are_shown_and_undone() {
        let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
        assert_eq!(
            in_shop(&sandbox, "tenter diff --turns 2 one").ok().stdout,
            sandbox.read("../mnt/turns.diff")
        );
        let undo = || in_shop(&sandbox, "tenter undo --yes one >&2; cat *.txt").ok().stdout;
        assert_eq!([undo(), undo()], ["one\ntwo\nold\n", "one\nold\n"]);
    }

    #[test]
    fn its_approval_its_blocked_call_and_the_base_of_its_recipe_hold() {
        let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
        let id = sandbox.shell("ls ~/.local/state/tenter/calls/*");
        // A session that has been silent for a day would be put away.
        assert_eq!(call(&sandbox, "ls").reason(), "");
        in_shop(&sandbox, &format!("tenter allow {}", id.trim())).ok().matches_snapshot();
        assert_eq!(call(&sandbox, "deploy now").reason(), "");
        in_shop(&sandbox, "echo 'exit 0' >.tenter/hooks/tool_use/sync-deploy.sh").ok();
        call(&sandbox, "deploy now").assert_blocks("not-today");

        let edits = "sed -i s/npm/npm,yarn/ .tenter/hooks/*/sync-team.sh; sed -i s/first/second/ \
            ../team/*/*";
        in_shop(&sandbox, &format!("{edits}; tenter trust --yes; tenter recipe update --yes team"))
            .ok();
        call(&sandbox, "yarn").assert_blocks("second");
    }

    #[test]
    fn a_purge_leaves_only_the_users_own_files() {
        let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
        in_shop(
            &sandbox,
            "mkdir ~/.local/state/tenter-audit ~/.local/state/other; git worktree add -q ../side",
        )
        .ok();
        let in_worktree = json!({"hook_event_name": "PreToolUse", "session_id": "two",
            "cwd": "/mnt/side",
            "tool_name": "Bash", "tool_input": {"command": "deploy"}});
        sandbox.hook("claude", &in_worktree).answer().assert_blocks("not-today");
        let listing = || {
            in_shop(&sandbox, "ls -A ~/.local/state .tenter ../side/.tenter | xargs").ok().stdout
        };
        let before = listing();
        assert!(
            before.contains("tenter-collisions") && before.matches("sessions").count() == 2,
            "{before}"
        );

        sandbox
            .tenter(&["disconnect", "--purge", "--dry-run"])
            .ok()
            .saying(&["tenter-audit", "tenter-collisions"]);
        assert_eq!(listing(), before);
        in_shop(&sandbox, "test -f .git/tenter-id").ok();
        sandbox.tenter(&["disconnect", "--purge"]).ok();

        in_shop(&sandbox, "test ! -e .git/tenter-id").ok();
        assert_eq!(
            listing(),
            "../side/.tenter: hooks .tenter: hooks /mnt/home/.local/state: other\n"
        );
        assert_eq!(
            in_shop(&sandbox, "git status --porcelain --ignored -- ':!*.txt'").ok().stdout,
            ""
        );
    }
}
