//! The rules, against every recorded screen and title.

use std::fs;

use tenter::event::Look;
use tenter::monitor::RuleBook;

use crate::support::Agent;
use crate::support::sandbox::repository;

/// What a recording may be read as, by its name. The first is the most exact.
fn expected(agent: &str, name: &str) -> &'static [Option<Look>] {
    use Look::{Error, Finished, Idle, Interrupted, Permission, Question, Working};
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match (agent, name) {
        _ if has(&["exited", "quit-while"]) => &[None],
        ("claude", "error-retrying") => &[Some(Working)],
        // It leaves no mark on the screen.
        ("omp", "after-interrupt") => &[Some(Idle)],
        // It goes on after a no, and takes no prompt after one that was refused.
        ("kimi", "after-deny" | "running-background-subagent") => &[Some(Finished)],
        ("kimi", "prompt-blocked") => &[Some(Question)],
        // Pi's dialogs come from extensions, and do not say what they are for.
        ("pi", _) if has(&["permission"]) => &[Some(Question)],
        _ if has(&[
            "trust",
            "hooks-review",
            "new-dialog",
            "new-session",
            "consent",
            "menu",
            "question",
        ]) =>
        {
            &[Some(Question)]
        }
        _ if has(&["interrupt", "denied", "deny"]) => &[Some(Interrupted)],
        _ if has(&["permission", "approval"]) => &[Some(Permission)],
        _ if has(&["running"]) => &[Some(Working)],
        _ if has(&["error"]) => &[Some(Error)],
        ("claude" | "codex" | "gemini" | "opencode" | "hermes", "idle") => &[Some(Finished)],
        _ if has(&["fresh"]) => &[Some(Idle)],
        _ => &[Some(Idle), Some(Finished)],
    }
}

fn with_a_ui() -> impl Iterator<Item = &'static str> {
    Agent::ALL.into_iter().filter(|agent| agent.has_ui()).map(Agent::name)
}

fn screens(agent: &str) -> Vec<(String, String)> {
    let files = fs::read_dir(repository(&format!("tests/recordings/{agent}/screens")))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .map(|path| {
            (
                path.file_stem().unwrap().to_str().unwrap().to_owned(),
                fs::read_to_string(path).unwrap(),
            )
        })
        .collect()
}

#[test]
fn codex_s_screens_read_the_same_with_a_shaded_box() {
    let book = RuleBook::built_in();
    let rules = book.of("codex").unwrap();
    for (name, ruled) in screens("codex") {
        let lines = ruled.split_inclusive('\n');
        let shaded: String = lines.filter(|line| !line.starts_with("────────")).collect();
        let read = |screen| (rules.read_screen(screen), rules.has_empty_input(screen));
        assert_eq!(read(&shaded), read(&ruled), "{name}");
    }
}

#[test]
fn every_recorded_screen_is_read_rightly() {
    let book = RuleBook::built_in();
    assert_eq!(book.problems, []);
    let mut wrong = Vec::new();
    for agent in with_a_ui() {
        for (name, screen) in screens(agent) {
            let look = book.of(agent).unwrap().read_screen(&screen).map(|(look, _)| look);
            if !expected(agent, &name).contains(&look) {
                wrong.push(format!("{agent}/{name}: {look:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_recorded_title_contradicts_its_screen() {
    let (book, mut matched) = (RuleBook::built_in(), 0);
    for agent in with_a_ui() {
        let titles =
            fs::read_to_string(repository(&format!("tests/recordings/{agent}/titles.tsv")))
                .unwrap();
        for (name, title) in titles.lines().filter_map(|line| line.split_once('\t')) {
            let Some((look, _)) = book.of(agent).unwrap().read_title(title) else { continue };
            let shown = expected(agent, name)[0].unwrap();
            let is_stop = |look| !matches!(look, Look::Working | Look::Permission | Look::Question);
            let agrees = look == shown
                || (look.is_dialog() && shown.is_dialog())
                || (look == Look::Idle && is_stop(shown));
            assert!(agrees || name == "folder-trust-dialog", "{agent}/{name}: {look:?}");
            matched += 1;
        }
    }
    assert!(matched > 35, "only {matched} titles matched");
}

#[test]
fn a_dialog_above_the_input_is_conversation() {
    let book = RuleBook::built_in();
    for agent in with_a_ui() {
        let (all, rules) = (screens(agent), book.of(agent).unwrap());
        let idle = &all.iter().find(|(name, _)| name == "idle").unwrap().1;
        let lines: Vec<&str> = idle.lines().filter(|line| !line.trim().is_empty()).collect();
        // Just the input box and what belongs to it.
        let height = (1..=lines.len())
            .find(|height| rules.read_screen(&lines[lines.len() - height..].join("\n")).is_some())
            .unwrap();
        for (name, dialog) in all.iter().filter(|(name, _)| {
            name != "prompt-blocked" && expected(agent, name)[0].is_some_and(Look::is_dialog)
        }) {
            let quoted = format!("{dialog}\n{}", lines[lines.len() - height..].join("\n"));
            assert!(!rules.read_screen(&quoted).unwrap().0.is_dialog(), "{agent}/{name}");
        }
    }
}

#[test]
fn a_dialog_s_question_is_its_detail() {
    let book = RuleBook::built_in();
    for (agent, name, detail) in [
        ("claude", "question", "Which colour?"),
        ("claude", "trust", "Trust this folder?"),
        ("codex", "question", "Which colour?"),
        ("gemini", "question", "Which colour?"),
        ("opencode", "question", "Which one?"),
        ("opencode", "error", "scripted failure 400"),
        ("hermes", "question", "Which one?"),
    ] {
        let screen = screens(agent).into_iter().find(|(own, _)| own == name).unwrap().1;
        assert_eq!(
            book.of(agent).unwrap().read_screen(&screen).unwrap().1,
            detail,
            "{agent}/{name}"
        );
    }
}

#[test]
fn the_input_box_is_empty_on_every_idle_screen_and_under_no_dialog_or_draft() {
    let (book, mut wrong) = (RuleBook::built_in(), Vec::new());
    for agent in with_a_ui() {
        for (name, screen) in screens(agent) {
            let is_empty = match expected(agent, &name)[0] {
                // Claude Code puts a refused prompt back into the box.
                _ if name.contains("draft") || (agent, &*name) == ("claude", "blocked-prompt") => {
                    false
                }
                // Its hint is known by being faint, which a recording does not keep.
                _ if (agent, &*name) == ("claude", "error-retries-exhausted") => continue,
                // So is Qwen's suggestion, and it returns an interrupted prompt to the box.
                _ if agent == "qwen" && ["idle", "after-interrupt"].contains(&&*name) => continue,
                _ if (agent, &*name) == ("kimi", "prompt-blocked") => continue,
                Some(Look::Working) | None => continue,
                Some(look) => !look.is_dialog(),
            };
            if book.of(agent).unwrap().has_empty_input(&screen) != Some(is_empty) {
                wrong.push(format!("{agent}/{name}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
