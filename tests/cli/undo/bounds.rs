//! Checkpoints are bounded like the history.

use serde_json::json;

use crate::status::configure;
use crate::support::Sandbox;
use crate::support::tree::bytes_in;

fn turn_with_notices(sandbox: &Sandbox, session: &str, folder: &str, code: &str) -> Vec<String> {
    let message = json!({"session_id": session, "cwd": sandbox.path(folder), "prompt": "go on"});
    let mut call = super::bash(session, "./script");
    call["cwd"] = message["cwd"].clone();
    let prompt = sandbox.claude_sends("UserPromptSubmit", message.clone());
    sandbox.within_call(call, || drop(sandbox.shell(&format!("cd {folder}; {code}"))));
    let answers = [prompt, sandbox.claude_sends("Stop", message)];
    answers
        .iter()
        .map(|answer| answer.notice().to_owned())
        .filter(|notice| !notice.is_empty())
        .collect()
}

#[test]
fn old_turns_give_way_to_max_size_and_the_last_can_be_undone() {
    let sandbox = Sandbox::with_checkpoints();
    configure(&sandbox, "[history]\nmax_size = \"1 MiB\"");
    let mut notices = Vec::new();
    for _ in 0..12 {
        notices.extend(turn_with_notices(
            &sandbox,
            "s1",
            ".",
            "cp a ../last; head -c 200000 /dev/urandom >a",
        ));
        assert!(bytes_in(&sandbox.state("checkpoints")) < 1100 << 10);
    }
    assert!(notices.len() == 1 && notices[0].contains("older turns in"), "{notices:?}");
    // How many turns fit depends on how well git packs them.
    sandbox.undo(&["--turns", "6"]).exits(1).saying(&["has checkpoints of only", "max_size"]);
    sandbox.undo(&[]).ok();
    sandbox.shell("cmp a ../last");
}

#[cfg(target_os = "linux")]
#[test]
fn turns_older_than_keep_go_with_their_content() {
    let mut sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo old-secret >a");
    sandbox.turn("echo two >a");
    let objects = "git --git-dir \"$(echo ~/.local/state/tenter/checkpoints/*/git)\" cat-file \
        --batch-all-objects --batch";
    assert!(sandbox.shell(objects).contains("old-secret"));

    sandbox.start_commands_through(["faketime", "-f", "+40d"].map(str::to_owned).into());
    sandbox.turn("echo three >a");
    assert!(!sandbox.shell(objects).contains("old-secret"));
    sandbox.assert_refuses(&["--turns", "2"]);
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.lines("a"), ["two"]);
}

#[cfg(target_os = "linux")]
#[test]
fn what_an_undo_removed_outlasts_any_size_limit_until_keep_ends() {
    let mut sandbox = Sandbox::with_checkpoints();
    configure(&sandbox, "[history]\nmax_size = \"1 MiB\"");
    sandbox.shell(
        "mkdir ../other; for at in . ../other; do head -c 600000 /dev/urandom >$at/base; done",
    );
    sandbox.turn("head -c 300000 /dev/urandom >made; cp made ../wanted");
    sandbox.undo(&[]).ok();
    for (days, session, folder) in [(0, "s2", "."), (0, "s3", "../other"), (3, "s4", "../other")] {
        sandbox.start_commands_through(
            ["faketime", "-f", &format!("+{days}d")].map(str::to_owned).into(),
        );
        for _ in 0..4 {
            turn_with_notices(&sandbox, session, folder, "head -c 200000 /dev/urandom >churn");
        }
    }
    sandbox.undo(&["s1", "--redo"]).ok();
    sandbox.shell("cmp made ../wanted");

    sandbox.undo(&["s1"]).ok();
    sandbox.start_commands_through(["faketime", "-f", "+40d"].map(str::to_owned).into());
    turn_with_notices(&sandbox, "s5", ".", "rm churn");
    sandbox.undo(&["s1", "--redo"]).exits(1);
}

#[test]
fn projects_whose_own_files_fill_the_room_keep_their_small_turns() {
    let sandbox = Sandbox::with_checkpoints();
    configure(&sandbox, "[history]\nmax_size = \"1 MiB\"");
    sandbox.shell(
        "mkdir ../other; for at in . ../other; do head -c 600000 /dev/urandom >$at/base; done",
    );
    for number in 0..6 {
        for (session, folder) in [("s1", "."), ("s2", "../other")] {
            assert_eq!(
                turn_with_notices(&sandbox, session, folder, &format!("echo {number} >a")),
                [""; 0]
            );
        }
    }
    sandbox.undo(&["--turns", "6"]).ok();
    assert_eq!(sandbox.lines("a"), ["one"]);
}

#[test]
fn a_project_that_gave_way_to_another_says_so_once() {
    let sandbox = Sandbox::with_checkpoints();
    configure(&sandbox, "[history]\nmax_size = \"1 MiB\"");
    sandbox.shell(
        "mkdir ../other; for at in . ../other; do head -c 600000 /dev/urandom >$at/base; done",
    );
    sandbox.turn("echo two >a");
    let earlier =
        (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(72)).strftime("%Y%m%d%H%M");
    sandbox.shell(&format!(
        "TZ=UTC touch -t {earlier} ~/.local/state/tenter/checkpoints/*/turns.json"
    ));
    turn_with_notices(&sandbox, "s2", "../other", "echo 1 >a");
    sandbox.assert_refuses(&["s1"]);
    assert!(turn_with_notices(&sandbox, "s3", ".", "echo 3 >a")[0].contains("older turns in"));
    assert_eq!(turn_with_notices(&sandbox, "s4", ".", "echo 4 >a"), [""; 0]);
}

#[test]
fn the_largest_files_are_left_out_of_a_project_that_does_not_fit() {
    let sandbox = Sandbox::with_checkpoints();
    configure(&sandbox, "[history]\nmax_size = \"1 MiB\"");
    sandbox.shell("head -c 500000 /dev/urandom >medium; head -c 700000 /dev/urandom >large");
    assert!(
        turn_with_notices(&sandbox, "s1", ".", "rm medium large")[0].contains("the largest 1 file")
    );
    sandbox.undo(&[]).ok().matches_snapshot();
    assert!(sandbox.exists("medium"));
}
