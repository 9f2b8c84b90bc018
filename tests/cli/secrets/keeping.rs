//! What is stored holds no secret, and lasts no longer than the user has said.

use serde_json::json;

use super::{PASSWORD, token};
use crate::requests::refusal;
use crate::scene::assert_has;
use crate::support::Sandbox;

fn configure(sandbox: &Sandbox, settings: impl AsRef<[u8]>) {
    sandbox.write(sandbox.home.join(".config/tenter/config.toml"), settings);
}

fn with_audit() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["recipe", "add", "audit", "--user"]).ok();
    sandbox
}

#[test]
fn a_password_is_hidden_in_all_that_is_kept_and_shown_while_the_gate_judges_the_real_text() {
    let sandbox = with_audit();
    sandbox.write("api/.env", format!("DB_PASSWORD={PASSWORD}"));
    sandbox.user_hook("tool_use/sync-no.sh", r#"echo "$TENTER_COMMAND" >&2; exit 1"#);
    sandbox.claude_sends("UserPromptSubmit", json!({"prompt": format!("use {}", token())}));
    let command =
        format!("PGPASSWORD=set-inline-1 db -p{PASSWORD} https://me:in-a-url-1@db {}", token());
    sandbox.before_command(&command).assert_blocks(&command);
    sandbox.settle();
    let shown = [&["why"][..], &["status", "--json"], &["history"], &["logs"]]
        .map(|args| sandbox.tenter(args).ok().stdout);
    for secret in [PASSWORD, "set-inline-1", "in-a-url-1", &token()] {
        sandbox.assert_keeps_no(secret);
        assert!(!shown.concat().contains(secret), "{shown:#?}");
    }
    let marked = sandbox.kept_with("db -p[hidden by Tenter: DB_PASSWORD]").join(" ");
    assert_has(
        &marked,
        &["journal/", "records/", "history/", "calls/", "hooks.log", "tenter-audit/"],
    );
}

#[test]
fn a_call_is_whole_while_it_waits_and_not_after() {
    let sandbox = Sandbox::new();
    sandbox.ask_about_every_call("");
    let command = format!("login {}", token());
    let (hook, request) = sandbox.hold("s1", &command);
    assert_eq!(request["tool"]["command"], command);
    assert_eq!(request["tool_hidden"]["command"], "login [hidden by Tenter: token]");
    sandbox.tenter(&["answer", request["id"].as_str().unwrap(), "no"]).ok().saying(&[&command]);
    assert!(refusal(hook).is_some());
    sandbox.assert_keeps_no(&token());
}

#[test]
fn replay_judges_a_call_with_its_marks() {
    let sandbox = Sandbox::new();
    sandbox.before_command(&format!("NPM_TOKEN={} npm publish", token()));
    sandbox.after_writing("settings.py", &token());
    sandbox.claude_sends(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": "a", "content": token()}}),
    );
    sandbox.tenter(&["rule", "use-pnpm", "--block", "--runs", "npm"]).ok();
    sandbox.tenter(&["recipe", "add", "protect-secrets"]).ok();
    let [difference] = &sandbox.tenter(&["replay", "--json"]).ok().json_lines()[..] else {
        panic!()
    };
    assert_eq!(difference["verdict"], "block");
    assert_eq!(
        difference["tool"]["command"],
        "NPM_TOKEN=[hidden by Tenter: NPM_TOKEN] npm publish"
    );
}

#[test]
fn what_an_edit_tool_writes_into_a_secret_file_is_not_kept_and_the_file_is_named() {
    let sandbox = with_audit();
    let content = "REGION=not-even-secret\nPIN=1234\n";
    sandbox.at_prompt();
    let write = json!({"tool_name": "Write",
        "tool_input": {"file_path": sandbox.path(".env"), "content": content}});
    sandbox.claude_sends("PreToolUse", write.clone());
    sandbox.after_writing(".env", content);
    sandbox.at_stop();
    sandbox.user_hook("tool_use/sync-no.sh", "exit 1");
    sandbox.claude_sends("PreToolUse", write).assert_blocks("sync-no.sh");
    sandbox.settle();
    sandbox.assert_keeps_no("not-even-secret");
    sandbox.tenter(&["history"]).ok().matches_snapshot();
    sandbox.tenter(&["diff"]).ok().matches_snapshot();
}

#[test]
fn a_checkpoint_copies_a_secret_file_only_if_git_tracks_it() {
    for has_git in [true, false] {
        let sandbox = with_audit();
        sandbox.write("tests/fixture.pem", "tracked by git");
        sandbox.commit_all("Start");
        sandbox.shell(if has_git { "" } else { "rm -rf .git" });
        sandbox
            .shell("echo untracked >.env; echo untracked >server.pem; echo sample >.env.example");
        sandbox.turn("echo untracked too >>server.pem; echo more >>.env.example");
        sandbox.settle();
        sandbox.assert_keeps_no("untracked");
        assert_eq!(sandbox.kept_with("tracked by git").len(), usize::from(has_git));
        sandbox.tenter(&["undo", "--yes"]).ok().matches_snapshot();
        assert_eq!(
            [sandbox.read("server.pem"), sandbox.read(".env.example")],
            ["untracked\nuntracked too\n", "sample\n"]
        );
    }
}

/// A turn of `session` in which every text holds `word`.
fn work(sandbox: &Sandbox, session: &str, word: &str) {
    sandbox.user_hook("tool_use/sync-no.sh", "exit 1");
    for (event, mut fields) in [
        ("SessionStart", json!({"source": "startup"})),
        ("UserPromptSubmit", json!({"prompt": word})),
        ("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": word}})),
        ("Stop", json!({"last_assistant_message": word})),
    ] {
        fields["session_id"] = session.into();
        sandbox.claude_sends(event, fields);
    }
}

fn end(sandbox: &Sandbox, session: &str) {
    sandbox.claude_sends("SessionEnd", json!({"session_id": session, "reason": "exit"}));
    sandbox.settle();
}

#[test]
fn with_keep_zero_no_text_outlasts_its_session() {
    let sandbox = with_audit();
    work(&sandbox, "earlier", "from-before");
    end(&sandbox, "earlier");
    configure(&sandbox, "[history]\nkeep = \"0s\"");
    work(&sandbox, "one", "first-words");
    work(&sandbox, "two", "other-words");
    end(&sandbox, "one");
    sandbox.assert_keeps_no("first-words");
    // A turn's checkpoints last a day.
    assert!(sandbox.kept_with("from-before").iter().all(|file| file.ends_with("turns.json")));
    sandbox.tenter(&["why", "two"]).ok().saying(&["other-words"]);
    assert!(!sandbox.tenter(&["why", "one"]).ok().saying(&["user_message"]).says("damaged"));
}

#[cfg(target_os = "linux")]
#[test]
fn no_text_of_an_ended_session_outlasts_keep() {
    let mut sandbox = Sandbox::new();
    work(&sandbox, "old", "old-words");
    end(&sandbox, "old");
    assert!(sandbox.kept_with("old-words").len() > 3);
    sandbox.set_clock("+40d");
    work(&sandbox, "new", "new-words");
    sandbox.assert_keeps_no("old-words");
}

#[test]
fn with_unreadable_settings_nothing_is_stored_that_they_could_forbid_and_nothing_is_deleted() {
    let sandbox = with_audit();
    work(&sandbox, "earlier", "from-before");
    end(&sandbox, "earlier");
    let before = sandbox.kept_with("from-before");
    let utf16: Vec<u8> =
        "\u{feff}[history]\nkeep = \"0s\"".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "[history]\nkeep = \"0s\"\n[alerts\n",
        "[histroy]\nkeep = \"0s\"",
        "keep = \"0s\"",
        "[history]\nkeep = 0s",
    ];
    for settings in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        configure(&sandbox, settings);
        work(&sandbox, "s1", "private-words");
        end(&sandbox, "s1");
        sandbox.assert_keeps_no("private-words");
    }
    assert_eq!(sandbox.kept_with("from-before").len(), before.len());
}

#[cfg(target_os = "linux")]
#[test]
fn a_number_without_a_unit_is_refused_by_name_and_wipes_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.before_command("kept");
    sandbox.set_clock("+2d");
    for (setting, words) in [
        ("[history]\nmax_size = 512", "`max_size`: 512 has no unit; write it like \"512 MiB\""),
        ("[history]\nmax_size = \"512\"", "`max_size`: 512 has no unit"),
        ("[history]\nkeep = 30", "`keep`: 30 has no unit; write it like \"30d\""),
        ("[history]\nkeep = \"6m\"", "could be minutes or months"),
        ("[requests]\ntimeout = 10", "`timeout`: 10 has no unit"),
        ("[alerts]\nremind_after = \"2.5\"", "`remind_after`: 2.5 has no unit"),
    ] {
        configure(&sandbox, setting);
        let answer = sandbox
            .claude_sends("SessionStart", json!({"source": "startup", "session_id": setting}));
        assert_has(answer.notice(), &["config.toml:2", words]);
        sandbox.tenter(&["history"]).saying(&["kept"]);
    }
}

#[test]
fn audit_keeps_to_the_bounds_of_the_history() {
    let (sandbox, folder) = (with_audit(), "../home/.local/state/tenter-audit");
    configure(&sandbox, "[history]\nmax_size = \"256 KiB\"");
    sandbox.write(format!("{folder}/2020-01-01.jsonl"), "{}");
    sandbox.write(format!("{folder}/mine.jsonl"), "{}");
    sandbox.shell(&format!("touch -t 202001010000 {folder}/*"));
    for number in 0..12 {
        sandbox.claude_sends(
            "UserPromptSubmit",
            json!({"prompt": format!("number-{number} {}", "x".repeat(50_000))}),
        );
        sandbox.settle();
    }
    let kept = sandbox.shell(&format!("cat {folder}/*"));
    assert!(kept.len() <= 256 << 10 && kept.contains("number-11 ") && !kept.contains("number-0 "));
    assert!(
        !sandbox.exists(format!("{folder}/2020-01-01.jsonl"))
            && sandbox.exists(format!("{folder}/mine.jsonl"))
    );
}

#[test]
fn the_tests_recipe_keeps_none_of_the_uncommitted_work_that_it_tests() {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", "test:\n\t@grep -q good code\n");
    sandbox.write("code", "bad\n");
    sandbox.commit_all("Start");
    sandbox.tenter(&["recipe", "add", "tests"]).ok();
    sandbox.write("code", format!("good {}\n", token()));
    sandbox.at_prompt();
    sandbox.after_writing("code", "worse");
    // Only the uncommitted line made them pass before the turn.
    for _ in 0..2 {
        sandbox.at_stop().assert_blocks("The tests fail");
    }
    // The checkpoints must have the file as it was.
    sandbox.shell("rm -r ~/.local/state/tenter/checkpoints");
    assert_eq!(sandbox.shell("ls -A ../tmp"), "");
    sandbox.assert_keeps_no(&token());
}
