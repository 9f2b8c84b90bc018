//! Lets what the sensors see correct a status, since agents leave events out.

use std::time::Duration;

use super::standing::{Dialog, Layer, Standing};
use crate::event::{Evidence, Look, Report, Source, State, Time};

/// How long a title or a screen must look the same before it counts.
const HOLD: Duration = Duration::from_millis(200);
/// An agent draws a little before or after it calls a hook; within this time the hook wins.
const LAG: Duration = Duration::from_millis(700);
/// An agent that only looks idle may be about to report why, so that takes longer to believe.
const SILENCE: Duration = Duration::from_millis(1500);
/// A subagent that fails may never report its end.
const SUBAGENT_SILENCE: Duration = Duration::from_mins(10);

/// The one look that the sensors agree on: the strongest, made more exact by weaker ones.
pub fn weigh(mut sightings: Vec<Evidence>) -> Option<Evidence> {
    sightings.sort_by_key(|evidence| evidence.source);
    sightings.into_iter().reduce(|strong, weak| {
        let refines = match (strong.look, weak.look) {
            (Look::Idle, Look::Interrupted | Look::Error) => true,
            // Titles and reports pass over the dialogs that open between turns.
            (Look::Idle | Look::Finished | Look::Error, look) if look.is_dialog() => true,
            // A title says that the agent waits, but not for what.
            (look, other) if look.is_dialog() && other.is_dialog() => strong.source == Source::Title,
            _ => false,
        };
        if refines {
            weak
        } else if strong.detail.is_empty() && strong.look == weak.look {
            Evidence { detail: weak.detail, ..strong }
        } else {
            strong
        }
    })
}

impl Standing {
    /// Takes evidence. Returns the report that the agent left out, if this shows one.
    pub fn observe(&mut self, evidence: &Evidence, now: Time) -> Option<Report> {
        if self.wait_for(evidence, now) != Some(Duration::ZERO) {
            return None;
        }
        let seen = |state| Layer::new(state, &evidence.detail, evidence.source);
        let mut missed = None;
        self.evidence = Some(evidence.clone());
        match evidence.look {
            Look::Permission | Look::Question => match self.dialogs.first_mut() {
                Some(dialog) if dialog.layer.source == Source::Hook => dialog.sighted = true,
                _ => {
                    self.dialogs = vec![Dialog {
                        layer: seen(dialog_state(evidence.look)),
                        sighted: true,
                        ..Dialog::default()
                    }];
                }
            },
            Look::Working if self.turn.state.is_running() => self.dialogs.clear(),
            Look::Working => {
                let before = self.hooks_speak().then(|| self.turn.clone());
                self.dialogs.clear();
                self.work(seen(State::Working), now);
                self.before_unannounced = before;
            }
            _ if self.turn.state == State::Background && !self.dialogs.is_empty() => self.dialogs.clear(),
            // A dialog between turns has closed, or the agent is seen for the first time.
            Look::Idle | Look::Finished if !self.turn.state.is_running() => return self.rest(evidence, now),
            Look::Idle | Look::Finished if self.before_unannounced.is_some() => {
                return self.rest(evidence, now);
            }
            Look::Error | Look::Interrupted if !self.turn.state.is_running() && !self.is_unknown() => {
                return self.rest(evidence, now);
            }
            Look::Error => {
                missed = Some(Report::ApiFailed { error: evidence.detail.clone(), fatal: true });
                self.stop(seen(State::Api), true);
            }
            Look::Interrupted => {
                missed = Some(Report::Interrupted);
                self.stop(seen(State::Interrupted), true);
            }
            Look::Idle | Look::Finished => {
                let layer =
                    self.after_subagents.take().unwrap_or_else(|| seen(self.silent_end(evidence.look)));
                self.stop(layer, true);
            }
        }
        self.show(now);
        missed
    }

    /// How much longer `evidence` must hold to change something; `None` if it never would.
    pub fn wait_for(&self, evidence: &Evidence, now: Time) -> Option<Duration> {
        let dialog = self.dialogs.first();
        let after_word = match evidence.look {
            _ if self.turn.state.is_over() => return None,
            look if look.is_dialog() => match dialog {
                Some(open) if open.layer.source == Source::Hook && open.sighted => return None,
                Some(open) if open.layer.source == Source::Hook => return Some(Duration::ZERO),
                Some(open) if open.layer.state == dialog_state(look) => return None,
                _ => LAG,
            },
            _ if !self.checks.is_empty() && dialog.is_none() => return None,
            Look::Working => match dialog {
                Some(open) if open.sighted => Duration::ZERO,
                None if self.turn.state.is_running() => return None,
                _ => SILENCE,
            },
            Look::Idle | Look::Finished if self.turn.state == State::Background && dialog.is_none() => {
                SUBAGENT_SILENCE
            }
            _ if !self.turn.state.is_running() && dialog.is_none() && !self.is_unknown() => return None,
            Look::Idle | Look::Finished => SILENCE,
            _ => LAG,
        };
        let is_word = evidence.source < Source::Title;
        let hold = match evidence.look {
            Look::Idle | Look::Finished if self.hooks_speak() && self.turn.state.is_running() => SILENCE,
            // The screen, a moment later, may say why the agent is idle.
            Look::Idle => HOLD,
            _ if is_word => Duration::ZERO,
            _ => HOLD,
        };
        // The agent's own word needs no grace once it is newer than its last hook.
        let fresh_word = is_word && evidence.since > self.heard && evidence.look != Look::Working;
        let after_word = if fresh_word && after_word == LAG { Duration::ZERO } else { after_word };
        Some(
            hold.saturating_sub(now.since(evidence.since))
                .max(after_word.saturating_sub(now.since(self.heard))),
        )
    }

    /// The agent's process is gone.
    pub fn vanish(&mut self, now: Time) {
        if !self.turn.state.is_over() {
            let mid_turn = self.turn.state.is_running();
            let (state, detail) =
                if mid_turn { (State::Lost, "The process died mid-turn") } else { (State::Ended, "") };
            self.stop(Layer::new(state, detail, Source::Process), true);
            self.show(now);
        }
    }

    /// Another session has taken this one's place in its process.
    pub fn supersede(&mut self, now: Time) {
        self.stop(Layer::new(State::Ended, "", Source::Process), true);
        self.show(now);
    }

    /// The process that ran a gate died without a verdict.
    pub fn abandon_check(&mut self, runner: u32, now: Time) {
        self.checks.retain(|check| check.runner != runner);
        self.show(now);
    }

    /// Gives a session that was only just found its first status.
    pub fn appear(&mut self, now: Time) {
        self.show(now);
    }

    fn hooks_speak(&self) -> bool {
        self.heard != Time::default()
    }

    /// Nothing is known but that the process exists.
    fn is_unknown(&self) -> bool {
        self.turn.source == Source::Process
    }

    /// Why a turn is over when only the prompt shows.
    fn silent_end(&self, look: Look) -> State {
        // Hooks would have reported a proper end, and an approval would have shown work.
        let cut_short = self.hooks_speak() || !self.dialogs.is_empty();
        if look == Look::Idle && cut_short && self.turn.state != State::Background {
            State::Interrupted
        } else {
            State::Finished
        }
    }

    /// Goes back to the state between turns, which is no news.
    fn rest(&mut self, evidence: &Evidence, now: Time) -> Option<Report> {
        let mut layer = self.before_unannounced.take().unwrap_or_else(|| self.turn.clone());
        if layer.source == Source::Process {
            layer.source = evidence.source;
        }
        let announced = self.changes.len();
        self.stop(layer, true);
        self.show(now);
        self.unseen = false;
        self.changes.iter_mut().skip(announced).for_each(|change| change.news = false);
        None
    }
}

fn dialog_state(look: Look) -> State {
    if look == Look::Permission { State::Permission } else { State::Question }
}
