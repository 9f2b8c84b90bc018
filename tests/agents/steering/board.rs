//! The board in a real tmux, with a client attached and real agents in other windows.

use crate::peculiar_to;
use crate::support::{Agent, Lab, Pane};

/// The agent, the status and the unseen dot of each line of the table.
fn table(board: &Pane) -> Vec<String> {
    let screen = board.screen();
    let rows = screen.lines().filter_map(|line| {
        let words: Vec<&str> =
            line.split_once(" project main ")?.1.split_whitespace().take(2).collect();
        Some(words.join(" ") + if line.contains('●') { " unseen" } else { "" })
    });
    rows.collect()
}

peculiar_to!(Claude, the_order_the_jump_and_the_seen_mark_with_claude_and_pi);
fn the_order_the_jump_and_the_seen_mark_with_claude_and_pi() {
    let lab = Lab::connected(Agent::Claude).with_daemon();
    lab.install(Agent::Pi);
    lab.tenter(&["connect", "pi"]).ok();
    let (tmux, claude) = (lab.tmux(), lab.launch().asking().open());
    let pi = lab.launch_of(Agent::Pi).open();
    let (terminal, board) = (tmux.attach(&lab), tmux.board("tenter board", 100, 29));
    let expect = |rows: &[&str]| board.wait_for(&format!("{rows:?}"), || table(&board) == rows);
    let show_board = || tmux.run(&["select-window", "-t", &board.id]);
    show_board();
    expect(&["claude ready", "pi ready"]);

    pi.say("hello");
    expect(&["pi finished unseen", "claude ready"]);
    claude.submit("RUN touch published");
    expect(&["claude permission unseen", "pi finished unseen"]);
    board.wait_for_line(&["claude", "Allow: touch published?"]);
    board.wait_for_line(&["│", "$ touch published"]);

    terminal.keys(&["Enter"]);
    terminal.wait_for("the jump", || tmux.pane_in_view() == claude.id);
    expect(&["claude permission", "pi finished unseen"]);

    lab.statuses_in(tmux).tenter(&["jump"]).run().ok();
    assert_eq!(tmux.pane_in_view(), pi.id);
    expect(&["claude permission", "pi finished"]);

    show_board();
    terminal.keys(&["j", "s"]);
    board.wait_for_text("To pi in project");
    terminal.enter("SAY from-the-board");
    expect(&["claude permission", "pi finished unseen"]);
    assert!(lab.model_saw("from-the-board"));
}
