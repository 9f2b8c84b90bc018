//! The board's layouts and keys, in a real tmux.

use tenter::event::State;
use tenter::store::Record;

use super::{HOSTILE, HOSTILE_START};
use crate::support::{Pane, Sandbox, Tmux, wait_for};

/// One session of each kind. Their ages decide the order.
fn staged() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", "");
    for (folder, branch, agent, state, minutes, detail) in [
        (
            "billing",
            "retry-webhooks",
            "codex",
            State::Working,
            4,
            "sync-tests.sh failed, try 2 of 5",
        ),
        ("docs", "main", "pi", State::Finished, 40, "The guide is rewritten."),
        ("shop", "release-2.4", "claude", State::Permission, 2, "Allow: cargo publish?"),
        (
            "日本語のサイト",
            "検索",
            "gemini",
            State::Question,
            7,
            "どちらの配色にしますか？ 🎨 明るい色と暗い色のどちらでも作れます",
        ),
        ("search", "faster-index", "opencode", State::Finished, 12, "Indexing takes half as long."),
        ("infra", "main", "hermes", State::Working, 25, "terraform apply"),
        ("mobile", "login", "omp", State::Api, 1, "429 rate limit"),
        ("scratch", "main", "codex", State::Ready, 55, ""),
    ] {
        sandbox.stage_branch(folder, branch);
        sandbox.stage(folder, agent, (state, detail), minutes, |record: &mut Record| {
            if folder == "docs" {
                record.session.mark_seen();
            }
            record.guarded = folder != "scratch";
            record.alerted = Some(record.session.since());
        });
    }
    sandbox
}

/// The screen, with each age masked: it grows while the test runs.
fn picture(board: &Pane) -> String {
    let age = regex_lite::Regex::new(r"[ \d]\dm\b").unwrap();
    age.replace_all(&board.screen(), "##m").into_owned()
}

#[test]
fn the_wide_and_the_narrow_layout() {
    let sandbox = staged();
    let board = Tmux::start(&sandbox).board("tenter board", 110, 22);
    board.wait_for_text("No event");
    insta::assert_snapshot!("wide", picture(&board));
    board.resize(30, 32);
    board.wait_for("the narrow layout", || board.screen().ends_with("/ filter  ? keys"));
    insta::assert_snapshot!("narrow", picture(&board));
    board.keys(&["?"]);
    board.wait_for_text("any key back");
    insta::assert_snapshot!("keys", picture(&board));
}

#[test]
fn with_no_session_it_says_how_to_get_one_and_then_shows_the_first() {
    let sandbox = Sandbox::new();
    let board = Tmux::start(&sandbox).board("tenter board; echo left-$?", 60, 12);
    insta::assert_snapshot!("empty", picture(&board));
    sandbox.tenter(&["notify", "--session", "build", "--status", "running"]).ok();
    board.wait_for_line(&["build", "working"]);
    board.keys(&["q"]);
    board.wait_for_text("left-0");
    assert_eq!(board.format("#{alternate_on}#{cursor_flag}"), "01");
    sandbox.tenter(&["board"]).exits(1).matches_snapshot();
}

#[test]
fn it_scrolls_filters_marks_and_survives_any_size() {
    let sandbox = staged();
    let board = Tmux::start(&sandbox).board("tenter board", 30, 10);
    board.keys(&["G"]);
    board.wait_for_line(&["▌", "billing"]);
    for (columns, rows) in [(1, 1), (200, 2), (4, 40), (200, 40)] {
        board.resize(columns, rows);
        board.keys(&["k", "j"]);
    }
    board.wait_for_line(&["PROJECT", "╭ billing · codex"]);
    board.type_text("/scratch");
    board.wait_for_text("Hooks are not active: Codex");
    board.wait_for_text("is not connected");
    board.keys(&["C-c"]);
    board.type_text("/OPENCODE fast\r");
    board.wait_for_text("1 of 8");
    board.wait_for_line(&["▌● ✓ search"]);
    board.keys(&["x"]);
    board.wait_for_line(&["▌  ✓ search"]);
    board.keys(&["Enter"]);
    board.wait_for_text("cannot bring the terminal");
    board.type_text("skeep me\r");
    board.wait_for_text("Not sent");
    board.wait_for_text("❯ keep me");
    board.keys(&["C-c", "Escape"]);
    board.wait_for_text("billing");
    board.tmux.run(&["kill-server"]);
    wait_for("the board to end with its terminal", || sandbox.processes().is_empty());
}

#[test]
fn a_muted_session_raises_no_alert() {
    let sandbox = Sandbox::new().with_daemon();
    sandbox.record_event("alert");
    let tell =
        |pane, status| sandbox.tenter(&["notify", "--session", pane, "--status", status]).ok();
    tell("noisy", "running");
    let board = Tmux::start(&sandbox).board("tenter board", 100, 12);
    board.keys(&["m"]);
    board.wait_for_line(&["noisy", "[muted]"]);
    tell("noisy", "error");
    tell("other", "needs-input");
    assert_eq!(sandbox.wait_until_fired("alert", 1)[0]["pane"], "other");
}

#[test]
fn colours_are_the_terminal_s_own_and_no_color_drops_them() {
    let sandbox = staged();
    let tmux = Tmux::start(&sandbox);
    let styled = |line| tmux.run(&["capture-pane", "-pe", "-t", &tmux.board(line, 110, 12).id]);
    let matches = |pattern, text: &str| regex_lite::Regex::new(pattern).unwrap().is_match(text);
    let (coloured, plain) = (styled("tenter board"), styled("NO_COLOR=1 tenter board"));
    // No background, no black or white and no fixed shade: each would suit only light or only dark.
    assert!(matches(r"\x1b\[(3[1-6]|38;5;[1-6])m", &coloured), "{coloured:?}");
    assert!(!matches(r"\x1b\[(4[0-8]|3[07]m|38;2|38;5;([07-9]|\d\d))", &coloured), "{coloured:?}");
    assert!(
        !matches(r"\x1b\[[34][0-8]", &plain) && matches(r"\x1b\[(\d;)*7m", &plain),
        "{plain:?}"
    );
}

#[test]
fn hostile_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.stage_branch(HOSTILE, "\x1b[2J'#(x)");
    sandbox.stage(HOSTILE, "claude", (State::Working, HOSTILE), 0, |_| {});
    let board = Tmux::start(&sandbox).board("tenter board", 76, 20);
    board.wait_for_line(&["▸", HOSTILE_START, "␛]2;pwned␇; ␛[2J'#"]);
    assert_eq!(board.screen().matches("␛]2;pwned␇;").count(), 3, "{}", board.screen());
    assert!(!sandbox.exists("pwned") && !board.title().contains("pwned"));
}

#[test]
fn without_a_pane_the_preview_follows_the_session_s_events() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-guard.sh", "echo not today; exit 1");
    sandbox.hook("claude", &sandbox.payload("claude", "UserPromptSubmit")).ok();
    let board = Tmux::start(&sandbox).board("tenter board", 120, 20);
    board.wait_for_line(&["ago", "user_message"]);
    let mut call = sandbox.payload("claude", "PreToolUse-Bash");
    call["session_id"] = sandbox.payload("claude", "UserPromptSubmit")["session_id"].clone();
    sandbox.hook("claude", &call).ok();
    board.wait_for_line(&["ago", "tool_use", "not today"]);
    board.keys(&["p", "p"]);
    board.wait_until_gone("last events");
}
