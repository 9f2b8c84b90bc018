//! One process that stands still holds up no other.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketType};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{ASKING, Puppet, WORKING, send};
use crate::scene::note;
use crate::support::{Sandbox, Tmux, wait_for};

fn stop(sandbox: &Sandbox, pid: u32) {
    sandbox.signal(pid, Signal::STOP);
    wait_for("the stop", || sandbox.shell(&format!("ps -o stat= -p {pid}")).starts_with('T'));
}

#[test]
fn a_stopped_tmux_server_is_passed_over_until_it_goes_on() {
    let sandbox = Sandbox::new();
    let [stopped, other] =
        [(); 2].map(|()| Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude"));
    stopped.act(&stopped.hook_command("stopped", "UserPromptSubmit"));
    other.send(&ASKING);
    sandbox.statuses().wait_for(&["permission", "working"]);
    stopped.draw("interrupted");
    let (server, socket) =
        (stopped.pane.format("#{pid}").parse().unwrap(), &stopped.pane.tmux.socket);
    stop(&sandbox, server);
    // A client of the stopped server would wait, so none may be started.
    let tmux = sandbox.shell("command -v tmux");
    let spy = sandbox.bin.join("tmux");
    sandbox.script(&spy, &format!("{}; exec {} \"$@\"", note("$*"), tmux.trim()));
    assert_eq!(sandbox.statuses().rows().len(), 2);
    std::fs::remove_file(spy).unwrap();
    let clients = sandbox.notes().join("\n");
    let is_called = |puppet: &Puppet| clients.contains(puppet.pane.tmux.socket.to_str().unwrap());
    assert!(is_called(&other) && !is_called(&stopped), "{clients}");
    let doctor = sandbox.statuses_in(&stopped.pane.tmux).tenter(&["doctor"]).run();
    assert!(doctor.says(&format!("kill -CONT {server}")), "{doctor}");

    // Each call that it does not take stays in its queue, until that is full.
    let is_queued = || {
        let caller = net::socket(AddressFamily::UNIX, SocketType::STREAM, None).unwrap();
        rustix::io::ioctl_fionbio(&caller, true).unwrap();
        net::connect(&caller, &SocketAddrUnix::new(socket).unwrap()).is_ok()
    };
    // macOS then refuses a call, as if no server were there.
    while cfg!(target_os = "linux") && is_queued() {}
    sandbox.tenter(&["daemon", "start"]).ok();
    other.draw("running-tool");
    sandbox.statuses().wait_for(&["working", "working"]);
    sandbox.signal(server, Signal::CONT);
    sandbox.statuses().wait_for(&["interrupted", "working"]);
}

#[test]
#[cfg(target_os = "linux")]
fn status_does_not_wait_for_a_stopped_daemon() {
    let sandbox = Sandbox::new();
    send(&sandbox, "s", &ASKING);
    sandbox.tenter(&["daemon", "start"]).ok();
    let daemon = sandbox.tenter(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap();
    // It waits for an answer only after it has sent its question.
    let asks = || {
        let strace = sandbox.command("strace").args(["-e", "trace=sendto", "tenter", "status"]);
        strace.run().ok().says("sendto(")
    };
    assert!(asks());
    stop(&sandbox, daemon.try_into().unwrap());
    assert!(!asks());
    assert_eq!(sandbox.statuses().words(), ["permission"]);
    assert!(sandbox.tenter(&["doctor"]).exits(1).says(&format!("kill -CONT {daemon}")));
}

#[test]
fn a_watch_that_falls_behind_the_journal_catches_up() {
    let sandbox = Sandbox::new();
    let notify = |pane: &str, status: &str, more: &[&str]| {
        sandbox.tenter(&[&["notify", "--session", pane, "--status", status], more].concat()).ok();
    };
    notify("stand-in", "running", &[]);
    let mut command = sandbox.tenter_with(&["watch", "--json"]).into_command();
    let mut watch = command.stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut lines = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let stand_in = lines.next().unwrap()["id"].clone();

    stop(&sandbox, watch.id());
    let rotate = || {
        let journal = sandbox.state("journal/now.jsonl");
        sandbox.write(&journal, sandbox.read(&journal) + &"\n".repeat(2 << 20));
        send(&sandbox, "filler", &WORKING);
    };
    rotate();
    send(&sandbox, "missed", &ASKING);
    notify("stand-in", "needs-input", &["--agent-session", "missed"]);
    rotate();
    rotate();
    sandbox.signal(watch.id(), Signal::CONT);
    notify("last", "running", &[]);

    let mut shown: Vec<Value> = lines.by_ref().take_while(|line| line["pane"] != "last").collect();
    // A summary is in order of urgency, so it may go on after that line.
    notify("end", "done", &[]);
    shown.extend(lines.take_while(|line| line["pane"] != "end"));
    let missed = shown.iter().find(|line| line["session"] == "missed").expect("the missed session");
    let gone = shown.iter().find(|line| line["gone"] == true).expect("the record that left");
    assert_eq!(json!([gone["id"], gone["successor"]]), json!([stand_in, missed["id"]]));
    watch.kill().unwrap();
    watch.wait().unwrap();
}
