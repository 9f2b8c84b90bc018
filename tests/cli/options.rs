//! The script options `match`, `lock` and `mode=warn`.

use serde_json::json;

use crate::support::{Sandbox, wait_for};

#[test]
fn match_narrows_a_gate_to_tool_names_and_paths() {
    let sandbox = Sandbox::new();
    sandbox
        .user_hook("tool_use/sync-no.sh", "# tenter: match=mcp__db__*, *.{key,pem}, db/\nexit 1");
    sandbox.write("a.pem", "");
    let mcp = |name: &str| {
        sandbox.claude_sends("PreToolUse", json!({"tool_name": name, "tool_input": {}}))
    };
    mcp("mcp__db__drop").assert_blocks("sync-no.sh");
    sandbox.before_file_tool("Read", "deep/a.key").assert_blocks("sync-no.sh");
    sandbox.before_file_tool("Write", "db/x/1.sql").assert_blocks("sync-no.sh");
    sandbox.before_command("cat a.pem").assert_blocks("sync-no.sh");

    mcp("mcp__web__get").assert_silent();
    sandbox.before_file_tool("Write", "src/db/1.sql").assert_silent();
    sandbox.before_command("echo a.pem").assert_silent();
    sandbox.tenter(&["why"]).saying(&["skipped: nothing fits its `match`"]);
}

#[test]
fn match_narrows_async_scripts_and_the_end_of_a_turn() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_result/note.sh",
        "# tenter: match=*.rs\necho \"${TENTER_PATHS##*/}\" >>seen",
    );
    sandbox.user_hook("agent_complete/sync-no.sh", "# tenter: match=*.rs\nexit 1");
    sandbox.after_writing("a.txt", "");
    sandbox.at_stop().assert_silent();
    sandbox.after_writing("b.rs", "");
    sandbox.at_stop().assert_blocks("sync-no.sh");
    wait_for("the scripts to end", || sandbox.processes().is_empty());
    assert_eq!(sandbox.lines("seen"), ["b.rs"]);
}

#[test]
fn a_rewritten_command_is_matched_anew() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pem", "");
    sandbox.user_hook("tool_use/sync-1-no.sh", "# tenter: match=*.pem\nexit 1");
    sandbox.user_hook("tool_use/sync-2-rewrite.sh", "tenter reply --command 'cat a.pem'");
    sandbox.before_command("ls").assert_blocks("sync-1-no.sh");
}

#[test]
fn scripts_that_share_a_lock_never_overlap() {
    let sandbox = Sandbox::new();
    let body = "# tenter: lock=../build\nmkdir inside || echo overlap >>runs\nsleep 0.05\n\
        rmdir inside\necho ran >>runs";
    for name in ["build/sync-gate.sh", "build/a.sh", "build/b.sh"] {
        sandbox.user_hook(name, body);
    }
    let emits: Vec<_> = (0..4).map(|_| sandbox.tenter_with(&["emit", "build"]).spawn()).collect();
    for emit in emits {
        emit.wait().ok();
    }
    wait_for("the scripts to end", || sandbox.processes().is_empty());
    assert_eq!(sandbox.lines("runs"), ["ran"; 12]);
}

#[test]
fn a_gate_waits_for_a_lock_no_longer_than_its_limit_and_a_dead_holder_frees_it() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("hold/sync-hold.sh", "# tenter: lock=one timeout=600\ntouch held\nsleep 600");
    sandbox.user_hook("brief/sync-gate.sh", "# tenter: lock=one timeout=1");
    sandbox.user_hook("patient/sync-gate.sh", "# tenter: lock=one");
    sandbox.user_hook("other/sync-gate.sh", "# tenter: lock=two");
    let mut holder = sandbox.tenter_with(&["emit", "hold"]).spawn();
    wait_for("the lock to be taken", || sandbox.exists("held"));
    sandbox.tenter(&["emit", "brief"]).exits(1).matches_snapshot();
    sandbox.tenter(&["emit", "other"]).ok();
    holder.child.kill().unwrap();
    sandbox.tenter(&["emit", "patient"]).ok();
}

#[test]
fn a_gate_on_trial_is_shown_and_logged_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let on_trial = |name: &str, body: &str| {
        sandbox
            .user_hook(&format!("tool_use/sync-{name}"), &format!("{body}\n# tenter: mode=warn"));
    };
    on_trial("1-fails.sh", "echo too risky >&2; exit 1");
    on_trial("2-replies.sh", "tenter reply --allow --command other; tenter reply --ask sure");
    on_trial("3-broken.sh", "#!/no/such/shell");
    on_trial("4-slow.sh", "# tenter: timeout=1\nsleep 600");
    sandbox.user_hook("tool_use/sync-5-real.sh", "touch later-gate");
    sandbox.user_hook("hook_failed/sync-note.sh", "touch failed");

    let answer = sandbox.before_command("ls");
    assert!(
        answer.0["hookSpecificOutput"].is_null() && answer.decision() == "pass",
        "{}",
        answer.0
    );
    for told in ["sync-1-fails.sh: too risky", "sure", "/no/such/shell", "timed out"] {
        assert!(answer.notice().contains(told), "{told}: {}", answer.0);
    }
    assert!(sandbox.exists("later-gate") && !sandbox.exists("failed"));
    sandbox.tenter(&["logs"]).matches_snapshot();
}

#[test]
fn list_names_each_mistake_and_none_switches_a_gate_off() {
    for (script, options, named) in [
        ("tool_use/sync-a.sh", "mach=*.rs", "did you mean `match`?"),
        ("tool_use/sync-a.sh", "match=[a", "match=[a"),
        ("tool_use/sync-a.sh", "mode=wran", "mode=wran"),
        ("tool_use/sync-a.sh", "lock=", "lock"),
        ("tool_use/sync-a.sh", "format=cursor", "format=cursor"),
        ("tool_use/sync-a.sh", "matcher=Edit", "format=claude"),
        ("tool_use/a.sh", "mode=warn", "only a gate"),
        ("user_message/sync-a.sh", "match=*.rs", "never runs"),
        ("alert/a.sh", "format=claude", "never runs"),
        ("tool_use/a.sh", "format=claude:Stop", "never runs"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.user_hook(script, &format!("# tenter: {options}\nexit 1"));
        let listing = sandbox.tenter(&["list", "--check"]).exits(1);
        assert!(listing.says(named), "{options}: {listing}");
        if script == "tool_use/sync-a.sh" {
            sandbox.before_command("ls").assert_blocks("sync-a.sh");
        }
    }
}
