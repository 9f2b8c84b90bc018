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
    fn outcome<'a>(
        &self,
        watched: &'a BTreeMap<String, Row>,
    ) -> Option<Result<Vec<&'a Row>, Problem>> {
        let (met, unmet): (Vec<&Row>, Vec<&Row>) =
            watched.values().partition(|row| self.is_met_by(row));
        let nothing_left =
            watched.is_empty() && self.goals.iter().any(|goal| goal == Status::Done.name());
        if if self.all {
            unmet.is_empty() && (!met.is_empty() || nothing_left)
        } else {
            !met.is_empty()
        } {
            return Some(Ok(met));
        }
        let over = unmet.iter().find(|row| row.state().is_over())?;
        (self.all || unmet.iter().all(|row| row.state().is_over())).then(|| {
            Err(Problem::new(
                format!(
                    "session {} is {}, so it cannot become {}",
                    over.id,
                    over.status_words(),
                    self.goals.join(" or ")
                ),
                format!("`tenter why {}` tells how it ended", over.id),
            ))
        })
    }

    /// The sessions that got there. `None` at the timeout.
    pub fn run(&self, env: &Env, timeout: Option<Duration>) -> Result<Option<Vec<Row>>, Problem> {
        let start = Instant::now();
        let mut feed = Feed::new(env)?;
        let rows = match self.session {
            Some(name) => {
                let found = feed.cache.store.find(name)?;
                vec![feed.cache.get(&found.id).unwrap_or(&found).row()]
            }
            None => feed
                .cache
                .rows()
                .into_iter()
                .filter(|row| !row.state().is_over() || self.is_met_by(row))
                .collect(),
        };
        let mut watched: BTreeMap<String, Row> =
            rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        // Line by line, so that a status that lasts only a moment still counts.
        let mut lines = Vec::new().into_iter();
        loop {
            if let Some(outcome) = self.outcome(&watched) {
                return Ok(Some(outcome?.into_iter().cloned().collect()));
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
                let row = line
                    .successor
                    .and_then(|id| feed.cache.get(&id))
                    .map_or(last, crate::store::Record::row);
                watched.insert(row.id.clone(), row);
            }
        }
    }
}
