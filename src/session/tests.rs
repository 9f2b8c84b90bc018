//! The timing of evidence, which only a pure test can pin down.

use std::time::Duration;

use super::*;
use crate::event::{Evidence, Look, Source, State, Tool};

struct Story {
    session: Session,
    now: Time,
}

impl Story {
    fn new() -> Self {
        Self { session: Session::default(), now: Time(1_000_000) }
    }

    fn hooked() -> Self {
        let mut story = Self::new();
        story.hook(&Report::Prompt { text: "go".to_owned() });
        story
    }

    fn hook(&mut self, report: &Report) -> Vec<String> {
        let (accepts, pass) = (Accepts::EVERYTHING, Verdict::default());
        let info = MessageInfo { now: self.now, subagent: None, accepts, reports: true };
        let events = self.session.hear(report, &info);
        for event in &events {
            self.session.apply_verdict(event, &pass, 1, &info, &mut Answer::default());
        }
        events.iter().map(|event| event.name().to_owned()).collect()
    }

    /// The screen shows `look` for this many milliseconds.
    fn show(&mut self, look: Look, milliseconds: u64) -> State {
        self.observe(&seen(look, Source::Screen, self.now), milliseconds)
    }

    fn observe(&mut self, evidence: &Evidence, milliseconds: u64) -> State {
        self.now = self.now.plus(Duration::from_millis(milliseconds));
        self.session.observe(evidence, &["agent_cancelled"], self.now);
        self.session.status.state
    }
}

fn seen(look: Look, source: Source, since: Time) -> Evidence {
    Evidence { look, source, detail: String::new(), since, drawn: since, no_turn: false }
}

fn stop() -> Report {
    Report::Stop { message: String::new(), again: false }
}

#[test]
fn a_flicker_changes_nothing_and_a_steady_look_does() {
    let mut story = Story::hooked();
    story.show(Look::Working, 5000);
    assert_eq!(story.show(Look::Permission, 100), State::Working);
    assert_eq!(story.show(Look::Permission, 250), State::Permission);
    assert_eq!(story.show(Look::Working, 250), State::Working);
}

#[test]
fn a_screen_that_lags_behind_a_hook_does_not_undo_it() {
    let mut story = Story::hooked();
    let before = seen(Look::Error, Source::Screen, Time(0));
    assert_eq!(story.observe(&before, 5000), State::Working);
    story.hook(&Report::Permission(Tool::default().into()));
    assert_eq!(story.show(Look::Working, 1000), State::Permission);
    story.hook(&stop());
    assert_eq!(story.show(Look::Working, 1000), State::Finished);
}

#[test]
fn a_bare_input_box_overrules_no_hook_but_an_idle_title_does() {
    let mut story = Story::hooked();
    assert_eq!(story.show(Look::Idle, 60_000), State::Working);
    story.hook(&Report::Permission(Tool::default().into()));
    assert_eq!(story.show(Look::Idle, 60_000), State::Permission);
    assert_eq!(
        story.observe(&seen(Look::Idle, Source::Title, story.now), 2000),
        State::Interrupted
    );
}

#[test]
fn an_approval_shows_as_soon_as_a_dialog_that_was_seen_is_gone() {
    let mut story = Story::hooked();
    story.hook(&Report::Permission(Tool::default().into()));
    story.show(Look::Permission, 1);
    assert_eq!(story.show(Look::Working, 200), State::Working);
}

#[test]
fn an_interrupt_is_owed_once_even_if_the_agent_reports_it_later() {
    let mut story = Story::hooked();
    assert_eq!(story.show(Look::Interrupted, 800), State::Interrupted);
    story.show(Look::Interrupted, 800);
    assert_eq!(
        story.session.derived.iter().map(|(derived, _)| derived.clone()).collect::<Vec<_>>(),
        [Derived::AgentCancelled]
    );
    assert_eq!(story.hook(&Report::Interrupted), [""; 0]);
    assert!(!story.session.status.unseen);
}

#[test]
fn an_event_that_the_agent_reports_itself_is_never_derived() {
    let mut story = Story::hooked();
    assert_eq!(story.show(Look::Error, 800), State::Api);
    assert_eq!(story.session.derived, []);
}

#[test]
fn work_that_no_hook_announced_ends_without_news() {
    let mut story = Story::hooked();
    story.hook(&stop());
    assert_eq!(story.show(Look::Working, 2000), State::Working);
    assert_eq!(story.show(Look::Idle, 2000), State::Finished);
    assert!(!story.session.status.unseen);
}

#[test]
fn without_hooks_a_stop_is_news_unless_it_was_there_at_first_sight() {
    let mut story = Story::new();
    assert_eq!(
        (story.show(Look::Finished, 300), story.session.status.unseen),
        (State::Finished, false)
    );
    story.show(Look::Working, 300);
    assert_eq!((story.show(Look::Idle, 300), story.session.status.unseen), (State::Finished, true));
    assert_eq!(story.show(Look::Error, 300), State::Api);
    assert_eq!(story.show(Look::Idle, 300), State::Finished);
}

#[test]
fn a_gate_at_work_outlasts_an_idle_screen() {
    let mut story = Story::hooked();
    let info =
        MessageInfo { now: story.now, subagent: None, accepts: Accepts::BLOCK, reports: true };
    let events = story.session.hear(&stop(), &info);
    story.session.begin_gates(&events[0], "sync-tests.sh", 1, &info);
    assert_eq!(story.show(Look::Finished, 60_000), State::Checking);
}

#[test]
fn a_process_that_dies_is_lost_only_mid_turn_and_ends_its_session_once() {
    for (finishes, state, reason) in [(false, State::Lost, "lost"), (true, State::Ended, "exit")] {
        let mut story = Story::hooked();
        if finishes {
            story.hook(&stop());
        }
        story.session.vanish(story.now);
        story.session.vanish(story.now);
        assert_eq!(story.hook(&Report::Ended { reason: String::new() }), [""; 0]);
        assert_eq!(
            (story.session.status.state, &story.session.derived[..]),
            (state, &[(Derived::SessionEnd(reason.to_owned()), story.now)][..])
        );
    }
}

#[test]
fn the_strongest_sensor_wins_and_a_weaker_one_only_makes_it_exact() {
    use Look::{Error, Idle, Permission, Question, Working};
    for (strong, source, screen, wanted) in [
        (Working, Source::Osc, Permission, Working),
        (Working, Source::Title, Idle, Working),
        (Idle, Source::File, Working, Idle),
        (Idle, Source::Title, Error, Error),
        (Idle, Source::Title, Question, Question),
        (Permission, Source::Title, Question, Question),
        (Permission, Source::Title, Working, Working),
        (Permission, Source::Osc, Working, Permission),
    ] {
        let weighed =
            weigh(vec![seen(screen, Source::Screen, Time(0)), seen(strong, source, Time(0))]);
        assert_eq!(weighed.unwrap().look, wanted, "{strong:?} and {screen:?}");
    }
}

#[test]
fn a_clock_that_is_set_back_makes_no_evidence_wait() {
    let mut story = Story::hooked();
    story.now = Time(story.now.0 - 600_000);
    assert_eq!(story.show(Look::Permission, 300), State::Permission);
}
