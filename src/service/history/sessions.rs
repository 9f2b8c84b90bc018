//! The sessions in the history, and how each spent its time.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::Filter;
use crate::config::Env;
use crate::event::{State, Time};
use crate::problem::Problem;
use crate::store::history::{Entry, Query};

/// After a turn, a longer wait means that the user had left.
const BREAK: Duration = Duration::from_hours(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Working,
    Waiting,
}

/// Tells what each session did between one of its events and the next.
#[derive(Default)]
pub struct Clock(HashMap<String, (Time, State)>);

impl Clock {
    /// The spans of time that end with `entry`.
    pub fn advance(&mut self, entry: &Entry) -> Vec<(Activity, Time, Time)> {
        let Some((id, state)) = entry.id.zip(entry.state) else { return Vec::new() };
        let last = match self.0.get_mut(id) {
            Some(last) => Some(std::mem::replace(last, (entry.at, state))),
            None => self.0.insert(id.to_owned(), (entry.at, state)),
        };
        let last = last.filter(|(from, _)| *from < entry.at);
        // Nobody knows for how much of the time before these the agent was there.
        let is_after_a_gap = entry.event == "session_start" || state == State::Lost;
        let Some((from, before)) = last.filter(|_| !is_after_a_gap) else { return Vec::new() };
        let asked = entry.at.minus(Duration::from_millis(entry.held_ms)).max(from);
        let is_wanted = before.is_idle()
            && before != State::Ready
            && !state.is_over()
            && entry.at.since(from) <= BREAK;
        if before.is_running() {
            vec![(Activity::Working, from, asked), (Activity::Waiting, asked, entry.at)]
        } else if before.is_dialog() || is_wanted {
            vec![(Activity::Waiting, from, entry.at)]
        } else {
            Vec::new()
        }
    }
}

#[derive(Default, Serialize)]
pub struct TimeSpent {
    #[serde(rename = "working_seconds", serialize_with = "seconds")]
    pub working: Duration,
    #[serde(rename = "waiting_seconds", serialize_with = "seconds")]
    pub waiting: Duration,
}

fn seconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64((*duration + Duration::from_millis(500)).as_secs())
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
pub(super) fn as_text<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

impl TimeSpent {
    pub fn add(&mut self, (activity, from, to): (Activity, Time, Time)) {
        *if activity == Activity::Working { &mut self.working } else { &mut self.waiting } +=
            to.since(from);
    }
}

#[derive(Default, Serialize)]
pub struct PastSession {
    pub id: String,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub project: String,
    #[serde(serialize_with = "as_text")]
    pub first: Time,
    #[serde(serialize_with = "as_text")]
    pub last: Time,
    pub ended: bool,
    pub turns: usize,
    pub calls: usize,
    pub blocked: usize,
    #[serde(flatten)]
    pub time: TimeSpent,
    /// Its first.
    pub prompt: Option<String>,
}

/// Those with an event that fits, by their last event.
pub fn list(env: &Env, filter: &Filter) -> Result<(Vec<PastSession>, Vec<Problem>)> {
    let (mut sessions, mut clock) = (HashMap::<String, PastSession>::new(), Clock::default());
    let problems = filter.widened().each(env, Query::SKIM, |entry| {
        let Some(id) = entry.id else { return };
        let session = sessions.entry(id.to_owned()).or_insert_with(|| PastSession {
            id: id.to_owned(),
            agent: entry.agent.as_deref().map(str::to_owned),
            session: entry.session.as_deref().map(str::to_owned),
            project: entry.project.to_string(),
            first: entry.at,
            ..PastSession::default()
        });
        session.last = entry.at;
        session.ended = entry.event == "session_end" || entry.state.is_some_and(State::is_over);
        session.calls += usize::from(entry.event == "tool_use");
        session.blocked += usize::from(entry.verdict == "block");
        if entry.event == "user_message" && entry.verdict != "block" {
            session.turns += 1;
            session.prompt.get_or_insert_with(|| entry.about());
        }
        clock.advance(entry).into_iter().for_each(|span| session.time.add(span));
    })?;
    let mut found = Vec::new();
    if filter.blocked || filter.grep.is_some() {
        let take = |entry: &Entry| found.extend(entry.id.and_then(|id| sessions.remove(id)));
        filter.each(env, Query::ALL, take)?;
    } else {
        found.extend(sessions.into_values());
    }
    found.sort_by_key(|session| session.last);
    Ok((found, problems))
}
