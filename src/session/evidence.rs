//! Lets what the monitor sees correct a status, since agents leave events out.

use std::time::Duration;

use super::derive::Derived;
use super::dialogs::Dialog;
use super::status::{Layer, Tracker};
use crate::event::{Evidence, Look, Source, State, Time};

/// How long a title or a screen must look the same before it counts.
const STEADY: Duration = Duration::from_millis(200);
/// An agent draws a little before or after it calls a hook; within this time the hook wins.
const LAG: Duration = Duration::from_millis(700);
/// An agent that only looks idle may be about to report why, so that takes longer to believe.
const SILENCE: Duration = Duration::from_millis(1500);
/// A terminal that has not changed since the turn began may just be slow.
const FROZEN: Duration = Duration::from_secs(10);
/// A subagent that fails may never report its end.
const SUBAGENT_SILENCE: Duration = Duration::from_mins(10);

/// The one look that the sensors agree on: the strongest, made more exact by weaker ones.
pub fn weigh(mut sightings: Vec<Evidence>) -> Option<Evidence> {
    sightings.sort_by_key(|evidence| evidence.source);
    sightings.into_iter().reduce(|strong, weak| {
        let refines = match (strong.look, weak.look) {
            (Look::Idle, Look::Finished | Look::Interrupted | Look::Error) => true,
            // Titles and reports pass over the dialogs that open between turns.
            (Look::Idle | Look::Finished | Look::Error, look) if look.is_dialog() => true,
            // A title may go on asking while the approved command runs.
            (look, Look::Working) if look.is_dialog() => strong.source == Source::Title,
            // The others say that the agent waits, but not always for what.
            (look, other) if look.is_dialog() && other.is_dialog() => {
                look != other && weak.source == Source::Screen
            }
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

/// The state that a look means by itself.
fn state_of(look: Look) -> State {
    match look {
        Look::Working => State::Working,
        Look::Idle => State::Ready,
        Look::Finished => State::Finished,
        Look::Interrupted => State::Interrupted,
        Look::Error => State::Api,
        Look::Permission => State::Permission,
        Look::Question => State::Question,
    }
}

impl Tracker {
    pub fn wait_for(&self, evidence: &Evidence, now: Time) -> Option<Duration> {
        let is_word = evidence.source < Source::Title;
        let grace = match self.grace(evidence)? {
            // The agent's own word needs no grace once it is newer than its last hook.
            LAG if is_word && evidence.since > self.heard => Duration::ZERO,
            grace => grace,
        };
        let is_announced = self.dialogs.iter().any(|open| open.layer.source == Source::Hook);
        let steady = match evidence.look {
            Look::Idle | Look::Finished if self.hooked && self.turn.state.is_running() => SILENCE,
            // The screen, a moment later, may say why the agent is idle.
            Look::Idle => STEADY,
            _ if is_word => Duration::ZERO,
            look if look.is_dialog() && is_announced => Duration::ZERO,
            _ => STEADY,
        };
        let left = |wait: Duration, start| wait.saturating_sub(now.since(start));
        // A busy machine draws an interrupt some time after the agent has logged it.
        let is_logged = self.turn.source == Source::File && self.turn.state == State::Interrupted;
        let heard = if is_logged && !is_word { self.heard.max(self.since) } else { self.heard };
        Some(left(steady, evidence.since).max(left(grace, heard)))
    }

    /// How long after the agent's last word `evidence` may overrule it; `None` if they agree.
    fn grace(&self, evidence: &Evidence) -> Option<Duration> {
        let (look, dialog, turn) = (evidence.look, self.dialogs.first(), self.turn.state);
        // An input box with nothing else known on the screen may be a new look of work, or of a
        // dialog.
        let is_bare = look == Look::Idle && evidence.source == Source::Screen;
        let is_at_work = turn == State::Working && self.turn.source == Source::Hook;
        let hooks_stand = dialog.map_or(is_at_work && !evidence.no_turn, |open| !open.sighted);
        match dialog {
            _ if turn.is_over() || !self.held.is_empty() || (is_bare && hooks_stand) => None,
            Some(open) if open.is_followed() && look == Look::Working => None,
            Some(open) if look.is_dialog() && open.layer.source == Source::Hook => {
                (!open.sighted).then_some(Duration::ZERO)
            }
            Some(open) if look.is_dialog() => (open.layer.state != state_of(look)).then_some(LAG),
            // A dialog that was never seen may be about to be drawn.
            Some(open) if look == Look::Working => {
                Some(if open.sighted { Duration::ZERO } else { SILENCE })
            }
            Some(_) if matches!(look, Look::Idle | Look::Finished) => Some(SILENCE),
            Some(_) => Some(LAG),
            None if look.is_dialog() => Some(LAG),
            None if !self.checks.is_empty() => None,
            None if look == Look::Working => (!turn.is_running()).then_some(SILENCE),
            None if turn.is_running() => Some(match look {
                Look::Idle | Look::Finished if turn == State::Background => SUBAGENT_SILENCE,
                _ if self.hooked && evidence.drawn < self.turn_began => FROZEN,
                Look::Idle | Look::Finished => SILENCE,
                _ => LAG,
            }),
            None => (self.is_unknown() || self.missed_a_turn(evidence)).then_some(LAG),
        }
    }

    /// Takes evidence. Returns the event that the agent left out, if this shows one.
    pub(super) fn observe(&mut self, evidence: &Evidence, now: Time) -> Option<Derived> {
        if self.wait_for(evidence, now) != Some(Duration::ZERO) {
            return None;
        }
        let seen = Layer::new(state_of(evidence.look), &evidence.detail, evidence.source);
        self.evidence = Some(evidence.clone());
        match evidence.look {
            Look::Permission | Look::Question => match self.dialogs.first_mut() {
                Some(dialog) if dialog.layer.source == Source::Hook => dialog.sighted = true,
                _ if self.doubted.iter().any(|dialog| dialog.layer.state == seen.state) => {
                    self.dialogs = std::mem::take(&mut self.doubted);
                }
                _ => {
                    self.dialogs = vec![Dialog { layer: seen, sighted: true, ..Dialog::default() }];
                }
            },
            Look::Working => {
                self.doubted.extend(self.dialogs.drain(..).filter(Dialog::is_for_keys));
                if !self.turn.state.is_running() {
                    let before = self.hooked.then(|| self.turn.clone());
                    self.work(seen, now);
                    self.before_unannounced = before;
                }
            }
            _ => return self.observe_stop(evidence, seen, now),
        }
        self.show(now);
        None
    }

    fn observe_stop(&mut self, evidence: &Evidence, seen: Layer, now: Time) -> Option<Derived> {
        let is_plain = matches!(evidence.look, Look::Idle | Look::Finished);
        let (layer, is_news) = match self.turn.state {
            // A subagent's dialog has closed, and the subagent goes on.
            State::Background if is_plain && !self.dialogs.is_empty() => (self.turn.clone(), false),
            State::Background if is_plain => (
                self.after_subagents.take().unwrap_or(Layer { state: State::Finished, ..seen }),
                true,
            ),
            // Work that no hook announced, such as a compaction, was no turn.
            _ if is_plain && self.before_unannounced.is_some() => {
                (self.before_unannounced.take()?, false)
            }
            State::Working if evidence.look == Look::Idle => {
                // Hooks would have reported a proper end.
                let state = if self.hooked { State::Interrupted } else { State::Finished };
                (Layer { state, ..seen }, true)
            }
            State::Working => (seen, true),
            // However it came to stop, that was before anyone looked.
            _ if self.is_unknown() => (seen, false),
            _ if self.missed_a_turn(evidence) && evidence.look == Look::Idle => {
                (Layer { state: State::Finished, ..seen }, false)
            }
            _ if self.missed_a_turn(evidence) => (seen, true),
            // A dialog between turns has closed.
            _ => (self.turn.clone(), false),
        };
        if layer.state == State::Background {
            self.dialogs.clear();
        } else {
            self.stop(layer, true);
        }
        self.show(now);
        self.unseen &= is_news;
        match evidence.look {
            Look::Error if is_news => Some(Derived::ApiError(evidence.detail.clone())),
            Look::Interrupted if is_news => Some(Derived::AgentCancelled),
            _ => None,
        }
    }

    pub(super) fn end(&mut self, state: State, detail: &str, now: Time) {
        if !self.turn.state.is_over() {
            self.stop(Layer::new(state, detail, Source::Process), true);
            self.show(now);
        }
    }

    /// Nothing is known but that the process exists.
    fn is_unknown(&self) -> bool {
        self.turn.source == Source::Process
    }

    /// Without hooks, a turn can be too short to be seen at work. Its outcome still shows.
    fn missed_a_turn(&self, evidence: &Evidence) -> bool {
        let is_other_outcome = match evidence.look {
            // The mark of the last outcome has left the screen.
            Look::Idle => {
                self.turn.source == Source::Screen
                    && matches!(self.turn.state, State::Api | State::Interrupted)
            }
            look => state_of(look) != self.turn.state,
        };
        !self.hooked
            && is_other_outcome
            && (self.turn.source != Source::Notify || evidence.since > self.heard.plus(SILENCE))
    }
}
