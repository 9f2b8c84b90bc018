//! Which scripts an event finds, and in what order.

use serde_json::json;

use crate::scene::{note, refuse};
use crate::support::Sandbox;

#[test]
fn the_user_tree_runs_first_then_projects_from_the_outermost_each_in_its_own_folder() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-z.sh", &note("user $PWD"));
    sandbox.project_hook("tool_use/sync-y.sh", &note("outer $PWD"));
    sandbox.script(".scorpiox/hooks/tool_use/sync-x.sh", &note("scorpiox $PWD"));
    sandbox.script("a/.tenter/hooks/tool_use/sync-a.sh", &note("inner $PWD"));
    sandbox.script("beside/.tenter/hooks/tool_use/sync-a.sh", &note("beside"));
    sandbox.script("../.tenter/hooks/tool_use/sync-a.sh", &note("above the repository"));
    sandbox.write("a/b/file", "");
    for folder in ["a/b", "beside", ".."] {
        sandbox.tenter_with(&["trust"]).cwd(folder).run().ok();
    }

    sandbox.before_command_in("a/b").assert_silent();

    let root = sandbox.project.display();
    let expected = [
        format!("user {root}"),
        format!("outer {root}"),
        format!("scorpiox {root}"),
        format!("inner {root}/a"),
    ];
    assert_eq!(sandbox.notes(), expected);
}

#[test]
fn outside_a_repository_only_the_folder_itself_counts() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-no.sh", &refuse("mine"));
    sandbox.shell("rm -r .git; mkdir sub");

    sandbox.before_command_in("sub").assert_silent();
    sandbox.before_command_in("").assert_blocks("mine");
}

#[test]
fn a_cd_escapes_no_gate_and_meets_those_of_the_new_folder() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &note("home $TENTER_CWD $(tenter get cwd)"));
    sandbox.shell("mkdir ../other; cd ../other; tenter init");
    sandbox.script("../other/.tenter/hooks/tool_use/sync-a.sh", &note("other"));
    let other = sandbox.root.join("other");
    sandbox.at_start();

    sandbox.before_command_in(&other);

    let home = format!("home {} {}", sandbox.project.display(), other.display());
    assert_eq!(sandbox.wait_for_notes(2), [home, "other".to_owned()]);
}

#[test]
fn of_two_worktrees_the_events_own_wins_and_trust_holds_in_both() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &note("main"));
    sandbox.shell("git add -A; git commit -qm hooks; git worktree add -q ../side");
    sandbox.script("../side/.tenter/hooks/tool_use/sync-a.sh", &note("side"));
    sandbox.at_start();

    sandbox.before_command_in("../side");
    assert_eq!(sandbox.notes(), ["side"]);

    sandbox.at_stop();
    sandbox.shell("rm -r ../side/.tenter");
    sandbox.before_command_in("../side");
    assert_eq!(sandbox.notes(), ["main"]);
}

#[test]
fn folders_are_read_afresh_at_each_event() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.at_prompt().assert_silent();
    sandbox.at_stop();
    let gate = sandbox.project_hook("user_message/sync-new.sh", &refuse("added"));
    sandbox.at_prompt().assert_blocks("added");
    std::fs::remove_file(gate).unwrap();
    sandbox.at_prompt().assert_silent();
}

#[test]
fn scripts_sort_bytewise_by_file_name_across_the_sub_folders_that_apply() {
    let sandbox = Sandbox::with_live_tree();
    let applying = ["sync-10", "shell/sync-2", "claude/shell/sync-B", "claude/sync-a", "sync-é"];
    for name in applying.iter().rev().chain(&[
        "edit/sync-1",
        "codex/sync-1",
        "shell/codex/sync-1",
        "x/sync-1",
    ]) {
        sandbox.project_hook(&format!("tool_use/{name}.sh"), &note(name));
    }
    sandbox.before_command("ls");
    assert_eq!(sandbox.notes(), applying);
}

#[test]
fn a_status_narrows() {
    let sandbox = Sandbox::with_live_tree();
    for status in ["error", "running"] {
        sandbox.project_hook(&format!("status_change/{status}/sync-a.sh"), &note(status));
    }
    sandbox.tenter(&["emit", "status_change", "--data", r#"{"status":"error"}"#]).ok();
    assert_eq!(sandbox.notes(), ["error"]);
}

#[test]
fn off_names_and_leftovers_are_no_hooks() {
    let sandbox = Sandbox::with_live_tree();
    let names = "_sync-a.sh .sync-a.sh _shell/sync-a.sh _lib/sync-a.sh sync-a.sh~ #sync-a.sh# \
        sync-a.sh.bak sync-a.sh.orig sync-a.md sync-a.MD sync-a.log sync-a.sh.swp \
        ../_tool_use/sync-a.sh";
    for name in names.split(' ').chain(["sync-real.sh"]) {
        sandbox.project_hook(&format!("tool_use/{name}"), "exit 0");
    }
    sandbox.before_command("ls");
    assert_eq!(sandbox.results(), ["tool_use/sync-real.sh: exit 0"]);
}

#[test]
fn all_sees_every_event_with_its_verdict_and_blocks_nothing() {
    let sandbox = Sandbox::with_live_tree();
    let audit = note("$1 $TENTER_VERDICT $(tenter get verdict) $(tenter get verdict_reason)");
    sandbox.project_hook("all/sync-audit.sh", &format!("{audit}; exit 1"));
    sandbox.project_hook("tool_use/edit/sync-no.sh", &refuse("no"));

    sandbox.before_command("ls").assert_silent();
    sandbox.before_file_tool("Write", "a").assert_blocks("no");
    sandbox.tenter(&["emit", "deploy"]).ok();

    let expected = [
        "deploy pass pass ",
        "hook_failed pass pass ",
        "tool_use block block sync-no.sh: no",
        "tool_use pass pass ",
    ];
    assert_eq!(sandbox.wait_for_notes(4), expected);
}

#[test]
fn the_base_folder_variables_move_the_user_tree_and_the_state_unless_empty() {
    let mut sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", &refuse("default"));
    sandbox.script("../config/tenter/hooks/tool_use/sync-a.sh", &refuse("moved"));
    sandbox.set_env("XDG_CONFIG_HOME", sandbox.root.join("config"));
    sandbox.set_env("XDG_STATE_HOME", sandbox.root.join("state"));
    sandbox.before_command("ls").assert_blocks("moved");
    assert!(sandbox.exists("../state/tenter/sessions/s1/hooks.log") && !sandbox.state("").exists());

    sandbox.set_env("XDG_CONFIG_HOME", "");
    sandbox.before_command("ls").assert_blocks("default");
}

#[test]
fn off_and_on_reach_a_running_session() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.before_command("ls").assert_blocks("no");

    sandbox.tenter(&["off"]).ok();
    sandbox.before_command("ls").assert_silent();
    for command in [&["list"][..], &["why"], &["doctor"], &["emit", "tool_use"]] {
        sandbox.tenter(command).saying(&["Tenter is off", "tenter on"]);
    }

    sandbox.tenter(&["on"]).ok();
    sandbox.before_command("ls").assert_blocks("no");
}

#[test]
fn a_mistake_in_the_settings_is_named_once_and_switches_no_gate_off() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.write(sandbox.home.join(".config/tenter/config.toml"), "# mine\nreprots = false\n");

    let first = sandbox.before_command("ls");
    first.assert_blocks("no");
    assert!(
        first.notice().contains("config.toml:2") && first.notice().contains("reprots"),
        "{}",
        first.0
    );
    assert_eq!(sandbox.before_command("ls").notice(), "");
    sandbox.tenter(&["doctor"]).exits(1).findings_match_snapshot();
}

#[test]
fn a_subagents_call_meets_the_same_gates() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "tenter get subagent; exit 1");
    let call = json!({"agent_id": "helper", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    sandbox.claude_sends("PreToolUse", call).assert_blocks("sync-a.sh: helper");
}
