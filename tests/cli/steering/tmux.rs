//! The status line, the options, `jump` and the printed config, as an attached client shows them.

use rustix::process::Signal;

use super::{HOSTILE, HOSTILE_START};
use crate::support::{Pane, Sandbox, Tmux};

fn tell(pane: &Pane, status: &str) {
    pane.enter(&format!("clear; tenter notify --status {status}; echo {status}-$?"));
    pane.wait_for_text(&format!("{status}-0"));
}

#[test]
fn options_follow_the_status_and_leave_with_the_daemon() {
    let sandbox = Sandbox::new().with_daemon();
    let tmux = Tmux::start(&sandbox);
    let left = tmux.new_window();
    let right = left.split();
    let format = "#{@tenter_status} #{@tenter_mark}#{@tenter_unseen}|#{@tenter_window_reason}";
    let shows = |pane: &Pane, text: &str| pane.wait_for(text, || pane.format(format) == text);
    tell(&left, "running");
    shows(&left, "running ▸|working");
    shows(&right, " |working");
    tell(&right, "error");
    shows(&right, "error ✗1|api");
    shows(&left, "running ▸|api");

    let daemon = || sandbox.tenter(&["daemon", "status", "--json"]).json()["pid"].as_u64();
    sandbox.signal(daemon().unwrap().try_into().unwrap(), Signal::KILL);
    // A dying process closes its socket before it gives up its lock.
    let lock = glob::glob(sandbox.state("daemon/*.lock").to_str().unwrap())
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    left.wait_for("the daemon's end", || {
        tenter::os::files::try_lock_shared(&std::fs::File::open(&lock).unwrap()).is_ok()
    });
    tell(&right, "done");
    shows(&right, " |working");
    sandbox.tenter(&["daemon", "stop"]).ok();
    shows(&left, " |");
}

#[test]
fn the_printed_config_gives_a_status_line_a_jump_key_and_a_popup() {
    let sandbox = Sandbox::new().with_daemon();
    let tmux = Tmux::start(&sandbox);
    let config =
        sandbox.write("tenter.conf", sandbox.tenter(&["board", "--tmux-conf"]).ok().stdout);
    for _ in 0..2 {
        tmux.run(&["source-file", config.to_str().unwrap()]);
    }
    assert_eq!(tmux.run(&["show-options", "-gv", "status-right"]).matches("tenter").count(), 1);
    let [busy, second, first] = [(); 3].map(|()| tmux.new_window());
    let terminal = tmux.attach(&sandbox);
    terminal.keys(&["C-b", "j"]);
    terminal.wait_for_text("No agent is waiting");
    tell(&busy, "running");
    tell(&first, "needs-input");
    tell(&second, "error");
    terminal.wait_for_line(&["1:bash", "▸", "✗1 ✓1 ▸1 project"]);

    for pane in [&first, &second, &first] {
        terminal.keys(&["C-b", "j"]);
        terminal.wait_for("the jump", || tmux.pane_in_view() == pane.id);
    }
    terminal
        .wait_for("all seen", || sandbox.statuses().rows().iter().all(|row| row["seen"] == true));

    terminal.keys(&["C-b", "a"]);
    terminal.wait_for_text("? keys");
    terminal.keys(&["G", "Enter"]);
    terminal.wait_until_gone("? keys");
    assert_eq!(tmux.pane_in_view(), busy.id);
    assert!(!sandbox.exists(sandbox.home.join(".tmux.conf")));
}

#[test]
fn outside_tmux_a_jump_attaches_and_the_board_comes_back_after_it() {
    let sandbox = Sandbox::new();
    let (tmux, outside) = (Tmux::start(&sandbox), Tmux::start(&sandbox));
    let pane = tmux.new_window();
    tell(&pane, "needs-input");
    sandbox.tenter(&["jump"]).exits(1).saying(&["attach -t"]);
    let board = outside.board("TMUX= tenter board", 100, 20);
    board.keys(&["Enter"]);
    board.wait_for("the client", || tmux.pane_in_view() == pane.id);
    tmux.run(&["detach-client", "-s", "lab"]);
    board.wait_for_text("? keys");
    board.wait_for_line(&["▌  ✓ project"]);
}

#[test]
fn hostile_text_stays_text_in_the_status_line_and_the_options() {
    let sandbox = Sandbox::new().with_daemon();
    let tmux = Tmux::start(&sandbox);
    let pane = tmux.new_window();
    let socket = tmux.socket.clone();
    sandbox.stage(HOSTILE, "claude", (tenter::event::State::Question, HOSTILE), 0, |record| {
        record.session.mark_seen();
        record.pane = Some(tenter::store::Pane {
            name: pane.id.clone(),
            tmux: Some(socket),
            ..Default::default()
        });
    });
    sandbox.tenter(&["daemon", "start"]).ok();
    let terminal = tmux.attach(&sandbox);
    tmux.run(&["set-option", "-g", "status", "2"]);
    tmux.run(&["set-option", "-g", "status-format[0]", "line:#(tenter status --format tmux)"]);
    tmux.run(&["set-option", "-g", "status-format[1]", "option:#{W:#{@tenter_window_detail}}"]);
    terminal.wait_for_line(&["line:?1", HOSTILE_START]);
    terminal.wait_for_text("option:#(touch pwned)# [fg=red]#{pid}'\"$(touch pwned)␛]2;pwned␇;");
    assert!(!sandbox.exists("pwned") && !terminal.title().contains("pwned"));
}
