//! Waits until sessions have a status.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::feed::Feed;
use crate::config::Env;
use crate::event::Status;
use crate::problem::Problem;
use crate::store::Row;

pub struct Wait<'a> {
    /// Without one, it is about any session, or `all`.
    pub session: Option<&'a str>,
    pub all: bool,
    /// Statuses and reasons, of which one will do.
    pub goals: &'a [String],
}

impl Wait<'_> {
    fn is_met_by(&self, row: &Row) -> bool {
        self.goals.iter().any(|goal| goal == row.status.name() || row.reason.as_ref() == Some(goal))
    }

    /// `None` while there is reason to go on waiting.
    fn outcome(&self, watched: &BTreeMap<String, Row>) -> Option<Result<Vec<Row>, Problem>> {
        let (met, unmet): (Vec<&Row>, Vec<&Row>) =
            watched.values().partition(|row| self.is_met_by(row));
        let nothing_left =
            watched.is_empty() && self.goals.iter().any(|goal| goal == Status::Done.name());
        let all_are = unmet.is_empty() && (!met.is_empty() || nothing_left);
        if (self.all && all_are) || (!self.all && !met.is_empty()) {
            return Some(Ok(met.into_iter().cloned().collect()));
        }
        let over = unmet.iter().find(|row| row.state().is_over())?;
        (self.all || unmet.iter().all(|row| row.state().is_over())).then(|| {
            let (id, status, goals) = (&over.id, over.status_words(), self.goals.join(" or "));
            let cause = format!("session {id} is {status}, so it cannot become {goals}");
            Err(Problem::new(cause, format!("`tenter why {id}` tells how it ended")))
        })
    }

    /// The sessions that got there. `None` at the timeout.
    pub fn run(&self, env: &Env, timeout: Option<Duration>) -> Result<Option<Vec<Row>>, Problem> {
        let start = Instant::now();
        let mut feed = Feed::new(env)?;
        let mut rows = feed.cache.rows();
        rows.retain(|row| !row.state().is_over() || self.is_met_by(row));
        if let Some(name) = self.session {
            let found = feed.cache.store.find(name)?;
            rows = vec![feed.cache.get(&found.id).unwrap_or(&found).row()];
        }
        let mut watched: BTreeMap<_, _> =
            rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        // Line by line, so that a status that lasts only a moment still counts.
        let mut lines = Vec::new().into_iter();
        loop {
            if let Some(outcome) = self.outcome(&watched) {
                return outcome.map(Some);
            }
            let left =
                timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(start.elapsed()));
            let Some(line) = lines.next() else {
                if left.is_zero() {
                    return Ok(None);
                }
                lines = feed.next(left).into_iter();
                continue;
            };
            if let Some(row) = line.row.filter(|row| {
                watched.contains_key(&row.id) || (self.session.is_none() && !row.state().is_over())
            }) {
                watched.insert(line.id, row);
            } else if let Some(mut last) = line.gone.then(|| watched.remove(&line.id)).flatten() {
                (last.status, last.reason) = (Status::Done, None);
                let successor = line.successor.and_then(|id| feed.cache.get(&id));
                let row = successor.map_or(last, crate::store::Record::row);
                watched.insert(row.id.clone(), row);
            }
        }
    }
}
