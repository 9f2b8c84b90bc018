//! The ways past a gate: `allow`, and `off` for a while or in one session.

use serde_json::json;

use crate::scene::{assert_has, refuse};
use crate::support::{Sandbox, Tmux};

fn guarded() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", &refuse("from-a"));
    sandbox
}

#[cfg(target_os = "linux")]
impl Sandbox {
    fn decision_later(&self, offset: &str, command: &str) -> String {
        let hook = self.command("faketime").args(["-f", offset, "tenter", "hook", "claude"]);
        let message = json!({
            "hook_event_name": "PreToolUse", "session_id": "s1", "cwd": self.project,
            "tool_name": "Bash", "tool_input": {"command": command},
        });
        self.answer_of(hook.stdin(message.to_string())).decision().to_owned()
    }
}

#[test]
fn a_pass_is_for_that_call_folder_and_session_and_works_once() {
    let sandbox = guarded();
    sandbox.tenter(&["allow"]).exits(1).matches_snapshot();
    let notice = sandbox.before_command("deploy").way_through().to_owned();
    assert!(notice.contains("`tenter allow r"), "{notice}");
    assert!(
        sandbox.tenter(&["why"]).says(notice.trim_start_matches("Tenter: ").trim_end_matches('.'))
    );
    sandbox.tenter(&["allow", "s1"]).ok().matches_snapshot();
    sandbox.tenter(&["allow"]).exits(1).matches_snapshot();

    sandbox.before_command("deploy --force").assert_blocks("from-a");
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "deploy"}});
    for (field, value) in [("session_id", json!("s2")), ("cwd", json!(sandbox.home))] {
        let mut elsewhere = call.clone();
        elsewhere[field] = value;
        sandbox.claude_sends("PreToolUse", elsewhere).assert_blocks("from-a");
    }
    let passed = sandbox.before_command("deploy");
    assert!(
        passed.decision() == "pass" && passed.context().contains("The user has allowed"),
        "{}",
        passed.0
    );
    sandbox.before_command("deploy").assert_blocks("from-a");
}

#[test]
fn a_pass_for_an_edit_is_for_that_content() {
    let sandbox = guarded();
    let write = |content| {
        sandbox.claude_sends(
            "PreToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": "/f", "content": content}}),
        )
    };
    write("seen").assert_blocks("from-a");
    sandbox.tenter(&["allow"]).ok().matches_snapshot();
    write("unseen").assert_blocks("from-a");
    assert_eq!(write("seen").decision(), "pass");
}

#[test]
fn a_pass_lifts_one_gate_and_outlasts_another_s_block() {
    let sandbox = guarded();
    sandbox.user_hook("tool_use/sync-b.sh", &refuse("from-b"));
    sandbox.before_command("deploy").assert_blocks("from-a");
    sandbox.tenter(&["allow"]).ok();
    sandbox.before_command("deploy").assert_blocks("from-b");
    sandbox.tenter(&["allow"]).ok();
    assert_eq!(sandbox.before_command("deploy").decision(), "pass");
    sandbox.before_command("deploy").assert_blocks("from-a");
    sandbox.tenter(&["allow"]).ok();
    sandbox.before_command("deploy").assert_blocks("from-b");
}

#[test]
#[cfg(target_os = "linux")]
fn a_pass_lasts_ten_minutes() {
    for (offset, decision) in [("+9m", "pass"), ("+11m", "block")] {
        let sandbox = guarded();
        sandbox.before_command("deploy");
        sandbox.tenter(&["allow"]).ok();
        assert_eq!(sandbox.decision_later(offset, "deploy"), decision);
    }
}

#[test]
fn a_final_gate_yields_only_to_off() {
    let sandbox = guarded();
    sandbox.before_command("deploy");
    sandbox.tenter(&["allow"]).ok();
    sandbox.user_hook("tool_use/sync-a.sh", &format!("# tenter: mode=final\n{}", refuse("from-a")));
    let answer = sandbox.before_command("deploy");
    answer.assert_blocks("from-a");
    sandbox.tenter(&["allow"]).exits(1).matches_snapshot();
    sandbox.shell(answer.way_through().split('`').nth(3).unwrap());
    assert_eq!(sandbox.before_command("deploy").decision(), "pass");
}

#[test]
fn blocks_are_counted_until_the_next_turn_and_a_refused_prompt_has_a_way_too() {
    let sandbox = guarded();
    let blocked = || sandbox.statuses().rows()[0]["blocked"].clone();
    sandbox.at_prompt();
    for command in ["a", "b"] {
        sandbox.before_command(command);
    }
    sandbox.at_stop();
    assert_eq!(blocked(), 2);
    sandbox.user_hook("user_message/sync-no.sh", &refuse("no"));
    assert!(sandbox.at_prompt().way_through().contains("tenter off --session"));
    assert_eq!(blocked(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn off_can_be_for_a_while_or_for_one_session() {
    let sandbox = guarded();
    sandbox.before_command("x");
    for place in [&[][..], &["--session", "s1"]] {
        sandbox.tenter(&[&["off", "--for", "5m"], place].concat()).ok().matches_snapshot();
        sandbox.tenter(&["status"]).saying(&["Tenter is off"]);
        assert_eq!(sandbox.statuses().rows()[0]["gates"], 0);
        assert_eq!(
            ["+4m", "+6m"].map(|offset| sandbox.decision_later(offset, "x")),
            ["pass", "block"]
        );
        sandbox.tenter(&["on"]).ok();
        sandbox.before_command("x").assert_blocks("from-a");
    }
    sandbox.tenter(&["off", "--session", "s1"]).ok();
    sandbox
        .claude_sends("PreToolUse", json!({"session_id": "s2", "tool_name": "Bash"}))
        .assert_blocks("from-a");
    assert_eq!(sandbox.decision_later("+400d", "x"), "pass");
    sandbox.tenter(&["on", "--session", "s1"]).ok();
    sandbox.before_command("x").assert_blocks("from-a");

    sandbox.tenter(&["off", "--for", "1m"]).ok();
    sandbox.tenter(&["off"]).ok();
    assert_eq!(sandbox.decision_later("+2m", "x"), "pass");
    sandbox.tenter(&["off", "--for", "soon"]).exits(2).matches_snapshot();
    sandbox.tenter(&["off", "--session", "nobody"]).exits(1).matches_snapshot();
}

fn with_two_blocks() -> Sandbox {
    let sandbox = guarded();
    sandbox.before_command("deploy");
    let call = json!({"session_id": "s2", "cwd": sandbox.home, "tool_name": "Bash",
        "tool_input": {"command": "wipe"}});
    sandbox.claude_sends("PreToolUse", call).assert_blocks("from-a");
    sandbox
}

#[test]
fn without_a_terminal_a_bare_allow_does_not_choose_among_blocked_calls() {
    let sandbox = with_two_blocks();
    sandbox.tenter(&["allow"]).exits(1).matches_snapshot();
    sandbox.tenter(&["allow", "--revoke"]).exits(1).matches_snapshot();
}

#[test]
fn on_a_terminal_a_bare_allow_shows_the_call_and_asks() {
    let sandbox = with_two_blocks();
    let pane = Tmux::start(&sandbox).new_window();
    for (typed, said, revoked) in [("", "nothing was allowed", 1), ("y", "Allowed once", 0)] {
        pane.enter("clear; tenter allow");
        pane.wait_for("the question", || pane.screen().ends_with("[y/N]"));
        assert_has(&pane.screen(), &["Blocked in ~", "$ wipe", "from-a"]);
        pane.enter(typed);
        pane.wait_for_text(said);
        sandbox.tenter(&["allow", "--revoke", "s2"]).exits(revoked);
    }
}

#[test]
fn a_pass_can_be_taken_back_until_it_is_used() {
    let sandbox = with_two_blocks();
    sandbox.shell("tenter allow s1; tenter allow s2");
    let revoked = sandbox.tenter(&["allow", "--revoke", "s1"]).ok();
    assert!(revoked.says("deploy") && !revoked.says("wipe"), "{revoked}");
    sandbox.before_command("deploy").assert_blocks("from-a");
    sandbox.tenter(&["allow", "--revoke"]).ok().matches_snapshot();

    sandbox.tenter(&["allow", "s1"]).ok();
    assert_eq!(sandbox.before_command("deploy").decision(), "pass");
    sandbox.tenter(&["allow", "--revoke", "s1"]).exits(1);
}
