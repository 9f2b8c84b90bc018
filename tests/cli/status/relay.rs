//! Under `tenter run`, an agent's terminal behaves as without it.

use crate::support::tmux::SHELL_PROMPT;
use crate::support::{Pane, Sandbox, Tmux};

/// Runs its arguments on a pty, and prints all that they wrote and how they ended.
const ON_A_PTY: &str =
    "import pty, sys; status = pty.spawn(sys.argv[1:]); print(f'status {status}')";

fn with_agent(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join("pi"), body);
    sandbox
}

fn run_outside_tmux(sandbox: &Sandbox) -> Pane {
    let pane = Tmux::start(sandbox).new_window();
    pane.enter("unset TMUX TMUX_PANE; stty -g > before; clear; tenter run pi");
    pane
}

#[test]
fn output_arrives_byte_for_byte_and_the_end_is_the_agent_s() {
    let noise =
        "import random, sys; random.seed(1); sys.stdout.buffer.write(random.randbytes(300_000))";
    for (end, status) in [("exit 42", 42 << 8), ("kill -TERM $$", 15), ("kill -KILL $$", 9)] {
        let sandbox = with_agent(&format!(
            "echo cooked; echo errors >&2; stty raw; python3 -c '{noise}'; {end}"
        ));
        for (name, command) in [("direct", "pi"), ("relayed", "tenter run pi")] {
            sandbox
                .command("sh")
                .args(["-c", &format!("python3 -c \"$0\" {command} > {name}"), ON_A_PTY])
                .run()
                .ok();
        }
        let [direct, relayed] =
            ["direct", "relayed"].map(|name| std::fs::read(sandbox.path(name)).unwrap());
        assert!(
            direct.len() > 300_000
                && direct.starts_with(b"cooked\r\nerrors\r\n")
                && direct.ends_with(format!("status {status}\n").as_bytes())
        );
        assert!(direct == relayed, "{end}: {} bytes against {}", relayed.len(), direct.len());
    }
}

#[test]
fn piped_use_needs_no_terminal() {
    let sandbox = with_agent("tr a-z A-Z; echo \"$TENTER_PANE_ID\" >&2; [ -t 1 ] || exit 3");
    let output = sandbox.tenter_with(&["run", "pi"]).stdin("piped\n").run().exits(3);
    assert!(output.stdout == "PIPED\n" && output.stderr.starts_with("run-"), "{output}");
}

#[test]
fn resizing_ctrl_z_and_ctrl_c_reach_the_agent_and_the_terminal_is_left_as_it_was() {
    let sandbox = with_agent(
        "#!/usr/bin/env python3\nimport os, signal, sys\n\
        signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b'columns %d\\n' % \
        os.get_terminal_size().columns))\nsignal.signal(signal.SIGINT, lambda *_: sys.exit(5))\n\
        print('started', flush=True)\nfor line in sys.stdin: print('got', line.strip(), \
        flush=True)",
    );
    let pane = run_outside_tmux(&sandbox);
    pane.wait_for_text("started");
    pane.tmux.run(&["resize-window", "-t", &pane.id, "-x", "77"]);
    pane.wait_for_text("columns 77");
    for round in ["one", "two"] {
        pane.keys(&["C-z"]);
        pane.wait_for("the shell", || {
            pane.screen().ends_with(SHELL_PROMPT) && pane.screen().contains("Stopped")
        });
        pane.enter("clear; stty -g > stopped; fg");
        pane.wait_for("the agent", || {
            !pane.screen().contains("Stopped") && pane.screen().contains("tenter run pi")
        });
        pane.enter(round);
        pane.wait_for_text(&format!("got {round}"));
    }
    pane.keys(&["C-c"]);
    pane.wait_for("the shell", || pane.screen().ends_with(SHELL_PROMPT));
    pane.enter("echo ended $?; stty -g > after; echo over$?");
    pane.wait_for_text("over0");
    assert!(pane.screen().contains("ended 5"));
    assert_eq!(
        [sandbox.read("stopped"), sandbox.read("after")],
        [sandbox.read("before"), sandbox.read("before")]
    );
}

#[test]
fn keys_typed_ahead_reach_the_shell_and_what_was_sent_to_the_agent_does_not() {
    let sandbox = with_agent(
        r"python3 -c 'import fcntl, termios as t; fcntl.ioctl(0, t.TIOCSTI, bytes([35]))' ||
            touch forbidden
        printf 'started\033]7501;?\033\\\n'; until [ -e over ]; do sleep 0.05; done",
    );
    let pane = run_outside_tmux(&sandbox);
    // The terminal echoes the relay's answer to the query.
    pane.wait_for_text("7501");
    pane.enter("echo one$?");
    pane.type_text("echo tw");
    pane.wait_for_text("echo tw");
    sandbox.write("over", "");
    if sandbox.exists("forbidden") {
        return pane.wait_for("the shell", || pane.screen().ends_with(SHELL_PROMPT));
    }
    pane.wait_for_text("\none0");
    pane.enter("o$?");
    pane.wait_for_text("\ntwo0");
}

#[test]
fn a_closed_terminal_or_a_signal_ends_the_agent() {
    for signal in [None, Some(rustix::process::Signal::TERM), Some(rustix::process::Signal::KILL)] {
        let sandbox = with_agent("echo \"$$ $TENTER_PANE_ID\" > ids; echo started; exec sleep 600");
        let pane = run_outside_tmux(&sandbox);
        pane.wait_for_text("started");
        let ids = sandbox.read("ids");
        let (agent, relay) = ids.trim().split_once(" run-").unwrap();
        match signal {
            Some(signal) => sandbox.signal(relay.parse().unwrap(), signal),
            None => drop(pane.tmux.run(&["kill-pane", "-t", &pane.id])),
        }
        crate::support::wait_for("the agent to end", || {
            ![agent, relay].iter().any(|pid| sandbox.processes().contains(&pid.parse().unwrap()))
        });
    }
}

#[test]
fn the_agent_s_status_query_is_answered_and_its_reports_count() {
    let sandbox = with_agent(
        r"stty raw -echo; printf '\033]7501;?\033\\'; head -c 10 > answer
        for state in working blocked:kind=permission:msg=UHVzaD8= done
        do printf '\033]7501;state=%s\033\\' $state; head -c 1; done",
    );
    let pane = run_outside_tmux(&sandbox);
    for reason in ["working", "permission", "finished"] {
        let row = sandbox.statuses().wait_for(&[reason]).remove(0);
        assert!(
            row["source"] == "osc" && row["pane"].as_str().unwrap().starts_with("run-"),
            "{row}"
        );
        assert_eq!(row["detail"] == "Push?", reason == "permission");
        pane.type_text("x");
    }
    sandbox.statuses().wait_for(&["done"]);
    assert_eq!(sandbox.read("answer"), "\x1b]7501;?\x1b\\");
}

#[test]
fn inside_tmux_the_pane_is_tmux_s_and_has_one_record() {
    let sandbox =
        with_agent(r"printf '%s\033]7501;state=working\033\\' $TENTER_PANE_ID; sleep 600");
    let tmux = Tmux::start(&sandbox);
    let pane = tmux.new_window();
    pane.enter("tenter run pi");
    assert_eq!(sandbox.statuses_in(&tmux).wait_for(&["working"])[0]["pane"], pane.id);
    assert!(pane.screen().ends_with(&pane.id));
}

#[test]
fn keys_pastes_mouse_reports_and_pictures_pass_unchanged() {
    let keys = "\x1b[200~two\rlines é\x1b[201~\x1b[<0;3;4M\x1b[13;2u\x1b[?1u\x1b[I\x03\x1a\x11";
    let (keys, picture) =
        (keys.repeat(5000), format!("\x1b_Gf=100;{}\x1b\\", "iVBO".repeat(1 << 20)));
    let sandbox =
        with_agent(&format!("stty raw -echo; : >raw; head -c {} >typed; cat picture", keys.len()));
    sandbox.write("keys", &keys);
    sandbox.write("picture", &picture);
    // The pty takes the end of its input for a key, so that comes late.
    let typist = "until [ -e raw ]; do sleep 0.01; done; cat keys; \
        until [ -e ended ]; do sleep 0.01; done";
    let line = format!("({typist}) | (python3 -c \"$0\" tenter run pi >shown; : >ended)");
    sandbox.command("sh").args(["-c", &line, ON_A_PTY]).run().ok();
    assert!(sandbox.read("typed") == keys && sandbox.read("shown") == picture + "status 0\n");
}

#[test]
fn a_relay_that_cannot_start_leaves_the_agent_its_terminal() {
    let sandbox = with_agent("echo on $(tty); exit 4");
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter("(ulimit -n 14; tenter run --typed pi); echo ended $?");
    pane.wait_for_text(&format!("on {}\nended 4", pane.format("#{pane_tty}")));
}

#[test]
fn a_relay_that_is_killed_leaves_the_terminal_usable() {
    let sandbox = with_agent(
        r"printf '\033[?1049h\033[?1000h\033[?25l'; echo $TENTER_PANE_ID >relay; exec sleep 600",
    );
    let pane = Tmux::start(&sandbox).new_window();
    // A script puts no modes back.
    pane.enter("unset TMUX; stty -g >before; sh -c 'tenter run pi; read -r line; stty -g >after'");
    let modes = || pane.format("#{alternate_on} #{mouse_any_flag} #{cursor_flag}");
    pane.wait_for("the agent", || modes() == "1 1 0" && sandbox.read("relay").ends_with('\n'));
    let relay = sandbox.read("relay").trim().trim_start_matches("run-").parse().unwrap();
    sandbox.signal(relay, rustix::process::Signal::KILL);
    pane.wait_for("the usual modes", || modes() == "0 0 1");
    pane.enter("a line");
    pane.wait_for("its end", || sandbox.read("after").ends_with('\n'));
    assert_eq!(sandbox.read("after"), sandbox.read("before"));
}

#[test]
fn a_stop_is_seen_only_with_the_focus_and_a_user_who_has_typed_lately() {
    for (report, away_after, is_seen) in [("I", "1h", true), ("O", "1h", false), ("I", "0s", false)]
    {
        let sandbox = with_agent(
            r"stty raw -echo; say() { printf '\033]7501;state=%s\033\\' $1; }
            say working; dd bs=1 count=6 >typed 2>&-
            until [ -e go ]; do sleep 0.01; done; say done; sleep 600",
        );
        super::configure(&sandbox, &format!("[alerts]\naway_after = '{away_after}'"));
        let pane = run_outside_tmux(&sandbox);
        sandbox.statuses().wait_for(&["working"]);
        for (keys, length) in [("\x1b[I".to_owned(), 3), (format!("\x1b[{report}"), 6)] {
            pane.type_text(&keys);
            pane.wait_for("the report", || sandbox.read("typed").len() == length);
        }
        sandbox.write("go", "");
        let is_settled = |rows: &[serde_json::Value]| {
            rows[0]["reason"] == "finished" && rows[0]["seen"] == is_seen
        };
        sandbox.statuses().try_wait(is_settled).unwrap();
        assert_eq!(sandbox.statuses().rows()[0]["seen"], is_seen);
    }
}
