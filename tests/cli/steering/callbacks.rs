use rustix::process::Signal;
use tenter::event::Time;

use super::toy::Toy;
use crate::support::{Output, Sandbox};

fn callback(toy: &Toy, args: &[&str]) -> Output {
    toy.sandbox.tenter(&[&["callback", "--session", &toy.pane.id], args].concat()).ok()
}

#[test]
fn one_set_from_the_agent_s_shell_fires_as_often_as_asked() {
    let toy = Toy::start();
    let set = "run tenter callback set --after 1s --times 2 wake";
    toy.pane.enter(set);
    toy.hears(&[set, "wake", "wake"]);
    assert!(toy.sandbox.callbacks().is_empty());
}

#[test]
fn one_that_fell_due_mid_turn_is_put_off_by_its_delay() {
    let toy = Toy::start();
    toy.pane.enter("hold");
    toy.is("working");
    callback(&toy, &["set", "--after", "2s", "wake"]);
    toy.pane.wait_for("it to fall due", || callback(&toy, &["list"]).says("when idle"));
    let released = Time::now();
    toy.release();
    toy.hears(&["hold", "wake"]);
    assert!(Time::now().since(released).as_secs() >= 2);
}

#[test]
fn it_waits_out_a_dialog_and_a_draft() {
    let toy = Toy::start();
    toy.pane.enter("ask");
    toy.is("question");
    callback(&toy, &["set", "--after", "1s", "wake"]);
    let is_held = || {
        toy.pane.wait_for("it to fall due", || callback(&toy, &["list"]).says("when idle"));
        toy.sandbox
            .tenter(&["wait", &toy.pane.id, "--for", "running", "--timeout", "1.5"])
            .exits(124);
        assert_eq!(toy.sandbox.callbacks()[0]["fired"], 0);
    };
    is_held();
    callback(&toy, &["pause"]);
    toy.pane.enter("no");
    toy.pane.wait_for("the prompt", || toy.pane.screen().ends_with("toy>"));
    toy.pane.type_text("draft");
    callback(&toy, &["resume"]);
    is_held();
    toy.pane.keys(&["Enter"]);
    toy.hears(&["ask", "answer: no", "draft", "wake"]);
}

#[test]
fn timers_survive_the_daemon_show_on_the_board_and_end_with_the_session() {
    let toy = Toy::start();
    callback(&toy, &["set", "--after", "1h", "--forever", "hourly"]);
    toy.pane.enter("hold");
    toy.is("working");
    callback(&toy, &["set", "--after", "1s", "wake"]);
    let daemon = || toy.sandbox.tenter(&["daemon", "status", "--json"]).json()["pid"].as_u64();
    toy.pane.wait_for("the daemon", || daemon().is_some());
    toy.sandbox.signal(daemon().unwrap().try_into().unwrap(), Signal::KILL);
    // Its socket may close before its lock is free, and until then no hook starts another.
    let lock = glob::glob(toy.sandbox.state("daemon/*.lock").to_str().unwrap()).unwrap();
    let lock = std::fs::File::open(lock.flatten().next().unwrap()).unwrap();
    toy.pane.wait_for("its end", || tenter::os::files::try_lock_shared(&lock).is_ok());
    drop(lock);
    toy.release();
    toy.hears(&["hold", "wake"]);

    let board = toy.tmux.board("tenter board", 100, 20);
    board.wait_for_line(&["toy", "[↻ in 5"]);
    board.wait_for_line(&["↻ in 5", ": hourly"]);
    let id = toy.sandbox.callbacks()[0]["id"].as_str().unwrap().to_owned();
    toy.sandbox.tenter(&["callback", "pause", &id]).ok();
    board.wait_for_text("[↻ paused]");
    toy.sandbox.tenter(&["callback", "cancel", &id]).ok();
    board.wait_until_gone("↻");
    toy.sandbox.tenter(&["callback", "cancel", &id]).exits(1).saying(&["no callback"]);

    callback(&toy, &["set", "--after", "1h", "never"]);
    toy.pane.enter("quit");
    toy.pane.wait_for("the callback to end", || toy.sandbox.callbacks().is_empty());
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["notify", "--session", "build", "--status", "needs-input"]).ok();
    for (args, code, cause) in [
        (&["--after", "5s", "hello"][..], 2, "--session"),
        (&["--after", "5s", "--session", "build", "hello"], 1, "has no pane"),
        (&["--after", "5s", "--session", "build", "!rm x"], 2, "as a command"),
        (&["--after", "0", "hello"], 2, "between a second"),
        (&["--after", "soon", "hello"], 2, "like 30s"),
        (&["--after", "5s", "--times", "2", "--forever", "hello"], 2, "cannot be used with"),
    ] {
        let refusal = sandbox.tenter(&[&["callback", "set"], args].concat()).exits(code);
        assert!(refusal.says(cause), "{refusal}");
    }
}

#[test]
fn a_session_takes_twenty_and_refuses_more_by_name() {
    let toy = Toy::start();
    (0..20).for_each(|_| drop(callback(&toy, &["set", "--after", "1h", "wake"])));
    let set = ["callback", "--session", &toy.pane.id, "set", "--after", "1h", "wake"];
    toy.sandbox.tenter(&set).exits(1).matches_snapshot();
    assert_eq!(toy.sandbox.callbacks().len(), 20);
}

#[cfg(target_os = "linux")]
#[test]
fn from_a_sandbox_the_hook_carries_out_what_the_line_says_and_has_run() {
    use crate::status::{Puppet, TURN};

    let sandbox = Sandbox::new().with_daemon();
    let tmux = crate::support::Tmux::start(&sandbox);
    let [own, other] = [(); 2].map(|()| Puppet::start(&sandbox, &tmux, "claude"));
    own.send(&TURN);
    other.send(&TURN);
    let run_inside = |line: &str| {
        let walls = ["--ro-bind", "/", "/", "--dev", "/dev", "sh", "-c", line];
        sandbox.command("bwrap").env("CLAUDECODE", "1").args(walls).run().stdout
    };
    let tell = |line: &str, output: String| {
        let mut result = sandbox.payload("claude", "PostToolUse-Bash");
        result["session_id"] = own.session.as_str().into();
        (result["tool_input"]["command"], result["tool_response"]["stdout"]) =
            (line.into(), output.into());
        let file = sandbox.write("result", result.to_string());
        own.act(&format!("tenter hook claude <{} >told", file.display()));
        sandbox.read("told")
    };
    let call = |line: &str| tell(line, run_inside(line));

    let set = "tenter callback set --after 1h 'check it'";
    assert!(run_inside(&format!("env -u CLAUDECODE {set} 2>&1")).contains("cannot write"));
    let for_other = format!("{set} --session {}", other.pane.id);
    let forged = tenter::dispatch::sandboxed::receipt(&shlex::split(&for_other).unwrap()[1..]);
    for told in [
        tell("cat notes", run_inside(set)),
        tell(&for_other, forged),
        call(&format!("false && {set}")),
        call(&format!("{set} >/dev/null")),
        call("tenter callback set --after 1h \"$(echo made up)\""),
    ] {
        assert!(told.contains("has had no effect") && sandbox.callbacks().is_empty(), "{told}");
    }
    assert!(call("tenter callback set --after 1h /exit").contains("would run it as a command"));
    assert!(call(&format!("cd / && {set}")).contains("wakes session"));
    let of_own = sandbox.tenter(&["callback", "list", "--json", "--session", &own.pane.id]).json();
    assert_eq!(of_own[0]["message"], "check it");
    assert!(call("tenter callback cancel").contains("Cancelled 1"));
}
