//! A session's status as others read it, and the changes to it that come from no hook.

use std::time::Duration;

use super::Session;
use super::status::{Layer, Tracker};
use crate::event::{Evidence, Source, State, Status, Time};

impl Session {
    pub fn state(&self) -> State {
        self.status.state
    }

    pub fn detail(&self) -> &str {
        &self.status.detail
    }

    pub fn source(&self) -> Source {
        self.status.source
    }

    pub fn since(&self) -> Time {
        self.status.since
    }

    /// When the agent last spoke for itself.
    pub fn heard(&self) -> Time {
        self.status.heard
    }

    /// Whether a turn is under way, whatever dialog or gate stands in front of it.
    pub fn is_in_a_turn(&self) -> bool {
        self.status.turn.state.is_running()
    }

    /// When its last turn began, if it has had one.
    pub fn turn_began(&self) -> Option<Time> {
        Some(self.status.turn_began).filter(|began| *began != Time::default())
    }

    pub fn has_subagents(&self) -> bool {
        !self.status.subagents.is_empty()
    }

    /// How long the turn took that has just finished.
    pub fn turn_length(&self) -> Option<Duration> {
        let Tracker { state, since, turn_began, .. } = self.status;
        (state == State::Finished && turn_began != Time::default()).then(|| since.since(turn_began))
    }

    /// What the monitor last made of the agent.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.status.evidence.as_ref()
    }

    /// How much longer `evidence` must last to change something; `None` if it never would.
    pub fn wait_for(&self, evidence: &Evidence, now: Time) -> Option<Duration> {
        self.status.wait_for(evidence, now)
    }

    /// The user has not looked at this stop yet.
    pub fn is_unseen(&self) -> bool {
        self.status.unseen
    }

    pub fn mark_seen(&mut self) {
        (self.status.unseen, self.looked) = (false, self.status.since);
    }

    /// The user has seen all that happened until then.
    pub fn looked(&self) -> Time {
        self.looked
    }

    /// Takes over the status of a record that stood in for this session.
    pub fn inherit_status(&mut self, earlier: &Self) {
        self.status.clone_from(&earlier.status);
    }

    /// Takes the word of a script that called `tenter notify`.
    pub fn notify(&mut self, status: Status, now: Time) {
        let told = |state| Layer::new(state, "", Source::Notify);
        self.status.heard = now;
        match status {
            Status::Running => {
                self.status.dialogs.clear();
                self.status.work(told(State::Working), now);
            }
            // The same wait, told again, is no new stop.
            Status::NeedsInput
                if self.status.state.status() == status && self.status.state.is_news() => {}
            Status::NeedsInput => self.status.stop(told(State::Finished), true),
            Status::Error => self.status.stop(told(State::Api), true),
            Status::Done => self.status.stop(told(State::Ended), true),
        }
        self.status.show(now);
    }

    /// Gives a session that nothing has described yet its first status.
    pub fn appear(&mut self, now: Time) {
        self.status.show(now);
    }

    /// What was just heard came from the agent's `notify` program, which tells only of a turn's
    /// end.
    pub fn credit_notification(&mut self) {
        self.status.hooked = false;
        self.status.source = Source::Notify;
        self.status.turn.source = Source::Notify;
    }

    /// The processes that are running this session's gates, or waiting on its requests.
    pub fn runners(&self) -> impl Iterator<Item = u32> {
        let gates = self.status.checks.iter().map(|check| check.runner);
        gates.chain(self.requests().filter_map(|request| request.waiter))
    }

    /// The one that is running the gates of the session's start.
    pub fn starter(&self) -> Option<u32> {
        self.runners().next().filter(|_| self.turns.is_starting())
    }

    /// One of those has died without a verdict.
    pub fn abandon_runner(&mut self, runner: u32, now: Time) {
        let awaited = self.requests().find(|request| request.waiter == Some(runner));
        match awaited.map(|request| request.call_id.clone()) {
            Some(id) if self.is_held(&id) => drop(self.close_request(&id, now)),
            Some(id) => self.set_waiter(&id, None),
            None => {}
        }
        self.status.checks.retain(|check| check.runner != runner);
        self.status.show(now);
    }
}
