//! Which request a dialog on the screen is for, and the keys that answer it.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tenter::event::{Accepts, Answer, Choice, Report, Tool, Verdict};
use tenter::monitor::RuleBook;
use tenter::session::{MessageInfo, Session};
use tenter::terminal::dialogs::Dialog;

use crate::support::sandbox::repository;

fn asking_about(commands: &[&str]) -> Session {
    let mut session = Session::default();
    for (command, runner) in commands.iter().zip(1..) {
        let subagent = runner.to_string();
        let info = MessageInfo {
            reports: true,
            subagent: Some(&subagent),
            ..MessageInfo::silent(Accepts::APPROVAL)
        };
        let tool = Arc::new(Tool { command: Some((*command).to_owned()), ..Tool::default() });
        for event in session.hear(&Report::Permission(tool), &info) {
            session.apply_verdict(
                &event,
                &Verdict::default(),
                runner,
                &info,
                &mut Answer::default(),
            );
        }
    }
    session
}

fn recorded(agent: &str, name: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/recordings/{agent}/screens/{name}.txt")))
        .unwrap()
}

/// The place in `open` of the command whose dialog Codex is taken to show.
fn place_of(shown: &str, open: &[&str]) -> Option<usize> {
    let screen =
        recorded("codex", "approval").replace("$ touch /home/user/out1", &format!("$ {shown}"));
    let (session, book) = (asking_about(open), RuleBook::built_in());
    let found = Dialog::on(book.of("codex").unwrap(), &screen)
        .unwrap()
        .request_among(session.requests())?;
    session.requests().position(|request| request == found)
}

#[test]
fn a_dialog_is_matched_with_the_one_request_that_it_can_be_for() {
    let start = "cd /a/long/way/down/the/tree && make";
    let [build, clean] = ["build", "clean"].map(|target| format!("{start} {target}"));
    for (shown, open, place) in [
        ("rm x", &["rm x"][..], Some(0)),
        ("rm x", &["rm y"], None),
        ("rm x", &["rm x y", "rm x"], Some(1)),
        ("rm x y", &["rm x", "rm x y"], Some(1)),
        ("rm x", &["rm x", "rm x"], Some(0)),
        ("rm x", &["rmx", "rm x"], None),
        ("rm\n  x", &["rm x"], Some(0)),
        // It stands above the dialog, in the conversation.
        ("rm x", &["SLOW 20"], None),
        (&clean, &[&build, &clean], Some(1)),
        (start, &[&build], Some(0)),
        (start, &[&build, &clean], None),
    ] {
        assert_eq!(place_of(shown, open), place, "{shown:?} among {open:?}");
    }
}

#[test]
fn yes_is_pressed_only_where_it_means_this_once() {
    let book = RuleBook::built_in();
    for (agent, screen, is_once) in [
        ("claude", "permission", true),
        ("claude", "permission-write", true),
        ("claude", "permission-plan", false),
        ("codex", "approval", true),
        ("codex", "approval-edit", true),
        ("codex", "approval-mcp", true),
        ("gemini", "approval", true),
        ("gemini", "approval-mcp", true),
        ("hermes", "permission-tui", true),
    ] {
        let (rules, session) = (book.of(agent).unwrap(), asking_about(&[""]));
        let (dialog, request) = (
            Dialog::on(rules, &recorded(agent, screen)).unwrap(),
            session.requests().next().unwrap(),
        );
        assert_eq!(dialog.request_among(session.requests()), Some(request), "{agent} {screen}");
        assert_eq!(
            rules.keys().of(&dialog, request, &Choice::Yes).is_ok(),
            is_once,
            "{agent} {screen}"
        );
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None,
        ..Config::default() })]

    #[test]
    fn a_dialog_that_shows_its_whole_command_is_never_taken_for_another(
        commands in prop::collection::vec("[qzé] ?[qzé ;]{0,30}[qz]", 1..5),
        pick in any::<prop::sample::Index>(),
    ) {
        let (open, shown) = (commands.iter().map(String::as_str).collect::<Vec<_>>(),
            pick.get(&commands));
        prop_assert!(place_of(shown, &open).is_none_or(|place| open[place] == shown));
    }
}
