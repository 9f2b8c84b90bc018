//! The filters of `tenter history`, and `--sessions`.

#[cfg(target_os = "linux")]
use {crate::scene::refuse, serde_json::json};

use crate::support::{Sandbox, Tmux};

/// Three days, two agents and two projects. It is then the third day's evening.
#[cfg(target_os = "linux")]
fn three_days() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-a.sh",
        &format!("case $TENTER_COMMAND in rm*) {};; esac", refuse("no-rm")),
    );
    sandbox.shell("git init -q ../shop");
    for (time, agent, session, folder, command) in [
        ("08 12:00", "claude", "alpha", "project", "make Café"),
        ("09 09:00", "claude", "alpha", "project", "rm \"a b\""),
        ("09 23:30", "codex", "beta", "shop", "echo block"),
        ("10 08:00", "codex", "beta", "shop", "rm c"),
        ("10 17:30", "claude", "gamma", "shop", "ls"),
    ] {
        sandbox.set_clock(&format!("2026-02-{time}:00"));
        let message = json!({
            "hook_event_name": "PreToolUse", "session_id": session,
            "cwd": sandbox.root.join(folder),
            "tool_name": "Bash", "tool_input": {"command": command},
        });
        sandbox.answer_to(agent, &message);
    }
    sandbox.claude_sends("SessionEnd", json!({"session_id": "alpha", "reason": "other"}));
    sandbox.set_clock("2026-02-10 18:00:00");
    sandbox
}

#[cfg(target_os = "linux")]
#[test]
fn each_filter_narrows_the_list() {
    let sandbox = three_days();
    let id = sandbox.kept(&["--agent", "codex"])[0]["id"].as_str().unwrap().to_owned();
    for (filters, commands) in [
        ("--since 1h", "ls"),
        ("--since today", "rm c, ls"),
        ("--since 09:00", "ls"),
        ("--since yesterday --until today", "rm \"a b\", echo block"),
        ("--until 2026-02-09", "make Café"),
        ("--since 2026-02-10T02:00:00+03:00 --until 2026-02-10T08:00", "echo block"),
        ("--agent codex", "echo block, rm c"),
        ("--session alp", "make Café, rm \"a b\""),
        (&format!("--session {id}"), "echo block, rm c"),
        ("--project .", "make Café, rm \"a b\""),
        ("--project shop --agent claude", "ls"),
        ("--project ../shop --blocked", "rm c"),
        ("--blocked", "rm \"a b\", rm c"),
        ("--grep CAFé", "make Café"),
        ("--grep \"a", "rm \"a b\""),
        ("--grep no-rm --since today", "rm c"),
        ("--grep verdict", ""),
        ("-n 2 --agent codex", "rm c"),
    ] {
        assert_eq!(
            sandbox.kept_commands(&filters.split(' ').collect::<Vec<_>>()),
            commands,
            "{filters}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn times_are_in_the_users_zone() {
    let mut sandbox = three_days();
    sandbox.set_env("TZ", "JST-9");
    sandbox.set_clock("2026-02-10 23:00:00");
    let listed = sandbox.tenter(&["history", "--since", "today", "--until", "12:00"]).ok();
    assert_eq!(listed.matches_snapshot().stdout.lines().count(), 1);
}

#[test]
fn bad_filters_are_named() {
    let sandbox = Sandbox::new();
    sandbox.before_command("ls");
    sandbox.tenter(&["history", "--since", "lunch"]).exits(2).matches_snapshot();
    sandbox.tenter(&["history", "--agent", "cladue"]).exits(2).matches_snapshot();
    assert_eq!(
        sandbox.tenter(&["history", "--session", "zeta"]).ok().matches_snapshot().stdout,
        ""
    );
}

#[cfg(target_os = "linux")]
#[test]
fn sessions_are_listed_with_the_ended_ones() {
    let sandbox = three_days();
    let rows = |filters: &[&str]| {
        let sessions = sandbox.kept(&[&["--sessions"], filters].concat()).into_iter();
        let mut rows: Vec<_> = sessions
            .map(|row| {
                format!("{} {} {} {}", row["session"], row["calls"], row["blocked"], row["ended"])
            })
            .collect();
        rows.sort();
        rows
    };
    assert_eq!(rows(&[]), ["\"alpha\" 2 1 true", "\"beta\" 2 1 false", "\"gamma\" 1 0 false"]);
    assert_eq!(rows(&["--grep", "café"]), ["\"alpha\" 2 1 true"]);
    sandbox.tenter(&["history", "--sessions"]).ok().saying(&[
        "2026-02-08 12:00:00",
        "shop",
        "ended",
    ]);
}

#[test]
fn a_terminal_gets_the_last_events_and_a_command_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.before_command("oldest");
    (0..50).for_each(|number| {
        drop(sandbox.before_command(&format!("echo {number} \x1b]2;taken\x07\u{9b}")));
    });
    for flags in [&[][..], &["--json"]] {
        let listed =
            sandbox.tenter_with(&["history"]).args(flags).run().ok().saying(&["oldest"]).stdout;
        assert!(!listed.contains(['\x1b', '\x07', '\u{9b}']));
    }
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter("tenter history");
    pane.wait_for_text("These are the latest");
    assert!(
        pane.history().contains("echo 0 ␛]2;")
            && !pane.history().contains("oldest")
            && pane.title() != "taken"
    );
}
