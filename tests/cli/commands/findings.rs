//! Nothing is a silent no-op: `list` and `doctor` name it, with a hint.

use crate::support::Sandbox;

/// A stand-in that only tells its version.
fn install(sandbox: &Sandbox, agent: &str, version: &str) {
    sandbox.script(sandbox.bin.join(agent), &format!("echo '{version} (stand-in)'"));
}

#[test]
fn a_script_that_would_not_do_its_job_is_named_by_both() {
    let late = format!("{}# tenter: timeout=5", "\n".repeat(10));
    for (script, source, said) in [
        ("tool_uses/a.sh", "", "did you mean `tool_use`"),
        ("PreToolUse/a.sh", "", "did you mean `tool_use`"),
        ("a.sh", "", "in no event's folder"),
        ("my event/a.sh", "", "not an event name"),
        ("tool_use/shel/a.sh", "", "did you mean `shell`"),
        ("user_message/shell/a.sh", "", "matches nothing"),
        ("tool_use/sync_a.sh", "", "close to `sync-`"),
        ("tool_use/Sync-a.sh", "", "close to `sync-`"),
        ("tool_use/10-sync-a.sh", "", "close to `sync-`"),
        ("all/sync-a.sh", "", "blocks nothing"),
        ("tool_use/a.sh", "#!/bin/nonesuch", "/bin/nonesuch is not installed"),
        ("tool_use/a.ps1", "", "pwsh is not installed"),
        ("tool_use/a", "#!/bin/sh", "chmod +x"),
        ("tool_use/a.sh", "# tenter: timout=5", "did you mean `timeout`"),
        ("tool_use/a.sh", "# tenter: timeout=soon", "timeout=60"),
        ("tool_use/a.sh", &late, "first 10 lines"),
    ] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.write(format!(".tenter/hooks/{script}"), source);
        sandbox.tenter(&["list"]).ok().saying(&[script, said, "hint:"]);
        sandbox.tenter(&["doctor"]).exits(1).saying(&[script, said, "1 problem."]);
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
    for (source, said) in [("exit 0", "is not trusted"), ("exit 1", "has changed")] {
        sandbox.project_hook("tool_use/sync-a.sh", source);
        sandbox.tenter(&["list"]).ok().saying(&[said, "tenter trust"]);
        sandbox.tenter(&["doctor"]).exits(1).saying(&[said, "tenter trust"]);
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
    let said = [
        "Gemini CLI cannot be stopped at permission_request",
        "Pi has no permission_request",
        "Codex waits only 3 s",
    ];
    assert_eq!(
        sandbox.tenter(&["list"]).ok().saying(&said).stdout.matches("Codex waits").count(),
        1
    );
    sandbox.tenter(&["doctor"]).exits(1).saying(&said);
}

#[test]
fn hooks_that_are_connected_but_not_active_are_never_just_called_connected() {
    for (agent, file, content, cause) in [
        ("claude", ".claude/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("codex", ".codex/config.toml", "", "reviewed"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "[features]"),
        ("gemini", ".gemini/trustedFolders.json", "{}", "does not trust"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(sandbox.home.join(file), content);
        sandbox.tenter(&["connect", agent]).ok().saying(&["not active", cause, "hint:"]);
        sandbox.tenter(&["doctor"]).exits(1).saying(&["not active", cause]);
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
    sandbox.tenter(&["doctor"]).ok().saying(&["older than the version tested"]);
}

#[test]
fn a_damaged_record_is_set_aside_and_named_and_its_session_goes_on() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("session_start/sync-a.sh", "exit 1");
    sandbox.at_start();
    sandbox.shell("for record in ~/.local/state/tenter/records/*.json; do : >$record; done");
    sandbox.at_prompt().assert_blocks("sync-a.sh");
    sandbox.tenter(&["doctor"]).exits(1).saying(&["set aside as damaged"]);
}
