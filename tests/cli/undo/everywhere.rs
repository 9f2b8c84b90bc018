//! Checkpoints are on by default, so they must be safe everywhere. The user hears once what cannot
//! be undone.

use serde_json::json;

use super::{SCRIPT, bash};
#[cfg(target_os = "linux")]
use crate::reliability::machine::isolate;
use crate::scene::{assert_has, until};
use crate::support::{Sandbox, wait_for};

/// Has `git` run this first.
fn wrap_git(sandbox: &Sandbox, code: &str) {
    let git = sandbox.shell("command -v git");
    sandbox.script(sandbox.bin.join("git"), &format!("{code}\nexec {} \"$@\"", git.trim()));
}

/// All that the user is told in two turns, none of whose steps is stopped.
fn notices_of_two_turns(sandbox: &Sandbox, cwd: &std::path::Path) -> Vec<String> {
    let events = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];
    let mut message = bash("s1", SCRIPT);
    message["cwd"] = json!(cwd);
    let answers =
        events.iter().chain(&events).map(|event| sandbox.claude_sends(event, message.clone()));
    let notices = answers
        .inspect(|answer| assert_ne!(answer.decision(), "block"))
        .map(|answer| answer.notice().to_owned());
    notices.filter(|notice| !notice.is_empty()).collect()
}

#[track_caller]
fn assert_told_once(notices: &[String], cause: &str) {
    assert_eq!(notices.len(), 1, "{notices:?}");
    assert_has(&notices[0], &["cannot be undone", cause]);
}

#[test]
fn the_home_folder_is_not_copied_but_a_repository_below_it_is() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "cd; git init -q; echo private >diary; git init -q code/shop; echo one >code/shop/a",
    );
    assert_told_once(&notices_of_two_turns(&sandbox, &sandbox.home), "~ is not a project");
    assert!(!sandbox.state("checkpoints").exists());
    sandbox.tenter_with(&["undo"]).cwd(&sandbox.home).run().exits(1).matches_snapshot();

    let (file, here) = (sandbox.home.join("code/shop/a"), json!({"cwd": sandbox.home}));
    sandbox.claude_sends("UserPromptSubmit", here.clone()).assert_silent();
    let edit =
        json!({"cwd": sandbox.home, "tool_name": "Write", "tool_input": {"file_path": file}});
    sandbox.within_call(edit, || drop(sandbox.write(&file, "two")));
    sandbox.claude_sends("Stop", here).assert_silent();
    sandbox.tenter_with(&["undo", "--yes"]).cwd(&sandbox.home).run().ok();
    assert_eq!(sandbox.lines(file), ["one"]);
}

#[test]
fn a_folder_that_many_programs_share_is_not_copied() {
    for folder in ["..", "../tmp"] {
        let sandbox = Sandbox::new();
        assert_told_once(
            &notices_of_two_turns(&sandbox, &sandbox.path(folder)),
            "is not a project",
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_with_too_many_files_is_looked_at_once() {
    let mut sandbox = Sandbox::new();
    // Links to a few files are quick to make.
    let fill = "mkdir -p vast; mount -t tmpfs -o nr_inodes=0 none vast; cd vast; mkdir 0; (cd 0; \
        seq 5100 | xargs touch); for n in $(seq 199); do cp -al 0 $n; done";
    let _disk = isolate(&mut sandbox, fill);
    let mut notices = notices_of_two_turns(&sandbox, &sandbox.project);
    sandbox.undo(&[]).exits(1).matches_snapshot();
    let message =
        json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": sandbox.project});
    let trace = ["-f", "-e", "statx", "-o", "../trace", "tenter", "hook", "claude"];
    notices.extend(
        Some(
            sandbox
                .command("strace")
                .args(trace)
                .stdin(message.to_string())
                .run()
                .answer()
                .notice()
                .to_owned(),
        )
        .filter(|notice| !notice.is_empty()),
    );
    // One answer can carry several.
    let all = notices.iter().flat_map(|notice| notice.lines());
    let notices: Vec<_> =
        all.filter(|line| !line.contains("secret files")).map(str::to_owned).collect();
    assert_told_once(&notices, "more than 250,000");
    assert!(sandbox.lines("../trace").len() < 1000);
}

#[test]
fn without_git() {
    let mut sandbox = Sandbox::with_checkpoints();
    sandbox.set_env("PATH", sandbox.bin.clone());
    assert_told_once(&notices_of_two_turns(&sandbox, &sandbox.project), "git is not installed");
    sandbox.undo(&[]).exits(1).matches_snapshot();
}

#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_is_nearly_full_is_not_filled() {
    let mut sandbox = Sandbox::with_checkpoints();
    sandbox.shell("head -c 900000 /dev/urandom >large");
    let _disk = isolate(&mut sandbox, "mkdir ~/.local; mount -t tmpfs -o size=1m none ~/.local");
    assert_told_once(&notices_of_two_turns(&sandbox, &sandbox.project), "too full");
    assert!(sandbox.shell("du -sk ~/.local | cut -f1").trim().parse::<u32>().unwrap() < 200);

    sandbox.shell("rm large");
    sandbox.turn("echo two >a");
    sandbox.undo(&[]).ok();
}

#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_fills_up_takes_no_earlier_turn_and_no_file_with_it() {
    let mut sandbox = Sandbox::with_checkpoints();
    let _disk = isolate(&mut sandbox, "mkdir ~/.local; mount -t tmpfs -o size=1m none ~/.local");
    sandbox.turn("echo two >a");
    sandbox.shell("cat /dev/zero >~/.local/filler 2>/dev/null || :; echo mine >b");
    assert!(
        notices_of_two_turns(&sandbox, &sandbox.project)
            .iter()
            .any(|notice| notice.contains("cannot be undone"))
    );
    sandbox.undo(&["--all"]).exits(1);
    sandbox.shell("rm ~/.local/filler");
    sandbox.at_stop();
    sandbox.undo(&["--all"]).ok();
    assert_eq!(sandbox.shell("cat a b"), "one\nmine\n");
}

#[test]
fn on_a_slow_disk_the_prompt_goes_on_and_only_a_call_that_may_write_waits() {
    let sandbox = Sandbox::with_checkpoints();
    wrap_git(&sandbox, &until("go"));
    sandbox.at_prompt().assert_silent();
    sandbox.before_file_tool("Read", "a").assert_silent();
    sandbox.runs("s1", "git log | head", ":");

    let mut call = bash("s1", SCRIPT);
    (call["hook_event_name"], call["cwd"]) = (json!("PreToolUse"), json!(sandbox.project));
    let mut hook = sandbox.tenter_with(&["hook", "claude"]).stdin(call.to_string()).spawn();
    wait_for("the call", || sandbox.shell("tenter history").contains(SCRIPT));
    assert!(hook.child.try_wait().unwrap().is_none());
    sandbox.shell("touch ~/go");
    assert_eq!(hook.wait().ok().stdout, "");
    sandbox.write("a", "two");
    sandbox.claude_sends("PostToolUse", call);
    sandbox.at_stop();
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.lines("a"), ["one"]);
}

#[test]
fn on_a_disk_that_hangs_the_turn_goes_on_without_a_checkpoint() {
    let sandbox = Sandbox::with_checkpoints();
    wrap_git(&sandbox, &until("go"));
    assert_told_once(&notices_of_two_turns(&sandbox, &sandbox.project), "took too long");
    sandbox.shell("touch ~/go");
    sandbox.assert_refuses(&["--all"]);
    sandbox.turn("echo two >a");
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.lines("a"), ["one"]);
}

/// There, a file or folder of the image is born anew when it is first written.
#[cfg(target_os = "linux")]
#[test]
fn a_project_in_a_containers_image_goes_back() {
    let mut sandbox = Sandbox::with_checkpoints();
    sandbox.shell(
        "mkdir d data; echo one >d/c; echo 1,2 >data/7.csv; echo data >.gitignore; echo \
         KEY=in-clear >.env",
    );
    let mount = format!(
        "mkdir ~/disk; mount -t tmpfs none ~/disk; cd ~/disk; mkdir upper work; cp -a {0} image
         mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work,userxattr none {0}",
        sandbox.project.display()
    );
    let _container = isolate(&mut sandbox, &mount);
    sandbox.turn("rm a d/c; echo new >d/new; git add d/new");
    let undo = sandbox.undo(&[]).ok();
    assert!(!undo.says("stay"), "{undo}");
    assert_eq!(sandbox.shell("cat a d/c; ls d"), "one\none\nc\n");

    sandbox.turn("mv data/7.csv sample.csv; mv .env settings; echo B=2 >>settings");
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("cat sample.csv settings"), "1,2\nKEY=in-clear\nB=2\n");
    let objects = "git --git-dir ~/.local/state/tenter/checkpoints/*/git cat-file \
        --batch-all-objects --batch";
    assert!(!sandbox.shell(objects).contains("in-clear"));
}
