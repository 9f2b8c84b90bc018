//! Coming back to agents: `history --turns`, a session's task, and the board.

use serde_json::{Value, json};

use super::SCRIPT;
use crate::scene::refuse;
use crate::status::configure;
use crate::support::{Sandbox, Tmux};

fn turn(sandbox: &Sandbox, prompt: &str, code: &str, message: &str) {
    sandbox.claude_sends("UserPromptSubmit", json!({"prompt": prompt}));
    sandbox.runs("s1", SCRIPT, code);
    sandbox.claude_sends("Stop", json!({"last_assistant_message": message}));
}

fn turns(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let printed =
        sandbox.tenter_with(&["history", "--turns", "--json"]).args(flags).run().ok().stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn history_lists_what_each_turn_was_asked_said_changed_and_kept_from() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.tenter(&["rule", "no-push", "--user", "--block", "--runs", "git push"]).ok();
    sandbox.claude_sends(
        "UserPromptSubmit",
        json!({"prompt": "mend the \u{1b}[31mlogin\nand ship it"}),
    );
    sandbox.edits("s1", "a", "two");
    sandbox.runs("s1", SCRIPT, "rm b");
    sandbox.write("mine", "the user's");
    sandbox.before_command("git push").assert_blocks("");
    sandbox.claude_sends("Stop", json!({"last_assistant_message": "Mended. Shall I push?"}));

    let gate = sandbox.user_hook("agent_complete/sync-red.sh", &refuse("red"));
    turn(&sandbox, "add tests", "touch test", "first try");
    for _ in 0..4 {
        sandbox.claude_sends(
            "Stop",
            json!({"stop_hook_active": true, "last_assistant_message": "no luck"}),
        );
    }
    std::fs::remove_file(gate).unwrap();
    sandbox.claude_sends("UserPromptSubmit", json!({"prompt": "tidy up"}));
    sandbox.runs("s1", SCRIPT, "rm a");
    sandbox.claude_sends("Interrupt", json!({}));
    sandbox.claude_sends("UserPromptSubmit", json!({"session_id": "s2", "prompt": "think"}));

    let fields = |turn: &Value| {
        json!(["prompt", "message", "files", "blocked", "verdict", "end"].map(|name| &turn[name]))
    };
    let file = |name| sandbox.path(name);
    assert_eq!(
        turns(&sandbox, &[]).iter().map(fields).collect::<Vec<_>>(),
        [
            json!([
                "mend the \u{1b}[31mlogin\nand ship it",
                "Mended. Shall I push?",
                [file("a"), file("b")],
                ["git push"],
                "pass",
                "finished"
            ]),
            json!(["add tests", "no luck", [file("test")], [], "block", "gave-up"]),
            json!(["tidy up", null, [file("a")], [], null, "interrupted"]),
            json!(["think", null, [], [], null, "open"]),
        ]
    );
    for (flags, wanted) in
        [("-n 2", 2), ("--session s2", 1), ("--blocked", 2), ("--grep luck", 1), ("--until 1d", 0)]
    {
        assert_eq!(turns(&sandbox, &flags.split(' ').collect::<Vec<_>>()).len(), wanted, "{flags}");
    }
    let lines = sandbox.tenter(&["history", "--turns"]).ok().stdout;
    assert!(lines.lines().count() == 5 && !lines.contains('\u{1b}'), "{lines}");
    crate::scene::assert_has(
        lines.lines().nth(1).unwrap(),
        &["login", "finished", "a, b", "git push", "Shall I push?"],
    );
    assert!(lines.contains("gave-up at try 5"), "{lines}");
}

#[test]
fn a_sessions_task_is_the_first_line_of_its_first_prompt() {
    let sandbox = Sandbox::with_checkpoints();
    let task = || sandbox.tenter(&["status", "--json"]).ok().json()[0]["task"].clone();
    configure(&sandbox, "[history]\nkeep = \"0s\"");
    sandbox.at_start();
    assert_eq!(task(), Value::Null);
    let gate = sandbox.user_hook("user_message/sync-no.sh", &refuse("no"));
    sandbox.at_prompt().assert_blocks("no");
    std::fs::remove_file(gate).unwrap();

    let (words, token) = ("x".repeat(170), format!("ghp_{}", "a1B2".repeat(9)));
    turn(&sandbox, &format!("\n  {words} {token}\nsecond line"), ":", "done");
    turn(&sandbox, "and more", ":", "done");
    let shown = task().as_str().unwrap().to_owned();
    assert!(
        shown.starts_with(&words) && !shown.contains("a1B2") && !shown.contains("second"),
        "{shown}"
    );
    sandbox.claude_sends("SessionEnd", json!({"reason": "other"}));
    assert_eq!(sandbox.shell("grep -rl xxxxxxxx ~/.local/state || :"), "");
}

#[test]
fn the_board_shows_the_task_and_the_turns_since_the_user_last_looked() {
    let sandbox = Sandbox::with_checkpoints();
    turn(&sandbox, "Mend the login", "echo two >a", "The first is done.");
    let tmux = Tmux::start(&sandbox);
    let (board, wide) = (tmux.board("tenter board", 80, 24), tmux.board("tenter board", 140, 24));
    board.wait_for_text("❯ Mend the login");
    wide.wait_for_line(&["project", "Mend the login", "claude", "finished"]);
    board.keys(&["x"]);
    board.wait_until_gone("❯ Mend the login");
    assert!(board.screen().contains("Mend the login"));

    turn(&sandbox, "Add a test", "echo new >test", "The second is done.");
    turn(&sandbox, "Update the docs", "echo two >b", "Shall I push?");
    board.wait_for_line(&["│", "Shall I push?"]);
    board.wait_for_text("Changed b");
    crate::scene::assert_has(
        &board.screen(),
        &["❯ Add a test", "Changed test", "The second is done.", "❯ Update the docs"],
    );
    assert!(!board.screen().contains("❯ Mend the login"));
}

#[test]
fn u_on_the_board_shows_the_list_and_y_undoes_just_that() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.turn("echo two >a");
    let board = Tmux::start(&sandbox).board("tenter board", 100, 24);
    let show = || {
        board.wait_for_text("u undo");
        board.keys(&["u"]);
        board.wait_for_text("change back  a");
    };
    show();
    board.keys(&["n"]);
    show();
    sandbox.turn("echo three >a");
    board.keys(&["y"]);
    board.wait_for_text("has moved on");
    assert_eq!(sandbox.lines("a"), ["three"]);

    board.keys(&["j"]);
    show();
    board.keys(&["y"]);
    board.wait_for_text("Undone.");
    assert_eq!(sandbox.lines("a"), ["two"]);
}

#[test]
fn the_files_of_a_turn_in_a_large_project_are_listed_although_its_end_did_not_wait() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir many; cd many; seq 4000 | xargs touch");
    for name in ["first", "second"] {
        sandbox.turn(&format!("echo new >{name}"));
        sandbox.tenter(&["diff"]).ok().saying(&[name]);
    }
    sandbox.tenter(&["history", "--turns"]).ok().matches_snapshot();

    sandbox.shell("rm ~/.local/state/tenter/checkpoints/*/owners-*");
    sandbox.tenter(&["history", "--turns"]).matches_snapshot();
}

#[test]
fn on_a_terminal_a_turn_fits_the_window() {
    let sandbox = Sandbox::with_checkpoints();
    turn(&sandbox, &"Mend the login. ".repeat(9), "echo two >a", "Shall I push?");
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter("tenter history --turns");
    pane.wait_for_line(&["  said     Shall I push?"]);
    let screen = pane.screen();
    crate::scene::assert_has(&screen, &["  asked    Mend the login.", "…\n  changed  a\n"]);
    assert!(!screen.contains("blocked"), "{screen}");
}
