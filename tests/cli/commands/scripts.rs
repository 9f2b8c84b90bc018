//! `init`, `install`, `enable`, `disable`, `list` and `events`.

use serde_json::json;

use crate::scene::refuse;
use crate::support::Sandbox;

#[test]
fn init_makes_a_live_tree_with_a_folder_for_each_event_and_keeps_what_is_there() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["list"]).ok().matches_snapshot();
    sandbox.tenter(&["init"]).ok().matches_snapshot();
    let events = sandbox.tenter(&["events", "--json"]).ok().json();
    assert_eq!(events.as_array().unwrap().len(), 19);
    for name in events.as_array().unwrap().iter().map(|event| event["name"].as_str().unwrap()) {
        assert!(sandbox.path(".tenter/hooks").join(name).is_dir());
        sandbox.tenter(&["events"]).ok().saying(&[name]);
        assert!(
            sandbox
                .read(crate::support::sandbox::repository("docs/payload.md"))
                .contains(&format!("| `{name}` |"))
        );
    }
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.tenter(&["init"]).ok().matches_snapshot();
    sandbox.before_command("ls").assert_blocks("no");
}

#[test]
fn with_user_both_init_and_install_leave_the_project_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sh", refuse("no"));
    sandbox.tenter(&["init", "--user"]).ok().matches_snapshot();
    sandbox.tenter(&["install", "--user", "--sync", "tool_use", "a.sh"]).ok();
    sandbox.before_command_in("..").assert_blocks("no");
    assert!(!sandbox.exists(".tenter"));
}

#[test]
fn install_makes_the_tree_at_the_root_and_replaces_nothing_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/guard", "#!/bin/sh\necho one; exit 1");
    let install = |flags: &[&str]| {
        sandbox
            .tenter_with(&["install", "tool_use/shell/", "guard", "--sync"])
            .args(flags)
            .cwd("sub")
            .run()
    };
    install(&[]).ok().matches_snapshot();
    install(&[]).ok();
    sandbox.before_command("ls").assert_blocks("one");

    sandbox.write("sub/guard", "#!/bin/sh\necho two; exit 1");
    install(&[]).exits(1).matches_snapshot();
    sandbox.before_command("ls").assert_blocks("one");
    install(&["--force"]).ok();
    sandbox.before_command("ls").assert_blocks("two");
}

#[test]
fn install_says_at_once_if_the_script_would_never_run() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sh", "");
    sandbox.write("a.md", "");
    sandbox.tenter(&["install", "PreToolUse", "a.sh"]).ok().matches_snapshot();
    sandbox.tenter(&["install", "tool_use", "a.md"]).ok().matches_snapshot();
}

#[test]
fn disable_and_enable_rename_the_one_script_that_is_meant() {
    let sandbox = Sandbox::with_live_tree();
    for event in ["tool_use/shell", "user_message"] {
        sandbox.project_hook(&format!("{event}/sync-a.sh"), &refuse("no"));
    }
    sandbox.tenter(&["disable", "sync-a"]).exits(1).matches_snapshot();
    sandbox.tenter(&["disable", "tool_use", "sync-a"]).ok().matches_snapshot();
    sandbox.tenter(&["disable", "tool_use/shell/sync-a.sh"]).ok().matches_snapshot();
    sandbox.before_command("ls").assert_silent();
    sandbox.at_prompt().assert_blocks("no");

    let twin = sandbox.project_hook("tool_use/shell/sync-a.sh", "exit 0");
    sandbox.tenter(&["enable", "tool_use", "sync-a.sh"]).exits(1).matches_snapshot();
    std::fs::remove_file(twin).unwrap();
    sandbox.tenter(&["enable", "sync-a.sh"]).ok();
    sandbox.before_command("ls").assert_blocks("no");
}

#[test]
fn list_shows_the_scripts_in_running_order() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.user_hook("all/audit.sh", "");
    sandbox.project_hook("tool_use/a.sh", "");
    sandbox.project_hook("tool_use/shell/sync-z.sh", "# tenter: timeout=2m");
    sandbox.project_hook("session_start/_sync-off.sh", "");
    sandbox.project_hook("_lib/helper.sh", "");

    let expected = "\
~/.config/tenter/hooks (user)
  async  all/audit.sh

.tenter/hooks (live)
  off    session_start/_sync-off.sh
  gate   tool_use/shell/sync-z.sh    timeout=2m
  async  tool_use/a.sh
";
    assert_eq!(sandbox.tenter(&["list"]).ok().stdout, expected);
    let rows = sandbox.tenter(&["list", "--event", "tool_use", "--json"]).ok().json();
    let facts: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["name"], row["sync"], row["timeout"]]))
        .collect();
    assert_eq!(
        json!(facts),
        json!([["audit.sh", false, 600.0], ["sync-z.sh", true, 120.0], ["a.sh", false, 600.0]])
    );
}

#[test]
fn a_gate_has_30_seconds_unless_it_says_otherwise() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "");
    assert_eq!(sandbox.tenter(&["list", "--json"]).json()[0]["timeout"], 30.0);
}
