//! The daemon's life, and the events that it fires.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::Signal;

use super::{Puppet, TURN, WORKING, send};
use crate::support::{Sandbox, Tmux, processes, wait_for};

fn pid(sandbox: &Sandbox) -> Option<u32> {
    sandbox.tenter(&["daemon", "status", "--json"]).json()["pid"]
        .as_u64()
        .map(|pid| pid.try_into().unwrap())
}

fn runs(sandbox: &Sandbox, binary: &Path) -> bool {
    pid(sandbox).and_then(processes::program).is_some_and(|program| program == binary)
}

fn daemons(sandbox: &Sandbox) -> Vec<u32> {
    sandbox.processes_running("daemon run")
}

/// Takes the lock of the file that the shell has open as 9.
const LOCK: &str = "python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'";

#[test]
fn it_starts_with_the_first_session_once_and_leaves_after_the_last() {
    let sandbox = Sandbox::new().with_daemon();
    sandbox.tenter(&["daemon", "status"]).exits(1).matches_snapshot();
    let hooks: Vec<_> = (0..8)
        .map(|session| {
            let mut message = sandbox.payload("claude", "SessionStart-startup");
            message["session_id"] = session.to_string().into();
            sandbox.tenter_with(&["hook", "claude"]).stdin(message.to_string()).spawn()
        })
        .collect();
    for hook in hooks {
        hook.wait().ok();
    }
    wait_for("one daemon", || pid(&sandbox).is_some_and(|pid| daemons(&sandbox) == [pid]));
    wait_for("the daemon to leave", || daemons(&sandbox).is_empty());
}

#[test]
fn neither_it_nor_an_async_script_keeps_a_lock_that_its_starter_held() {
    let sandbox = Sandbox::new().with_daemon();
    sandbox.user_hook("session_start/stay.sh", "touch started; sleep 600");
    sandbox.write("message", sandbox.payload("claude", "SessionStart-startup").to_string());
    let locked = &format!("exec 9>lock; {LOCK}; tenter daemon start; tenter hook claude <message");
    sandbox.command("sh").args(["-ec", locked]).run().ok();
    wait_for("the script", || sandbox.exists("started"));
    tenter::os::files::try_lock(&fs::File::open(sandbox.path("lock")).unwrap()).unwrap();
    assert!(pid(&sandbox).is_some());
}

#[test]
fn tenter_daemon_0_keeps_it_from_starting_by_itself_but_not_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.record_event("agent_idle");
    send(&sandbox, "s", &TURN);
    sandbox.statuses().wait_for(&["finished"]);
    assert_eq!(daemons(&sandbox), [0; 0]);
    let started = sandbox.tenter(&["daemon", "start"]).ok().stdout;
    assert_eq!(sandbox.tenter(&["daemon", "start"]).ok().stdout, started);
    sandbox.tenter(&["daemon", "run"]).exits(1).matches_snapshot();
    sandbox.wait_until_fired("agent_idle", 1);
    sandbox.tenter(&["daemon", "stop"]).ok().matches_snapshot();
    assert_eq!(pid(&sandbox), None);
}

#[test]
fn after_kill_9_the_next_one_takes_over_its_socket_and_fires_nothing_twice() {
    let mut sandbox = Sandbox::new().with_daemon();
    sandbox.set_env("XDG_STATE_HOME", sandbox.home.join("a-long-path-".repeat(15)));
    for event in ["status_change", "session_end"] {
        sandbox.record_event(event);
    }
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    puppet.send(&WORKING);
    sandbox.wait_until_fired("status_change", 2);
    let (first, agent) =
        (pid(&sandbox).unwrap(), sandbox.statuses().rows()[0]["pid"].as_u64().unwrap());
    sandbox.signal(first, Signal::KILL);
    wait_for("the daemon to die", || daemons(&sandbox).is_empty());
    sandbox.signal(agent.try_into().unwrap(), Signal::KILL);

    sandbox.statuses().wait_for(&["lost"]);
    let ended = sandbox.wait_until_fired("session_end", 1).remove(0);
    assert!(
        ended["derived"] == true && ended["reason"] == "lost" && ended["session"] == puppet.session,
        "{ended}"
    );
    let changes = sandbox.wait_until_fired("status_change", 3);
    assert!(
        changes.iter().any(|change| change["from"] == "running" && change["status"] == "error"),
        "{changes:?}"
    );
    assert!(pid(&sandbox).is_some_and(|second| second != first));
}

#[test]
fn status_starts_the_next_one_once_a_dying_one_has_let_go_of_its_lock() {
    let mut sandbox = Sandbox::new();
    sandbox.tenter(&["daemon", "start"]).ok();
    sandbox.tenter(&["daemon", "stop"]).ok();
    let puppet_tmux = Tmux::start(&sandbox);
    Puppet::start(&sandbox, &puppet_tmux, "claude").send(&WORKING);
    sandbox.unset_env("TENTER_DAEMON");
    // The lock is held as the command starts, with nothing behind the socket.
    let dying = &format!(
        r#"exec 9<"$(echo ~/.local/state/tenter/daemon/*.lock)"; {LOCK}
        tenter status 9<&- & sleep 0.5; exec 9<&-; wait $!"#
    );
    sandbox.command("sh").args(["-ec", dying]).run().ok();
    wait_for("the next daemon", || pid(&sandbox).is_some());
}

#[test]
fn it_becomes_the_new_binary_after_an_upgrade() {
    let sandbox = Sandbox::new().with_daemon();
    let (link, old) = (sandbox.bin.join("tenter"), sandbox.root.join("tenter-1"));
    let built = fs::read_link(&link).unwrap();
    sandbox.command("cp").arg(&built).arg(&old).run().ok();
    sandbox.command("ln").arg("-sfn").arg(&old).arg(&link).run().ok();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    puppet.send(&WORKING);
    wait_for("the old daemon", || runs(&sandbox, &old));
    sandbox.command("ln").arg("-sfn").arg(&built).arg(&link).run().ok();
    fs::remove_file(&old).unwrap();
    wait_for("the new daemon", || runs(&sandbox, &built));
    sandbox.statuses().wait_for(&["working"]);
}

#[cfg(target_os = "linux")]
#[test]
fn it_becomes_the_new_binary_if_the_upgrade_came_as_it_started() {
    let sandbox = Sandbox::new();
    let link = sandbox.bin.join("tenter");
    let start_removed =
        r#"cp "$0" old; exec 9<old; rm old; exec -a "$0" /proc/self/fd/9 daemon start"#;
    sandbox.command("bash").args(["-ec", start_removed]).arg(&link).run().ok();
    wait_for("the new daemon", || runs(&sandbox, &fs::read_link(&link).unwrap()));
}

#[test]
fn derived_events_get_no_secret_of_the_agent_s_and_narrow_by_status() {
    let mut sandbox = Sandbox::new().with_daemon();
    for (name, value) in
        [("ANTHROPIC_API_KEY", "dummy-secret"), ("DISPLAY", ":77"), ("TENTER_WEBHOOK", "mine")]
    {
        sandbox.set_env(name, value);
    }
    sandbox.user_hook(
        "status_change/error/env.sh",
        "env > \"$HOME/env.new\"; echo \"$4\" >> \"$HOME/env.new\"; mv \"$HOME/env.new\" \
         \"$HOME/env\"",
    );
    send(&sandbox, "s", &["SessionStart-startup", "UserPromptSubmit", "StopFailure-rate_limit"]);
    wait_for("the script", || sandbox.home.join("env").exists());
    let seen = sandbox.read(sandbox.home.join("env"));
    for text in [
        "DISPLAY=:77",
        "TENTER_WEBHOOK=mine",
        "TENTER_AGENT=claude",
        r#""derived":true,"from":"running","status":"error","reason":"api""#,
    ] {
        assert!(seen.contains(text), "{text} is not in:\n{seen}");
    }
    assert!(!seen.contains("dummy-secret"));
}

#[test]
fn its_socket_is_the_owner_s_and_refuses_a_message_over_the_limit() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["daemon", "start"]).ok();
    let folder = sandbox.home.join(".local/state/tenter/daemon");
    let socket = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.extension().unwrap() == "sock")
        .unwrap();
    assert_eq!(
        [&folder, &socket].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
    let mut stream = std::os::unix::net::UnixStream::connect(&socket).unwrap();
    std::io::Write::write_all(&mut stream, &vec![b' '; (1 << 20) + 1]).unwrap();
    assert!(std::io::read_to_string(stream).unwrap().contains("over the limit of 1 MiB"));
    sandbox.tenter(&["daemon", "status"]).ok();
}
