//! `notify` and `session-ref`.

use super::{WORKING, send};
use crate::support::{Sandbox, Tmux};

#[test]
fn outside_a_pane_both_do_nothing_and_say_nothing() {
    let sandbox = Sandbox::new();
    for args in [["notify", "--status", "running"], ["session-ref", "--agent-session", "x"]] {
        let output = sandbox.tenter(&args).ok();
        assert_eq!(output.stdout + &output.stderr, "");
    }
    assert!(!sandbox.home.join(".local").exists());
}

#[test]
fn the_pane_is_the_flag_s_then_tenter_s_then_sirio_s_then_tmux_s() {
    let variables = [("TENTER_PANE_ID", "own"), ("SIRIO_PANE_ID", "sirio"), ("TMUX_PANE", "%7")];
    for (skipped, flag, pane) in [
        (0, &["--session", "named"][..], "named"),
        (0, &[], "own"),
        (1, &[], "sirio"),
        (2, &[], "%7"),
    ] {
        let sandbox = Sandbox::new();
        let notify = sandbox.tenter_with(&["notify", "--status", "running"]).args(flag);
        assert_eq!(
            variables[skipped..]
                .iter()
                .fold(notify, |run, (name, value)| run.env(name, value))
                .run()
                .ok()
                .stdout,
            ""
        );
        let row = &sandbox.statuses().wait_for(&["working"])[0];
        assert_eq!(
            (row["pane"].as_str(), row["source"].as_str(), row["guarded"].as_bool()),
            (Some(pane), Some("notify"), Some(false))
        );
    }
}

#[test]
fn each_status_reaches_the_pane_s_one_record() {
    let sandbox = Sandbox::new();
    for status in ["running", "needs-input", "error", "done", "running"] {
        sandbox.tenter(&["notify", "--session", "p", "--status", status]).ok();
        let rows = sandbox.statuses().rows();
        assert!(rows.len() == 1 && rows[0]["status"] == status, "{rows:?}");
    }
}

#[test]
fn wrong_usage_is_refused_with_the_right_words() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["notify", "--status", "busy"]).exits(2).matches_snapshot();
    for other in [
        &["--session", "p"][..],
        &["--status", "done"],
        &["--agent-session", "s"],
        &["--stdin-json"],
    ] {
        sandbox
            .tenter_with(&["notify", "--title", "t"])
            .args(other)
            .run()
            .exits(2)
            .matches_snapshot();
    }
    sandbox.tenter(&["notify"]).exits(2);
    sandbox.tenter(&["notify", "--status", "done", "--body", "b"]).exits(2);
}

#[test]
fn three_ways_bind_a_pane_to_a_session() {
    let sandbox = Sandbox::new();
    let session = || sandbox.statuses().wait_for(&["working"])[0]["session"].clone();
    let notify = || sandbox.tenter_with(&["notify", "--session", "p", "--status", "running"]);
    notify().args(["--agent-session", "a"]).run().ok();
    assert_eq!(session(), "a");
    notify().arg("--stdin-json").stdin(r#"{"session_id": "b"}"#).run().ok();
    assert_eq!(session(), "b");
    notify().arg("--stdin-json").stdin("{").run().ok().matches_snapshot();
    sandbox.tenter(&["session-ref", "--session", "p", "--agent-session", "c"]).ok();
    assert_eq!(session(), "c");
}

#[test]
fn a_bound_pane_and_its_session_s_hooks_make_one_record_in_either_order() {
    let sandbox = Sandbox::new();
    let bind = |pane, session| {
        sandbox.tenter(&["session-ref", "--session", pane, "--agent-session", session]).ok()
    };
    bind("first", "a");
    send(&sandbox, "a", &WORKING);
    send(&sandbox, "b", &WORKING);
    bind("second", "b");
    let rows = sandbox.statuses().wait_for(&["working", "working"]);
    let mut pairs: Vec<String> = rows
        .iter()
        .map(|row| format!("{} {} {}", row["agent"], row["session"], row["pane"]))
        .collect();
    pairs.sort();
    assert_eq!(pairs, [r#""claude" "a" "first""#, r#""claude" "b" "second""#]);

    // An agent inside that pane reports its own end, and the pane's session runs on.
    sandbox
        .tenter(&["notify", "--session", "first", "--status", "done", "--agent-session", "nested"])
        .ok();
    assert_eq!(sandbox.statuses().words(), ["working", "working"]);
}

#[test]
fn the_id_of_a_pane_still_names_the_session_that_took_its_place() {
    let sandbox = Sandbox::new();
    sandbox
        .tenter(&["notify", "--session", "p", "--status", "running", "--agent-session", "a"])
        .ok();
    let id = || sandbox.statuses().wait_for(&["working"])[0]["id"].as_str().unwrap().to_owned();
    let former = id();
    send(&sandbox, "a", &WORKING);
    let current = id();
    assert_ne!(former, current);
    assert_eq!(sandbox.tenter(&["why", &former, "--json"]).ok().json()["session"]["id"], current);
    assert!(sandbox.tenter(&["wait", &former, "--for", "running"]).ok().says(&current));
}

#[test]
fn a_record_of_a_tmux_pane_ends_with_the_pane() {
    let sandbox = Sandbox::new();
    let tmux = Tmux::start(&sandbox);
    let pane = tmux.new_window();
    pane.enter("tenter notify --status running");
    assert_eq!(sandbox.statuses().wait_for(&["working"])[0]["pane"], pane.id);
    tmux.run(&["kill-pane", "-t", &pane.id]);
    sandbox.statuses().wait_for(&["lost"]);
}
