use super::HOSTILE;
use super::toy::Toy;
use crate::support::{Sandbox, Tmux};

#[test]
fn hostile_text_arrives_as_text_and_in_one_pane_alone() {
    let toy = Toy::start();
    let neighbour = toy.pane.split();
    toy.tmux.run(&["set-option", "-w", "-t", &toy.pane.id, "synchronize-panes", "on"]);
    toy.tmux.run(&["copy-mode", "-t", &toy.pane.id]);
    toy.sandbox.tenter_with(&["send", &toy.pane.id, "-"]).stdin(HOSTILE).run().ok();
    toy.hears(&[&HOSTILE.replace('\x1b', "␛").replace('\x07', "␇")]);
    assert_eq!(neighbour.screen(), "lab$");
    assert_eq!(toy.tmux.run(&["list-buffers"]), "");
}

#[test]
fn two_that_wait_for_one_turn_arrive_one_after_the_other() {
    let toy = Toy::start();
    toy.pane.enter("hold");
    toy.is("working");
    let senders =
        ["one", "two"].map(|text| toy.sandbox.tenter_with(&["send", &toy.pane.id, text]).spawn());
    toy.release();
    for sender in senders {
        sender.wait().ok();
    }
    let mut heard = toy.heard();
    heard.sort();
    assert_eq!(heard, ["hold", "one", "two"]);
}

#[test]
fn nothing_is_typed_into_the_shell_behind_an_agent() {
    let toy = Toy::start();
    let send = || toy.sandbox.tenter(&["send", &toy.pane.id, "touch pwned", "--timeout", "0"]);
    // A shell whose prompt reads like the agent's.
    toy.pane.keys(&["C-z"]);
    toy.pane.wait_for_text("Stopped");
    toy.pane.enter("PS1='toy> '; clear");
    toy.pane.wait_until_gone("Stopped");
    toy.sandbox.send_is_refused(&toy.pane.id, "not in the foreground");

    toy.pane.enter("fg");
    toy.pane.wait_for("the agent", || toy.pane.screen().ends_with("toy"));
    toy.pane.enter("quit");
    toy.hears(&["quit"]);
    toy.pane.wait_for("the refusal", || send().says("has ended"));
    send().exits(1);
    assert!(!toy.pane.screen().contains("pwned"));
}

#[test]
fn a_session_that_cannot_be_typed_into_says_why() {
    let sandbox = Sandbox::new();
    let shell = Tmux::start(&sandbox).new_window();
    shell.enter("tenter notify --status needs-input; echo told-$?");
    shell.wait_for_text("told-0");
    sandbox.tenter(&["notify", "--session", "build", "--status", "needs-input"]).ok();
    for session in ["build", &shell.id, "nobody"] {
        sandbox.tenter(&["send", session, "hello"]).exits(1).matches_snapshot();
    }
    sandbox.tenter(&["send", "build", " "]).exits(2).matches_snapshot();
}

#[test]
fn enter_is_pressed_again_while_the_text_stays_in_the_box() {
    let toy = Toy::start();
    toy.sandbox.tenter(&["send", &toy.pane.id, "stubborn"]).ok();
    toy.hears(&["stubborn"]);
}
