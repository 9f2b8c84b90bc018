//! `tenter history --summary`.

use serde_json::{Value, json};

use crate::scene::refuse;
use crate::support::Sandbox;

fn summary(sandbox: &Sandbox) -> Value {
    sandbox.tenter(&["history", "--summary", "--json"]).ok().json()
}

#[cfg(target_os = "linux")]
#[test]
fn time_is_split_into_work_and_waiting_by_day() {
    let mut sandbox = Sandbox::new();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "make"}});
    for (time, event) in [
        ("09 23:00", "SessionStart"),
        ("09 23:20", "UserPromptSubmit"),
        ("09 23:30", "PreToolUse"),
        ("09 23:30", "PermissionRequest"),
        ("09 23:35", "PostToolUse"),
        ("10 00:15", "Stop"),
        ("10 00:45", "UserPromptSubmit"),
        ("10 00:50", "Stop"),
        // The user has slept.
        ("10 08:00", "UserPromptSubmit"),
    ] {
        sandbox.set_clock(&format!("2026-02-{time}:00"));
        sandbox.claude_sends(event, call.clone());
    }
    let day = |day: &str, working: u32, waiting: u32, calls: u32| {
        json!({
            "day": day, "project": sandbox.project, "calls": calls, "blocked": 0,
            "working_seconds": working * 60, "waiting_seconds": waiting * 60,
        })
    };
    assert_eq!(
        summary(&sandbox)["days"],
        json!([day("2026-02-09", 35, 5, 1), day("2026-02-10", 20, 30, 0)])
    );
    let bars = [format!("35m {} ", "█".repeat(20)), format!("5m {} ", "░".repeat(3))];
    sandbox.tenter(&["history", "--summary"]).ok().saying(&[&bars[0], &bars[1]]);
}

#[test]
fn blocks_are_counted_by_gate_and_scripts_ranked_by_their_time() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_use/sync-a.sh",
        &format!("case $TENTER_COMMAND in rm*) {};; esac", refuse("no")),
    );
    sandbox.project_hook("agent_complete/sync-slow.sh", "sleep 0.2");
    for command in ["rm a", "ls", "rm b"] {
        sandbox.before_command(command);
    }
    sandbox.at_stop();
    let summary = summary(&sandbox);
    assert_eq!(
        summary["blocked"],
        json!([{"project": sandbox.project, "gate": "sync-a.sh", "count": 2, "last": "rm b"}])
    );
    let scripts = summary["scripts"].as_array().unwrap();
    let of = |name: &str| scripts.iter().find(|row| row["script"] == name).unwrap();
    assert!(of("agent_complete/sync-slow.sh")["longest_ms"].as_u64() >= Some(200));
    assert_eq!(of("tool_use/sync-a.sh")["runs"], 3);
    assert!(scripts[0]["total_ms"].as_u64() >= scripts[1]["total_ms"].as_u64());
}

#[test]
fn the_rule_beside_a_frequent_approval_spares_it_and_nothing_else() {
    let sandbox = Sandbox::with_live_tree();
    let tests = ["cargo test", "cargo test --lib", "cargo test -q"];
    for command in tests.into_iter().chain(["rm -r build", "rm -r build", "make once"]) {
        sandbox.before_command(command);
        sandbox.approve_in_the_dialog(command);
    }
    for _ in 0..2 {
        // Refused in the dialog.
        sandbox.before_command("git push");
        sandbox.claude_sends(
            "PermissionRequest",
            json!({"tool_name": "Bash", "tool_input": {"command": "git push"}}),
        );
    }
    for (file, event) in ["src/a.rs", "src/b/c.rs"].iter().flat_map(|file| {
        ["PreToolUse", "PermissionRequest", "PostToolUse"].map(|event| (file, event))
    }) {
        sandbox.claude_sends(
            event,
            json!({"tool_name": "Write", "tool_input": {"file_path": sandbox.path(file)}}),
        );
    }

    let approvals = summary(&sandbox)["approvals"].as_array().unwrap().clone();
    let rows: Vec<_> = approvals
        .iter()
        .map(|row| format!("{} {}", row["count"], row["rule"].as_str().unwrap_or("none")))
        .collect();
    let rules = [
        "tenter rule allow-cargo-test --allow --runs 'cargo test'",
        "tenter rule allow-edit-src --allow --writes src/",
    ];
    assert_eq!(rows, [format!("3 {}", rules[0]), format!("2 {}", rules[1]), "2 none".to_owned()]);
    sandbox
        .tenter(&["history", "--summary"])
        .ok()
        .saying(&rules)
        .saying(&["no rule would be narrow enough"]);

    sandbox.shell(&rules.join("\n"));
    for command in tests {
        assert_eq!(sandbox.before_command(command).decision(), "allow");
    }
    assert_eq!(sandbox.before_file_tool("Write", "src/b/c.rs").decision(), "allow");
    assert_eq!(sandbox.before_command("cargo publish").decision(), "pass");
    assert_eq!(sandbox.before_file_tool("Write", "Cargo.toml").decision(), "pass");
}

#[test]
fn a_call_whose_input_looks_like_the_end_of_a_line_s_first_part_is_counted() {
    let sandbox = Sandbox::new();
    let input = json!({"runs": [], "tool": {"name": "x"}});
    sandbox.claude_sends("PreToolUse", json!({"tool_name": "mcp__a__b", "tool_input": input}));
    // The last release wrote the call before `runs`.
    sandbox.shell(
        "cd ~/.local/state/tenter/history; for file in *; do
             jq -c '.runs as $runs | del(.runs) | .runs = $runs' $file >../old; cat ../old >>$file
         done",
    );
    let summary = sandbox.tenter(&["history", "--summary", "--json"]).ok();
    assert_eq!((&summary.json()["days"][0]["calls"], summary.stderr.as_str()), (&json!(2), ""));
}
