//! `--host`, against a real `sshd` in a network of its own. The other machine is a second sandbox.
#![cfg(target_os = "linux")]

use std::fs;

use rustix::process::{Signal, getgid, getuid};
use serde_json::Value;

use super::toy::Toy;
use crate::requests::refusal;
use crate::support::sandbox::Running;
use crate::support::{Sandbox, Tmux, lab, wait_for};

struct Network {
    here: Sandbox,
    there: Toy,
    _namespace: Running,
}

impl Network {
    fn new() -> Self {
        let (mut here, there) = (Sandbox::new(), Toy::start());
        let namespace = lab::enter_own_network(&mut here);
        let root = here.root.display();
        for key in ["host-key", "user-key"] {
            here.command("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(here.root.join(key))
                .run()
                .ok();
        }
        let variables = there
            .sandbox
            .variables()
            .iter()
            .map(|(name, value)| format!("{name}={}", value.display()));
        let server = format!(
            "ListenAddress 127.0.0.1:2222\nHostKey {root}/host-key\n\
             AuthorizedKeysFile {root}/user-key.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\n\
             PidFile none\nSetEnv {}\n",
            variables.collect::<Vec<_>>().join(" ")
        );
        let user =
            here.command("id").args(["-un", &getuid().as_raw().to_string()]).run().ok().stdout;
        let client = format!(
            "Host *\nHostName 127.0.0.1\nPort 2222\nUser {user}IdentityFile {root}/user-key\n\
             IdentitiesOnly yes\nUserKnownHostsFile {root}/known\nGlobalKnownHostsFile none\n\
             StrictHostKeyChecking accept-new\n"
        );
        here.write(here.root.join("sshd_config"), server);
        here.write(here.root.join("ssh_config"), client);
        // ssh finds its config through the password file, not through HOME.
        here.script(
            here.bin.join("ssh"),
            &format!("exec /usr/bin/ssh -F {root}/ssh_config \"$@\""),
        );
        Self { here, there, _namespace: namespace }
    }

    fn start_sshd(&self) -> Running {
        let sshd = format!("/usr/sbin/sshd -D -e -f {}/sshd_config 2>&1", self.here.root.display());
        // As root it insists on an empty /run/sshd. Others must be themselves again, not the
        // namespace's root.
        let line = if getuid().is_root() {
            format!(
                "exec unshare -m sh -c 'mount -t tmpfs none /run && mkdir /run/sshd && exec {sshd}'"
            )
        } else {
            format!(
                "exec unshare --map-user={} --map-group={} {sshd}",
                getuid().as_raw(),
                getgid().as_raw()
            )
        };
        let mut running = self.here.command("sh").args(["-c", &line]).spawn();
        wait_for("sshd", || {
            running.stdout().contains("listening") || running.child.try_wait().unwrap().is_some()
        });
        assert!(
            running.stdout().contains("listening"),
            "this test needs OpenSSH's server:\n{}",
            running.wait()
        );
        running
    }
}

/// The server and the processes that serve its connections.
fn signal_sshd(pid: u32, signal: Signal) {
    let children =
        fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    if fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name.starts_with("sshd")) {
        children.split_whitespace().for_each(|child| signal_sshd(child.parse().unwrap(), signal));
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_raw(pid.cast_signed()).unwrap(),
            signal,
        );
    }
}

#[track_caller]
fn last_line_is(watch: &Running, reason: &str, stale: bool) {
    let fits = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap_or_default();
        line["host"] == "box"
            && line["reason"] == reason
            && line["stale"].as_bool().unwrap_or(false) == stale
    };
    wait_for(&format!("{reason}, stale: {stale}"), || {
        watch.stdout().lines().last().is_some_and(fits)
    });
}

#[test]
fn a_host_is_followed_goes_stale_when_its_sshd_stops_and_comes_back() {
    let network = Network::new();
    let (Network { here, there, .. }, sshd) = (&network, network.start_sshd());
    here.tenter(&["notify", "--session", "own", "--status", "running"]).ok();
    let rows = here.tenter(&["status", "--json", "--host", "box"]).ok().json();
    let mut far = there.sandbox.statuses().rows().remove(0);
    far["host"] = "box".into();
    assert_eq!((&rows[0], &rows[1]["pane"]), (&far, &"own".into()));

    here.write(here.home.join(".config/tenter/config.toml"), "hosts = ['box']\n");
    let tmux = Tmux::start(here);
    let (terminal, board) = (tmux.attach(here), tmux.board("tenter board", 110, 20));
    board.wait_for_line(&["box:project main", "toy", "ready"]);
    board.type_text("shello from afar\r");
    there.hears(&["hello from afar"]);
    board.wait_for_line(&["●", "box:project", "finished"]);
    terminal.wait_for_text("project on box: toy finished");

    let watch = here.tenter_with(&["watch", "--json"]).spawn();
    last_line_is(&watch, "finished", false);
    there.pane.enter("hold");
    last_line_is(&watch, "working", false);
    signal_sshd(sshd.child.id(), Signal::KILL);
    sshd.wait();
    last_line_is(&watch, "working", true);
    board.wait_for_line(&["box:project", "stale", "was working"]);
    board.wait_for_text("box is stale, retrying");
    assert!(board.screen().contains("1 working"), "{}", board.screen());
    let status = here.tenter(&["status", "--json"]).exits(1);
    assert!(
        status.says("box is out of reach") && status.json().as_array().unwrap().len() == 1,
        "{status}"
    );
    here.tenter(&["status", "--local"]).ok();

    there.release();
    there.is("finished");
    let _sshd = network.start_sshd();
    last_line_is(&watch, "finished", false);
    board.wait_until_gone("stale");
    board.keys(&["Enter"]);
    board.wait_for("the jump over ssh", || there.tmux.pane_in_view() == there.pane.id);
}

#[test]
fn a_link_that_falls_silent_goes_stale() {
    let network = Network::new();
    let sshd = network.start_sshd();
    let watch = network.here.tenter_with(&["watch", "--json", "--host", "box"]).spawn();
    last_line_is(&watch, "ready", false);
    signal_sshd(sshd.child.id(), Signal::STOP);
    last_line_is(&watch, "ready", true);
    signal_sshd(sshd.child.id(), Signal::CONT);
    last_line_is(&watch, "ready", false);
}

#[test]
fn a_name_that_ssh_would_take_for_an_option_is_refused() {
    Sandbox::new().tenter(&["status", "--host=-V"]).exits(2).matches_snapshot();
}

#[test]
fn a_request_and_a_block_on_a_host_are_settled_from_here() {
    let network = Network::new();
    network.there.sandbox.ask_about_every_call("");
    let (here, there, _sshd) = (&network.here, &network.there.sandbox, network.start_sshd());
    let (hook, request) = there.hold("far", "deploy 'it'");
    let id = request["id"].as_str().unwrap();
    assert_eq!(
        here.tenter(&["status", "--json", "--host", "box"]).ok().json()[0]["request"],
        request
    );
    here.write(here.home.join(".config/tenter/config.toml"), "hosts = ['box']\n");
    assert!(here.tenter(&["answer", id, "don't; $(touch ran)"]).ok().says("$ deploy 'it'"));
    assert!(refusal(hook).unwrap().contains("don't; $(touch ran)"));
    here.tenter(&["answer", id, "yes"]).exits(1).matches_snapshot();

    let (hook, _) = there.hold("far", "publish");
    let board = Tmux::start(here).board("tenter board", 110, 20);
    board.wait_for_text("$ publish");
    board.wait_for_text("y yes");
    board.keys(&["y"]);
    assert_eq!(refusal(hook), None);

    there.user_hook("tool_use/sync-careful.sh", "exit 1");
    there.before_command("risky");
    here.tenter(&["allow", "s1"]).ok().matches_snapshot();
    assert_eq!(there.before_command("risky").decision(), "pass");
}

#[test]
fn a_turn_on_a_host_is_shown_and_undone_from_here() {
    let network = Network::new();
    let (here, there, _sshd) = (&network.here, &network.there.sandbox, network.start_sshd());
    there.turn("echo far >made");
    here.write(here.home.join(".config/tenter/config.toml"), "hosts = ['box']\n");
    here.tenter(&["diff", "s1"]).ok().matches_snapshot();
    assert!(here.tenter(&["undo", "s1"]).exits(1).says("made") && there.exists("made"));
    assert!(here.tenter(&["undo", "s1", "--yes"]).ok().says("Undone") && !there.exists("made"));

    there.turn("echo one >a; echo one >b; echo one >c");
    there.write("a", "mine");
    assert!(!here.tenter(&["diff", "s1", "--stat", "--", "b"]).ok().matches_snapshot().says("c |"));
    assert!(
        here.tenter(&["undo", "s1", "--yes", "--", "b"]).ok().says("Undone") && there.exists("c")
    );
    here.tenter(&["undo", "s1", "--yes", "--all"]).exits(3).matches_snapshot();
    assert!(there.exists("a") && !there.exists("c"));
}

#[test]
fn an_undo_on_a_host_is_refused_if_the_session_has_moved_on_during_the_question() {
    let network = Network::new();
    let (here, there, _sshd) = (&network.here, &network.there.sandbox, network.start_sshd());
    there.turn("touch shown");
    let pane = Tmux::start(here).new_window();
    pane.enter("tenter undo --host box s1");
    pane.wait_for_text("Go on?");
    there.turn("touch never-shown");
    pane.enter("y");
    pane.wait_for_text("has moved on");
    assert!(there.exists("shown") && there.exists("never-shown"));
}

#[test]
fn what_an_ssh_entry_adds_to_a_login_is_left_out() {
    let network = Network::new();
    let (here, _sshd) = (&network.here, network.start_sshd());
    let config = here.root.join("ssh_config");
    // The port is taken, as it is while the user is logged in.
    let extras = "RemoteCommand tmux attach\nRequestTTY force\n\
        LocalForward 127.0.0.1:2222 127.0.0.1:1\nExitOnForwardFailure yes\nPermitLocalCommand yes\n\
        LocalCommand touch local-command\n";
    here.write(&config, here.read(&config) + extras);
    assert_eq!(here.tenter(&["status", "--json", "--host", "box"]).ok().json()[0]["agent"], "toy");
    assert!(!here.exists("local-command"));
}

#[test]
fn tenter_and_tmux_are_found_in_homebrew_s_folder() {
    let network = Network::new();
    let (here, there) = (&network.here, &network.there.sandbox);
    let brew = there.home.join(".linuxbrew/bin");
    fs::create_dir_all(&brew).unwrap();
    for tool in ["tenter", "tmux"] {
        std::os::unix::fs::symlink(
            there.shell(&format!("command -v {tool}")).trim(),
            brew.join(tool),
        )
        .unwrap();
    }
    let bare = there.root.join("bare");
    there.shell(&format!("mkdir {0}; ln -s /bin/sh {0}/sh", bare.display()));
    let (config, path) =
        (here.root.join("sshd_config"), there.variables()["PATH"].to_str().unwrap());
    here.write(&config, here.read(&config).replace(path, bare.to_str().unwrap()));
    let _sshd = network.start_sshd();
    let board = Tmux::start(here).board("tenter board --host box", 110, 20);
    board.wait_for_line(&["box:project", "toy", "ready"]);
    // To jump, it needs tmux too.
    board.keys(&["Enter"]);
    board.wait_for_text("toy>");
}

#[test]
fn what_a_login_prints_is_kept_apart_and_a_patch_keeps_its_bytes() {
    let network = Network::new();
    let (here, there) = (&network.here, &network.there.sandbox);
    let login = "printf 'Welcome\\n\\033]2;box\\007{\"no\":\"line end\"}'; printf noise >&2\n\
        trap 'echo Goodbye' EXIT; eval \"$SSH_ORIGINAL_COMMAND\"";
    let (login, config) =
        (there.script(there.root.join("login"), login), here.root.join("sshd_config"));
    here.write(&config, format!("{}ForceCommand {}\n", here.read(&config), login.display()));
    let _sshd = network.start_sshd();
    assert_eq!(here.tenter(&["status", "--json", "--host", "box"]).ok().json()[0]["agent"], "toy");
    there.turn(r"printf 'caf\351\r\n\033[1m\r\n' >latin");
    there.shell("tenter diff s1 >../patch");
    assert!(here.shell("tenter diff box:s1 2>&1 >../patch").starts_with("note: "));
    let [ours, theirs] = [here, there].map(|it| fs::read(it.root.join("patch")).unwrap());
    assert!(ours == theirs && ours.ends_with(b"+caf\xe9\r\n+\x1b[1m\r\n"), "{ours:?}");
}
