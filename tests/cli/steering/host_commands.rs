//! Hosts that are reached by a command. The other machine is a second sandbox.
#![cfg(target_os = "linux")]

use rustix::process::getuid;
use serde_json::Value;
use tenter::event::Time;

use super::toy::Toy;
use crate::requests::refusal;
use crate::support::{Sandbox, Tmux, wait_for};

fn set_host(here: &Sandbox, command: &str) {
    let hosts = format!("hosts = [{{ name = 'dev', command = {command} }}]");
    here.write(here.home.join(".config/tenter/config.toml"), hosts);
}

/// Makes `there` the host `dev`. All its commands start through the words of `entry`.
fn join(here: &Sandbox, there: &mut Sandbox, entry: &str) {
    let entry: Vec<String> = entry.split_whitespace().map(str::to_owned).collect();
    let variables = there.variables().iter().map(|(it, value)| format!("{it}={}", value.display()));
    let start = ["env", "-i", "TERM=xterm"].map(str::to_owned).into_iter();
    set_host(
        here,
        &format!("{:?}", start.chain(variables).chain(entry.clone()).collect::<Vec<_>>()),
    );
    there.start_commands_through(entry);
}

#[test]
fn every_name_that_status_shows_works_in_every_command() {
    let (here, mut there) = (Sandbox::new(), Toy::start());
    join(&here, &mut there.sandbox, "");
    let (id, pane) = (there.sandbox.statuses().rows()[0]["id"].clone(), &there.pane.id);
    let id = id.as_str().unwrap();
    here.tenter(&["status"]).ok().saying(&[id, &format!("dev:{pane}")]);
    for name in [id, &id[..5], pane, "project", &format!("dev:{pane}"), "dev:project"] {
        assert_eq!(here.tenter(&["why", name, "--json"]).ok().json()["session"]["id"], id);
    }
    here.tenter_with(&["send", "project", "-"]).stdin("hold").run().ok();
    here.tenter(&["wait", pane, "--for", "working"]).ok().saying(&[id]);
    here.tenter(&["wait", pane, "--for", "error", "--timeout", "0"]).exits(124);
    here.tenter(&["interrupt", pane]).exits(1).matches_snapshot();
    here.tenter(&["off", &format!("--session={pane}")]).ok();
    assert_eq!(there.sandbox.statuses().rows()[0]["gates"], 0);
    here.tenter(&["callback", "set", "--after", "1h", "project", "--session", "project"]).ok();
    assert_eq!(there.sandbox.callbacks()[0]["message"], "project");

    // A prompt that the user takes back is not typed later.
    let mut waiting = here.tenter_with(&["send", id, "taken back"]).spawn();
    let is_waiting = || !there.sandbox.processes_running("taken back").is_empty();
    wait_for("it to arrive", is_waiting);
    waiting.child.kill().unwrap();
    wait_for("it to end", || !is_waiting());

    let terminal = Tmux::start(&here).new_window();
    terminal.enter(&format!("tenter jump {id}"));
    terminal.wait_for_text("toy> hold");
    here.tenter(&["why", "nobody"]).exits(1).matches_snapshot();
}

#[test]
fn an_agent_in_a_container_shows_on_the_board_and_is_answered() {
    let (here, mut there) = (Sandbox::new(), Sandbox::new());
    let walls = "--dev-bind / / --unshare-pid --unshare-uts --hostname dev --proc /proc".split(' ');
    let first = there.command("bwrap").args(walls).args(["--info-fd", "1", "sleep", "600"]).spawn();
    wait_for("the container", || first.stdout().contains('}'));
    let pid = first.stdout().parse::<Value>().unwrap()["child-pid"].to_string();
    wait_for("its first program", || {
        !here.read(format!("/proc/{pid}/task/{pid}/children")).is_empty()
    });
    let user = if getuid().is_root() { "" } else { "--user --preserve-credentials" };
    there.ask_about_every_call("");
    join(&here, &mut there, &format!("nsenter --target {pid} --pid --uts --mount {user} --wd=."));

    let (hook, _) = there.hold("far", "publish");
    assert_eq!(there.statuses().rows()[0]["host"], "dev");
    let board = Tmux::start(&here).board("tenter board", 110, 20);
    board.wait_for_line(&["dev:project", "permission"]);
    board.wait_for_text("y yes");
    board.keys(&["y"]);
    assert_eq!(refusal(hook), None);
}

#[test]
fn a_host_that_is_down_or_lacks_tenter_is_named() {
    let here = Sandbox::new();
    for (command, cause) in [
        ("'sh', '-c', 'echo no such container >&2; exit 1'", "no such container"),
        ("'env', '-i', 'PATH=/bin', 'HOME=/none'", "tenter is not on the PATH"),
        ("'no-such-program'", "cannot start no-such-program"),
    ] {
        set_host(&here, &format!("[{command}]"));
        for args in [&["status"][..], &["answer"], &["answer", "r123456", "y"], &["why", "dev:a"]] {
            let output = here.tenter(args).exits(1).saying(&["dev is out of reach", cause]);
            assert_eq!(output.stdout, "");
        }
    }
    here.write(here.home.join(".config/tenter/config.toml"), "hosts = [{ name = 'dev' }]");
    here.tenter(&["status"]).matches_snapshot();
}

#[test]
fn a_host_s_times_are_shown_by_this_clock() {
    for shift in ["-1h", "+1h"] {
        let (here, mut there) = (Sandbox::new(), Sandbox::new());
        join(&here, &mut there, &format!("faketime --exclude-monotonic -f {shift}"));
        there.tenter(&["notify", "--session", "far", "--status", "running"]).ok();
        let minutes_off = |sandbox: &Sandbox| {
            let since = Time::parse(sandbox.statuses().rows()[0]["since"].as_str().unwrap());
            (Time::now().0.abs_diff(since.unwrap().0) + 300_000) / 600_000 * 10
        };
        assert_eq!([minutes_off(&there), minutes_off(&here)], [60, 0]);
    }
}
