//! `test`, `emit` and `why`.

use serde_json::json;

use crate::scene::{note, refuse, until};
use crate::support::Sandbox;

#[test]
fn test_waits_for_async_scripts_shows_each_ones_output_and_touches_no_status() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "echo \"judged $TENTER_COMMAND\"");
    sandbox.project_hook("tool_use/b.sh", "sleep 0.2; echo late >&2; exit 5");
    sandbox.tenter(&["test", "tool_use"]).ok().matches_snapshot();
    assert!(!sandbox.state("records").exists() && sandbox.event_names().is_empty());

    assert!(!sandbox.tenter(&["test", "tool_use", "b"]).ok().matches_snapshot().says("judged"));
}

#[test]
fn flags_adjust_the_sample() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "all/a.sh",
        &note("$TENTER_AGENT $TENTER_TOOL $TENTER_COMMAND$TENTER_PATHS$(tenter get prompt)"),
    );
    for (args, seen) in [
        (&["tool_use", "--command", "-rf x"][..], "claude shell -rf x".to_owned()),
        (
            &["tool_use", "--path", "a/../.env", "--agent", "pi"],
            format!("pi edit {}", sandbox.path(".env").display()),
        ),
        (&["user_message", "--prompt", "hello"], "claude  hello".to_owned()),
        (
            &["tool_use", "--data", r#"{"agent":"omp","tool":{"kind":"shell","command":"x"}}"#],
            "omp shell x".to_owned(),
        ),
    ] {
        sandbox.tenter_with(&["test"]).args(args).run().ok();
        assert_eq!(sandbox.notes(), [seen]);
    }
}

#[test]
fn test_shows_the_verdict_as_the_named_agent_would_take_it() {
    let sandbox = Sandbox::with_live_tree();
    sandbox
        .project_hook("tool_use/sync-a.sh", "tenter reply --ask sure --context hint --command ls");
    sandbox.tenter(&["test", "tool_use"]).ok().matches_snapshot();
    sandbox.tenter(&["test", "tool_use", "--agent", "codex"]).ok().matches_snapshot();
    sandbox.project_hook("tool_use/sync-a.sh", "tenter reply --allow");
    sandbox.tenter(&["test", "tool_use", "--agent", "gemini"]).ok().matches_snapshot();
}

#[test]
fn emit_exits_with_the_reason_and_waits_for_no_async_script() {
    let sandbox = Sandbox::with_live_tree();
    sandbox
        .project_hook("deploy/sync-a.sh", &format!("test -e open || {{ {}; }}", refuse("frozen")));
    sandbox.project_hook("deploy/b.sh", &format!("{}; {}", until("go"), note("deployed")));
    sandbox.project_hook("hook_failed/c.sh", &note("$(tenter get failed_event) failed"));
    assert_eq!(sandbox.tenter(&["emit", "deploy"]).exits(1).stderr, "blocked: sync-a.sh: frozen\n");
    assert_eq!(sandbox.wait_for_notes(1), ["deploy failed"]);

    sandbox.write("open", "");
    sandbox.tenter(&["emit", "deploy"]).ok();
    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(sandbox.wait_for_notes(1), ["deployed"]);
}

#[test]
fn a_misspelt_event_is_named() {
    let sandbox = Sandbox::with_live_tree();
    for args in [&["emit", "tool_uze"][..], &["test", "tool_uze"], &["list", "--event", "tool_uze"]]
    {
        sandbox.tenter(args).ok().matches_snapshot();
    }
}

#[test]
fn why_shows_each_script_and_what_the_agent_was_told() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.tenter(&["why"]).ok().matches_snapshot();
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.project_hook("tool_use/b.sh", "");
    sandbox.at_prompt();
    sandbox.before_command("rm x");
    sandbox.claude_sends("SessionStart", json!({"session_id": "later", "source": "startup"}));

    sandbox.tenter(&["why", "s1"]).ok().saying(&[
        "claude  s1",
        "running (working)",
        "user_message  go on",
        "tool_use  rm x  blocked",
        "tool_use/sync-a.sh  exit 1",
        "skipped: a gate failed",
        r#""permissionDecision":"deny""#,
    ]);
    sandbox.tenter(&["why"]).ok().matches_snapshot();
}
