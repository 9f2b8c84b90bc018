//! Nothing is a silent no-op: `list` and `doctor` name it, with a hint.

use crate::support::Sandbox;

/// A stand-in that only tells its version.
fn install(sandbox: &Sandbox, agent: &str, version: &str) {
    sandbox.script(sandbox.bin.join(agent), &format!("echo '{version} (stand-in)'"));
}

#[test]
fn a_script_that_would_not_do_its_job_is_named_by_both() {
    let late = format!("{}# tenter: timeout=5", "\n".repeat(10));
    for (script, source) in [
        ("tool_uses/a.sh", ""),
        ("PreToolUse/a.sh", ""),
        ("a.sh", ""),
        ("my event/a.sh", ""),
        ("tool_use/shel/a.sh", ""),
        ("user_message/shell/a.sh", ""),
        ("tool_use/sync_a.sh", ""),
        ("tool_use/Sync-a.sh", ""),
        ("tool_use/10-sync-a.sh", ""),
        ("all/sync-a.sh", ""),
        ("tool_use/a.sh", "#!/bin/nonesuch"),
        ("tool_use/a.ps1", ""),
        ("tool_use/a", "#!/bin/sh"),
        ("tool_use/a.sh", "# tenter: timout=5"),
        ("tool_use/a.sh", "# tenter: timeout=soon"),
        ("tool_use/a.sh", &late),
    ] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.write(format!(".tenter/hooks/{script}"), source);
        sandbox.tenter(&["list"]).ok().matches_snapshot();
        sandbox.tenter(&["doctor"]).exits(1).findings_match_snapshot();
    }
}

#[test]
fn a_sound_tree_has_no_findings() {
    let sandbox = Sandbox::with_live_tree();
    install(&sandbox, "claude", "9.0.0");
    for script in [
        "deploy/sync-a.sh",
        "tool_use/codex/edit/syntax.sh",
        "all/error/a.sh",
        "_lib/x",
        "tool_uses/_off.sh",
    ] {
        sandbox.project_hook(script, "");
    }
    sandbox.tenter(&["doctor"]).exits(1).saying(&["not connected", "tenter connect claude"]);
    sandbox.tenter(&["connect"]).ok();
    sandbox.tenter(&["doctor"]).ok().saying(&[
        "9.0.0 (tested: ",
        "connected and active",
        "not installed",
        "No problems, and 2 notes.",
    ]);
    assert_eq!(sandbox.tenter(&["doctor", "--json"]).ok().json()["ok"], true);
}

#[test]
fn a_tree_that_awaits_trust_is_named_by_both() {
    let sandbox = Sandbox::new();
    for source in ["exit 0", "exit 1"] {
        sandbox.project_hook("tool_use/sync-a.sh", source);
        sandbox.tenter(&["list"]).ok().matches_snapshot();
        sandbox.tenter(&["doctor"]).exits(1).findings_match_snapshot();
        sandbox.tenter(&["trust"]).ok();
    }
}

#[test]
fn what_a_connected_agent_cannot_honour_is_named() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("permission_request/sync-a.sh", "");
    sandbox.project_hook("session_end/sync-a.sh", "");
    sandbox.project_hook("session_end/claude/sync-b.sh", "");
    assert!(!sandbox.tenter(&["list"]).says("hint:"));

    sandbox.tenter(&["connect", "gemini", "codex", "pi"]).ok();
    sandbox.tenter(&["list"]).ok().matches_snapshot();
    sandbox.tenter(&["doctor"]).exits(1).findings_match_snapshot();
}

#[test]
fn hooks_that_are_connected_but_not_active_are_never_just_called_connected() {
    for (agent, file, content) in [
        ("claude", ".claude/settings.json", r#"{"disableAllHooks": true}"#),
        ("codex", ".codex/config.toml", ""),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", ".gemini/trustedFolders.json", "{}"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(sandbox.home.join(file), content);
        sandbox.tenter(&["connect", agent]).ok().matches_snapshot();
        sandbox.tenter(&["doctor"]).exits(1).saying(&["not active"]).findings_match_snapshot();
    }
}

#[test]
fn doctor_names_a_moved_binary_under_every_agent_and_connect_mends_it() {
    let sandbox = Sandbox::new();
    let agents = tenter::agents::names().join(" ");
    sandbox.shell(&format!(
        "mkdir ../old; ln -s ../bin/tenter ../old/tenter; ../old/tenter connect {agents}; rm -r \
         ../old"
    ));
    assert_eq!(
        sandbox.tenter(&["doctor"]).exits(1).stdout.matches("has moved or is gone").count(),
        tenter::agents::ALL.len()
    );

    sandbox.shell(&format!("tenter connect {agents}"));
    assert!(!sandbox.tenter(&["doctor"]).says("has moved"));
    assert_eq!(sandbox.shell("grep -rl /old/tenter ~ || true"), "");
}

#[test]
fn doctor_notes_an_agent_older_than_the_one_tested() {
    let sandbox = Sandbox::new();
    install(&sandbox, "claude", "2.0.1");
    sandbox.tenter(&["connect"]).ok();
    sandbox.tenter(&["doctor"]).ok().findings_match_snapshot();
}

#[test]
fn a_damaged_record_is_set_aside_and_named_and_its_session_goes_on() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("session_start/sync-a.sh", "exit 1");
    sandbox.at_start();
    sandbox.shell("for record in ~/.local/state/tenter/records/*.json; do : >$record; done");
    sandbox.at_prompt().assert_blocks("sync-a.sh");
    sandbox.tenter(&["doctor"]).exits(1).findings_match_snapshot();
}
