//! The board's keys for requests and blocked calls.

use serde_json::json;

use super::{HOSTILE, HOSTILE_SHOWN, refusal};
use crate::scene::refuse;
use crate::support::{Sandbox, Tmux};

#[test]
fn a_command_stays_text_and_keys_answer_it() {
    let sandbox = Sandbox::new().with_asks("");
    let (hook, _) = sandbox.hold("s1", HOSTILE);
    let board = Tmux::start(&sandbox).board("tenter board", 120, 20);
    board.wait_for_line(&["│ $", HOSTILE_SHOWN]);
    board.keys(&["s"]);
    board.wait_for_text("A dialog is open");
    board.keys(&["2"]);
    board.wait_for_text("takes `yes` or `no`");
    board.keys(&["y"]);
    assert_eq!(refusal(hook), None);
    assert!(!sandbox.exists("ran") && board.title() != "t");

    board.wait_for_text("Answered yes");
    let (hook, _) = sandbox.hold("s1", "second");
    board.keys(&["x"]);
    board.wait_for_text("y yes");
    board.type_text("tuse pnpm\r");
    assert!(refusal(hook).unwrap().contains("and said: use pnpm"));
}

#[test]
fn a_diff_is_approved_only_once_its_end_has_been_in_view() {
    let sandbox = Sandbox::new().with_asks("");
    let new: String = (1..=60).map(|line| format!("line {line}\n")).collect::<Vec<_>>().concat();
    let hook = sandbox.start_hook(
        "s1",
        "Edit",
        &json!({"file_path": "/f", "old_string": "old\n", "new_string": new}),
    );
    sandbox.request_about("line 60");
    let board = Tmux::start(&sandbox).board("tenter board", 100, 20);
    board.wait_for_text("more lines; v shows all");
    board.wait_for_line(&["│ -old"]);
    board.keys(&["y"]);
    board.wait_for_text("lines 1 to");
    board.keys(&["y"]);
    board.wait_for_text("There is more of it below");
    sandbox.request_about("line 60");
    board.keys(&["G"]);
    board.wait_for_text("+line 60");
    board.keys(&["y"]);
    assert_eq!(refusal(hook), None);
}

#[test]
fn a_key_goes_to_the_request_that_was_in_view() {
    let sandbox = Sandbox::new().with_asks("");
    let (first_hook, first) = sandbox.hold("s1", "harmless");
    let board = Tmux::start(&sandbox).board("tenter board", 100, 20);
    board.keys(&["v"]);
    board.wait_for_text("lines 1 to");
    sandbox.answer(&first, "no").ok();
    assert!(refusal(first_hook).is_some());
    let (_hook, next) = sandbox.hold("s1", "dangerous");
    board.keys(&["y"]);
    board.wait_for_text("too late");
    assert_eq!(sandbox.request_about("dangerous"), next);
}

#[test]
fn it_counts_the_blocks_and_allows_the_last() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", &refuse("from-a"));
    for command in ["first", "last"] {
        sandbox.before_command(command);
    }
    let board = Tmux::start(&sandbox).board("tenter board", 100, 20);
    for text in ["[2 blocked]", "Blocked: sync-a.sh: from-a", "$ last", "a allow"] {
        board.wait_for_text(text);
    }
    board.keys(&["a"]);
    board.wait_for_text("Allowed once");
    assert_eq!(
        ["first", "last"].map(|command| sandbox.before_command(command).decision().to_owned()),
        ["block", "pass"]
    );
}

#[test]
fn an_ended_session_is_resumed_in_a_new_window() {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join("claude"), r#"echo "$PWD $TMUX_PANE $*" > resumed"#);
    sandbox.at_prompt();
    let board = Tmux::start(&sandbox).board("tenter board", 100, 20);
    board.keys(&["r"]);
    board.wait_for_text("has not ended");
    sandbox.claude_sends("SessionEnd", json!({"reason": "exit"}));
    board.wait_for_line(&["claude", "done"]);
    board.keys(&["r"]);
    board.wait_for("the agent", || sandbox.read("resumed").ends_with('\n'));
    assert_eq!(sandbox.read("resumed"), format!("{} %2 --resume s1\n", sandbox.project.display()));
}
