//! What goes into the history, and its bounds.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::scene::{assert_has, note, refuse};
use crate::status::configure;
use crate::support::Sandbox;

const FILES: &str = "~/.local/state/tenter/history/*";

#[test]
fn an_event_is_kept_as_its_payload_with_verdict_and_runs() {
    let sandbox = Sandbox::with_live_tree();
    let gate = format!("cat \"$TENTER_PAYLOAD\" >payload; {}", refuse("not-today"));
    sandbox.project_hook("tool_use/sync-a.sh", &gate);
    sandbox.project_hook("tool_use/b.sh", &note("b"));
    sandbox.before_command("rm -r build").assert_blocks("not-today");

    let (kept, payload) = (&sandbox.kept(&[])[0], sandbox.read("payload"));
    let payload: serde_json::Map<_, _> = serde_json::from_str(&payload).unwrap();
    for (field, value) in
        payload.iter().filter(|(field, _)| !["tree", "native"].contains(&field.as_str()))
    {
        assert_eq!(kept[field], *value, "{field}");
    }
    assert_eq!(
        (&kept["verdict"], &kept["verdict_reason"]),
        (&json!("block"), &json!("sync-a.sh: not-today"))
    );
    assert_eq!(kept["runs"][0]["script"], "tool_use/sync-a.sh");
    assert_eq!(kept["runs"][0]["exit_code"], 1);
}

#[test]
fn it_is_the_owners_alone_and_holds_no_output_and_no_token() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "a1".repeat(18));
    let call = json!({"command": format!("GH={token} gh pr list")});
    sandbox.claude_sends("UserPromptSubmit", json!({"prompt": format!("use\n{token}")}));
    for (event, field, output) in [
        ("PostToolUse", "tool_response", json!({"stdout": "private-words"})),
        ("PostToolUseFailure", "error", json!("private-words")),
    ] {
        sandbox
            .claude_sends(event, json!({"tool_name": "Bash", "tool_input": call, field: output}));
    }
    sandbox.tenter(&["emit", "tool_result", "--data", r#"{"output": "private-words"}"#]).ok();

    let stored = sandbox.shell(&format!("cat {FILES}"));
    assert!(!stored.contains("ghp_") && !stored.contains("private-words"), "{stored}");
    let kept = sandbox.kept(&["--grep", "gh pr list"]);
    assert_eq!(kept.iter().map(|line| line["ok"].clone()).collect::<Vec<_>>(), [true, false]);
    assert_eq!(kept[0]["tool"]["command"], "GH=[hidden by Tenter: token] gh pr list");
    assert_eq!(kept[0]["hidden"], true);
    for path in
        sandbox.shell(&format!("echo {FILES} ~/.local/state/tenter/history")).split_whitespace()
    {
        assert_eq!(
            sandbox.path(path).metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path}"
        );
    }
}

#[test]
fn a_field_over_16_kib_is_cut_and_says_so_while_the_gate_gets_all_of_it() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "tenter get tool.command | wc -c >size");
    for (length, is_cut) in [(16 << 10, false), ((16 << 10) + 1, true), (100_000, true)] {
        sandbox.before_command(&"x".repeat(length)).assert_passed_by("sync-a.sh");
        let kept = &sandbox.kept(&["-n", "1"])[0];
        assert_eq!(sandbox.read("size").trim(), (length + 1).to_string());
        assert_eq!(kept["tool"]["command"], "x".repeat(16 << 10) + if is_cut { "…" } else { "" });
        assert_eq!(kept["truncated"] == true, is_cut);
    }
    sandbox.tenter(&["history"]).ok().saying(&["(stored cut)"]);

    let edits: Vec<_> = (0..30_000).map(|n| json!({"old_string": n, "new_string": "x"})).collect();
    let input = json!({"file_path": "/many", "edits": edits});
    sandbox.claude_sends("PreToolUse", json!({"tool_name": "MultiEdit", "tool_input": input}));
    let kept = &sandbox.kept(&["-n", "1"])[0];
    assert_eq!((&kept["tool"]["paths"], &kept["truncated"]), (&json!(["/many"]), &json!(true)));
}

#[test]
fn rehearsals_are_not_kept_and_emitted_events_are() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "exit 0");
    sandbox.tenter(&["test", "tool_use", "--command", "ls"]).ok();
    sandbox.tenter(&["history"]).ok().matches_snapshot();

    for data in [r#"{"stage": "live"}"#, r#"{"verdict": "block", "at": "noon"}"#, "[1]"] {
        sandbox.tenter(&["emit", "deployed", "--data", data]).ok();
    }
    let kept = sandbox.kept(&[]);
    assert_eq!((&kept[0]["event"], &kept[0]["stage"]), (&json!("deployed"), &json!("live")));
    assert_eq!(
        (&kept[1]["verdict"], &kept[1]["data"]["verdict"]),
        (&json!("pass"), &json!("block"))
    );
    assert_eq!(kept[2]["data"], json!([1]));
}

#[test]
fn keep_zero_switches_it_off_and_removes_it() {
    let sandbox = Sandbox::new();
    sandbox.before_command("first");
    configure(&sandbox, "[history]\nkeep = \"0s\"");
    sandbox.before_command("second");
    assert!(!sandbox.shell(&format!("cat {FILES}")).contains("second"));
    assert_eq!(sandbox.tenter(&["history"]).ok().matches_snapshot().stdout, "");
    sandbox.at_start();
    assert_eq!(sandbox.shell("ls ~/.local/state/tenter/history"), "");
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_older_than_keep_is_not_shown_and_then_removed() {
    let mut sandbox = Sandbox::new();
    for day in ["01-01", "01-20", "02-10"] {
        sandbox.set_clock(&format!("2026-{day} 12:00:00"));
        sandbox.before_command(day);
    }
    assert_eq!(sandbox.kept_commands(&[]), "01-20, 02-10");
    assert!(!sandbox.shell(&format!("cat {FILES}")).contains(r#""01-01""#));
    configure(&sandbox, "[history]\nkeep = \"1w\"");
    assert_eq!(sandbox.kept_commands(&[]), "02-10");
}

#[test]
fn it_stays_within_max_size_and_drops_the_oldest() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "[history]\nmax_size = \"1 MiB\"");
    for number in 0..100 {
        sandbox.before_command(&format!("{number} {}", "x".repeat(15_000)));
        assert!(sandbox.shell(&format!("cat {FILES}")).len() <= 1 << 20, "after {number}");
    }
    let commands = sandbox.kept_commands(&[]);
    let numbers: Vec<usize> = commands.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(
        numbers.len() > 20 && numbers == (100 - numbers.len()..100).collect::<Vec<_>>(),
        "{numbers:?}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_mistake_in_the_settings_removes_nothing_and_switches_nothing_back_on() {
    let mut sandbox = Sandbox::new();
    configure(&sandbox, "[history]\nkeep = \"52w\"");
    sandbox.set_clock("2026-01-01 12:00:00");
    sandbox.before_command("old");
    sandbox.set_clock("2026-06-01 12:00:00");
    configure(&sandbox, "[history]\nkeep = \"a year\"");
    sandbox.before_command("new");
    assert!(!sandbox.tenter(&["history"]).ok().matches_snapshot().says("new"));
    sandbox.tenter(&["doctor"]).findings_match_snapshot();

    configure(&sandbox, "[history]\nkeep = \"0s\"\n[alerts]\nno_such_setting = 1");
    sandbox.before_command("private");
    assert!(!sandbox.shell(&format!("cat {FILES}")).contains("private"));
}

#[test]
fn a_torn_line_costs_only_itself_and_a_newer_line_is_named() {
    let sandbox = Sandbox::new();
    sandbox.before_command("first");
    sandbox.before_command("torn");
    sandbox.shell(&format!("for file in {FILES}; do :; done; truncate -s -20 $file"));
    for next in ["", "third"] {
        if !next.is_empty() {
            sandbox.before_command(next);
        }
        let output = sandbox.tenter(&["history", "--json"]).ok();
        assert_has(&output.stderr, &["1 line of the history could not be read"]);
        let commands = output.json_lines().into_iter().map(|line| line["tool"]["command"].clone());
        assert_eq!(
            commands.collect::<Vec<_>>(),
            format!("first {next}").split_whitespace().collect::<Vec<_>>()
        );
    }
    sandbox.shell(&format!("for file in {FILES}; do :; done; echo '{{\"v\":2,\"x\":1}}' >>$file"));
    sandbox.tenter(&["history"]).ok().matches_snapshot();
}

#[test]
#[cfg(target_os = "linux")]
fn a_history_that_cannot_be_written_stops_no_gate_and_why_tells() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_use/sync-a.sh",
        &format!("[ $TENTER_COMMAND = ls ] || {{ {}; }}", refuse("no")),
    );
    let mut sandbox = sandbox;
    let folder = "~/.local/state/tenter/history";
    let full = format!("mkdir -p {folder}; mount -t tmpfs -o size=8k,mode=700 none {folder}");
    let _disk = crate::reliability::machine::isolate(&mut sandbox, &full);
    for _ in 0..15 {
        sandbox.before_command("rm").assert_blocks("sync-a.sh: no");
        sandbox.before_command("ls").assert_passed_by("sync-a.sh");
    }
    sandbox.tenter(&["why"]).ok().saying(&["tool_use is missing from the history"]);
    assert!((2..30).contains(&sandbox.tenter(&["history", "--json"]).ok().json_lines().len()));
}
