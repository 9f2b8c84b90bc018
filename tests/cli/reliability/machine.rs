//! A machine in a bad way: gates still block, the agent stays usable, and `doctor` names the cause.

use serde_json::json;

use crate::scene::refuse;
use crate::support::{Sandbox, wait_for};
#[cfg(target_os = "linux")]
use crate::{scene::assert_has, support::sandbox::Running};

fn guarded() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_use/shell/sync-a.sh",
        &format!(
            "[ $(tenter get tool.command) = ls ] || {{ {}; }}; tenter reply --context judged",
            refuse("no")
        ),
    );
    sandbox
}

#[track_caller]
fn assert_gated_and_usable(sandbox: &Sandbox) {
    sandbox.before_command("rm").assert_blocks("sync-a.sh: no");
    // No journal can show here that the gate was asked, so it says so itself.
    assert_eq!(sandbox.before_command("ls").context(), "judged");
    for answer in
        [sandbox.at_start(), sandbox.at_prompt(), sandbox.before_command("ls"), sandbox.at_stop()]
    {
        assert!(matches!(answer.decision(), "pass" | "unjudged"), "{}", answer.0);
    }
}

/// Gives every later command mounts and a host name of the sandbox's own, set up by `code`.
#[cfg(target_os = "linux")]
pub fn isolate(sandbox: &mut Sandbox, code: &str) -> Running {
    let hold = format!("{code}; echo ready; exec sleep 86400");
    let mut holder = sandbox.command("unshare").args(["-rmu", "sh", "-ec", &hold]).spawn();
    wait_for("the namespace", || {
        !holder.stdout().is_empty() || holder.child.try_wait().unwrap().is_some()
    });
    assert!(holder.stdout() == "ready\n", "this test needs `unshare -rmu`:\n{}", holder.wait());
    let enter =
        format!("nsenter -t {} -m -u -U --preserve-credentials env --chdir", holder.child.id());
    sandbox.start_commands_through(
        enter
            .split(' ')
            .map(str::to_owned)
            .chain([sandbox.project.display().to_string()])
            .collect(),
    );
    holder
}

/// Moves the home, the project and the folder for temporary files onto one small disk.
#[cfg(target_os = "linux")]
const SMALL_DISK: &str = "tenter list >/dev/null; cd ..; mkdir disk; mount -t tmpfs -o size=1m \
    none disk; cp -a home project tmp disk; for name in home project tmp; do mount --bind \
    disk/$name $name; done";
#[cfg(target_os = "linux")]
const FILL: &str = "cat /dev/zero >>~/filler 2>/dev/null || true";

#[cfg(target_os = "linux")]
#[track_caller]
fn assert_retries_end(sandbox: &Sandbox) {
    let stop = |again| {
        sandbox.claude_sends("Stop", json!({"session_id": "s2", "stop_hook_active": again}))
    };
    stop(false).assert_blocks("red");
    assert!((0..4).any(|_| stop(true).notice().contains("gave up")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk() {
    let mut sandbox = guarded();
    sandbox.project_hook(
        "agent_complete/sync-b.sh",
        &format!("[ $2 = s1 ] || {{ {}; }}", refuse("red")),
    );
    sandbox.write(sandbox.home.join(".claude/settings.json"), "{}");
    let _disk = isolate(&mut sandbox, &format!("{SMALL_DISK}; {FILL}"));

    assert_has(sandbox.at_start().notice(), &["No space left", "tenter doctor"]);
    assert_gated_and_usable(&sandbox);
    assert_retries_end(&sandbox);
    sandbox.tenter(&["doctor"]).exits(1).saying(&["the disk is full"]);
    sandbox.tenter(&["connect", "claude"]).exits(1).saying(&["No space left"]);
    assert_eq!(sandbox.shell("cat ~/.claude/settings.json; rm ~/filler"), "{}");

    assert_gated_and_usable(&sandbox);
    sandbox.tenter(&["doctor"]).ok();
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_a_cd_escapes_no_gate_in_silence() {
    let mut sandbox = guarded();
    let _disk = isolate(&mut sandbox, &format!("{SMALL_DISK}; {FILL}"));
    sandbox.at_start();
    let elsewhere =
        json!({"cwd": sandbox.root, "tool_name": "Bash", "tool_input": {"command": "rm"}});

    assert_has(
        sandbox.claude_sends("PreToolUse", elsewhere.clone()).notice(),
        &["may miss that project's gates"],
    );

    sandbox.set_env("CLAUDE_PROJECT_DIR", sandbox.project.clone());
    sandbox.claude_sends("PreToolUse", elsewhere).assert_blocks("sync-a.sh: no");
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_home() {
    let mut sandbox = guarded();
    sandbox.project_hook(
        "agent_complete/sync-b.sh",
        &format!("[ $2 = s1 ] || {{ {}; }}", refuse("red")),
    );
    sandbox.at_prompt();
    let _disk = isolate(&mut sandbox, &format!("{SMALL_DISK}; mount -o remount,ro disk"));

    assert_gated_and_usable(&sandbox);
    assert_retries_end(&sandbox);
    sandbox.tenter(&["doctor"]).exits(1).saying(&["Read-only file system", "XDG_STATE_HOME"]);
}

#[test]
fn a_missing_home_is_not_made_anew_as_that_would_forget_every_approval() {
    for (is_set, cause) in [(true, "does not exist"), (false, "HOME is not set")] {
        let mut sandbox = guarded();
        sandbox.shell("mv ~ ../unmounted");
        if !is_set {
            sandbox.unset_env("HOME");
        }
        for answer in [
            sandbox.at_start(),
            sandbox.at_prompt(),
            sandbox.before_file_tool("Read", "a"),
            sandbox.at_stop(),
        ] {
            assert_eq!(answer.decision(), "unjudged");
        }
        sandbox.before_command("rm").assert_blocks(cause);
        sandbox.tenter(&["doctor"]).exits(1).saying(&[cause]);
        assert!(!sandbox.home.exists());
    }
}

#[test]
fn a_deleted_working_folder() {
    let sandbox = guarded();
    let mut call: serde_json::Value = serde_json::from_str(&sandbox.call_text("rm")).unwrap();
    call["cwd"] = json!(sandbox.path("gone"));
    let inside = |command: &str| {
        sandbox
            .command("sh")
            .args(["-c", &format!("mkdir gone; cd gone; rmdir ../gone; tenter {command}")])
            .stdin(call.to_string())
            .run()
    };
    inside("hook claude").answer().assert_blocks("sync-a.sh: no");
    inside("doctor").exits(1).saying(&["the working folder is gone"]);

    sandbox.user_hook("tool_use/sync-mine.sh", &refuse("mine"));
    sandbox.before_command_in("../gone/too").assert_blocks("mine");
}

#[cfg(target_os = "linux")]
#[test]
fn a_clock_set_back() {
    let mut sandbox = guarded();
    sandbox.start_commands_through(["faketime", "-f", "+400d"].map(str::to_owned).into());
    assert_gated_and_usable(&sandbox);

    sandbox.start_commands_through(Vec::new());
    assert_gated_and_usable(&sandbox);
    sandbox.tenter(&["doctor"]).ok().saying(&["clock was set back"]);
    assert_eq!(sandbox.tenter(&["why", "--json"]).json()["session"]["reason"], "finished");
}

#[cfg(target_os = "linux")]
#[test]
fn a_home_shared_by_two_hosts() {
    let mut sandbox = guarded();
    let _other = isolate(&mut sandbox, "hostname elsewhere");
    sandbox.claude_sends("UserPromptSubmit", json!({"session_id": "theirs"}));
    assert_gated_and_usable(&sandbox);

    sandbox.start_commands_through(Vec::new());
    assert_gated_and_usable(&sandbox);
    sandbox.tenter(&["doctor"]).ok().saying(&["shared with the host elsewhere"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_host_that_is_renamed_mid_session() {
    let mut sandbox = guarded();
    let _before = isolate(&mut sandbox, "hostname on-the-train");
    sandbox.at_prompt();
    assert_eq!(sandbox.statuses().rows()[0]["host"], "on-the-train");

    sandbox.start_commands_through(Vec::new());
    sandbox.at_stop();
    assert_ne!(sandbox.statuses().rows()[0]["host"], "on-the-train");
}

#[test]
fn a_reused_pid_or_a_reboot() {
    for field in ["started", "boot"] {
        let sandbox = guarded();
        sandbox.write("message", sandbox.call_text("ls"));
        let agent = sandbox.script(
            sandbox.root.join("claude"),
            "tenter hook claude <message; echo sent; sleep 600; :",
        );
        let agent = sandbox.command(agent).spawn();
        wait_for("the hook", || agent.stdout().contains("sent"));
        let row = || sandbox.tenter(&["status", "--json"]).ok().json()[0].clone();
        assert!(row()["pid"] == agent.child.id() && row()["status"] == "running", "{}", row());

        // The pid lives on, but no longer as the process that was recorded.
        let path = sandbox.state(&format!("records/{}.json", row()["id"].as_str().unwrap()));
        let mut record: serde_json::Value = serde_json::from_str(&sandbox.read(&path)).unwrap();
        record["process"][field] = (record["process"][field].as_u64().unwrap() ^ 1).into();
        sandbox.write(&path, record.to_string());

        assert_eq!(row()["reason"], "lost");
        sandbox.tenter(&["doctor"]).saying(&["its process is gone", "reboot"]);
        assert_gated_and_usable(&sandbox);
    }
}
