//! An undo or a checkpoint that is killed at each step that changes a file, and a save in the
//! midst of an undo.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::support::tree::assert_same;
use crate::support::{Sandbox, processes, wait_for};

const CHANGING_CALLS: [&str; 7] =
    ["write", "rename", "unlink", "rmdir", "mkdir", "symlink", "chmod"];

#[test]
fn an_undo_killed_at_any_moment_loses_no_file_and_can_be_finished_or_reversed() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir -p d/e; echo deep >d/e/f; ln -s a link; echo file >to-folder");
    let before = sandbox.tree();
    sandbox.turn(
        "echo two >a; rm -r d link to-folder; echo file >d; mkdir to-folder; echo new \
        >to-folder/x; chmod 700 b",
    );
    let after = sandbox.tree();

    let mut half_done = 0;
    for call in CHANGING_CALLS {
        for number in 1.. {
            let inject = format!("inject=/^f?{call}:signal=KILL:when={number}");
            let run = sandbox
                .command("strace")
                .args(["-o", "/dev/null", "-e", &inject, "tenter", "undo", "--yes"])
                .run();
            let now = sandbox.tree();
            for (name, entry) in
                now.iter().filter(|(name, _)| !name.to_string_lossy().contains(".tenter-"))
            {
                let is_whole = [&before, &after].iter().any(|tree| tree.get(name) == Some(entry));
                assert!(
                    is_whole || entry.starts_with("40"),
                    "{inject}: {} is {entry}",
                    name.display()
                );
            }
            let is_half_done = now != before && now != after;
            half_done += usize::from(is_half_done);
            // The user finishes every other one, and thinks better of the rest.
            if now == after || (is_half_done && half_done % 2 == 0) {
                sandbox.undo(&[]).ok();
                assert_same(&sandbox.tree(), &before);
            }
            sandbox.undo(&["--redo"]).ok();
            assert_same(&sandbox.tree(), &after);
            if run.code != -1 {
                run.ok();
                break;
            }
        }
    }
    assert!(half_done >= 15, "only {half_done} were cut short");
}

#[test]
fn a_checkpoint_killed_at_any_moment_never_leads_to_a_wrong_undo() {
    let (sandbox, mut cut_short) = (Sandbox::with_checkpoints(), 0);
    for (event, call) in ["UserPromptSubmit", "Stop"]
        .into_iter()
        .flat_map(|event| [(event, "write"), (event, "rename")])
    {
        for number in 1..=14 {
            let send = |name: &str| {
                let message = json!({"hook_event_name": name, "session_id": "s1",
                    "cwd": sandbox.project, "prompt": "x"});
                let inject = format!(
                    "inject=/^{call}:signal=KILL:when={}",
                    if name == event { number } else { 999 }
                );
                let trace = ["-f", "-o", "../trace", "-e", &inject, "tenter", "hook", "claude"];
                sandbox.command("strace").args(trace).stdin(message.to_string()).run();
                sandbox.read("../trace").contains("killed by SIGKILL")
            };
            let mine = format!("mine before {event} {call} {number}");
            sandbox.write("a", &mine);
            cut_short += usize::from(send("UserPromptSubmit"));
            sandbox.runs("s1", "./script", "echo theirs >a");
            sandbox.write("b", &mine);
            cut_short += usize::from(send("Stop"));
            sandbox.at_stop();

            let undo = sandbox.undo(&[]);
            let wanted = if undo.code == 0 { &mine } else { "theirs\n" };
            assert_eq!(
                [sandbox.read("a"), sandbox.read("b")],
                [wanted, &mine],
                "{event} {call} {number}: {undo}"
            );
            assert!(undo.code == 0 || undo.says("cannot be undone"), "{undo}");
        }
    }
    assert!(cut_short >= 20, "only {cut_short} were cut short");
}

#[test]
fn a_file_that_is_saved_at_any_moment_of_an_undo_stays_and_is_named() {
    let mut in_the_midst = 0;
    for (name, save) in [
        ("a", "echo mine >a"),
        ("b", "echo mine >b"),
        ("made", "echo mine >../new; mv ../new made"),
    ] {
        for number in 1.. {
            let sandbox = Sandbox::with_checkpoints();
            sandbox.turn("echo two >a; rm b; echo new >made");
            let inject = format!("inject=/^rename:signal=STOP:when={number}");
            let trace =
                ["-o", "../trace", "-e", "/^rename", "-e", &inject, "tenter", "undo", "--yes"];
            let mut undo = sandbox.command("strace").args(trace).spawn();
            let is_stopped = || sandbox.read("../trace").contains("stopped by SIGSTOP");
            wait_for("a stop or the end", || {
                is_stopped() || undo.child.try_wait().unwrap().is_some()
            });
            if !is_stopped() {
                break;
            }
            let was_due = sandbox.read(name) != "one\n" && (name != "made" || sandbox.exists(name));
            sandbox.shell(save);
            // Each kind of rename is counted apart, so it may stop again.
            wait_for("the end", || {
                sandbox
                    .processes()
                    .into_iter()
                    .for_each(|pid| processes::signal(pid, rustix::process::Signal::CONT));
                undo.child.try_wait().unwrap().is_some()
            });
            let undo = undo.wait();
            assert_eq!(sandbox.read(name), "mine\n", "{inject}: {undo}");
            if was_due {
                undo.exits(3).saying(&[&format!("changed since the turn: {name}")]);
                in_the_midst += 1;
            }
            assert_eq!(sandbox.shell("ls -A | grep tenter- || :"), "");
        }
    }
    assert!(in_the_midst >= 6, "only {in_the_midst} were in the midst");
}
