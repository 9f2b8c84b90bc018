use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::out::{self, PLAIN, paint};
use super::status::words_for;
use crate::config::{Env, parse_duration};
use crate::daemon::Feed;
use crate::event::{State, Status};
use crate::problem::Problem;
use crate::store::Row;

pub const TIMED_OUT: u8 = 124;

/// Wait until a session has a status
///
/// Exits 0 when it has, 124 at the timeout, and 1 if it has ended and so can no longer get there.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter wait %3 --for needs-input --timeout 600")]
#[command(group(clap::ArgGroup::new("whom").required(true)))]
pub struct Args {
    /// An id, its start, or a pane
    #[arg(group = "whom")]
    session: Option<String>,
    /// Until any session has it
    #[arg(long, group = "whom")]
    any: bool,
    /// Until all that are running have it
    #[arg(long, group = "whom")]
    all: bool,
    /// A status, or a reason such as `finished`; several, joined by commas, mean any of them
    #[arg(long = "for", value_name = "STATUS", required = true, value_delimiter = ',', value_parser = goal)]
    goals: Vec<String>,
    /// Give up after this many seconds
    #[arg(long, value_name = "S", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

fn goal(word: &str) -> Result<String, String> {
    if Status::parse(word).is_some() || State::from_reason(word).is_some() {
        return Ok(word.to_owned());
    }
    let reasons: Vec<&str> = State::ALL.into_iter().filter_map(State::reason).collect();
    Err(format!("the statuses are {}; the reasons are {}", Status::NAMES.join(", "), reasons.join(", ")))
}

impl Args {
    fn is_met_by(&self, row: &Row) -> bool {
        self.goals.iter().any(|goal| goal == row.status.name() || row.reason.as_ref() == Some(goal))
    }

    /// `None` while there is reason to go on waiting.
    fn outcome<'a>(&self, watched: &'a BTreeMap<String, Row>) -> Option<Result<Vec<&'a Row>, Problem>> {
        let (met, unmet): (Vec<&Row>, Vec<&Row>) = watched.values().partition(|row| self.is_met_by(row));
        let nothing_left = watched.is_empty() && self.goals.iter().any(|goal| goal == Status::Done.name());
        if if self.all { unmet.is_empty() && (!met.is_empty() || nothing_left) } else { !met.is_empty() } {
            return Some(Ok(met));
        }
        let over = unmet.iter().find(|row| row.state().is_over())?;
        (self.all || unmet.iter().all(|row| row.state().is_over())).then(|| {
            Err(Problem::new(
                format!(
                    "session {} is {}, so it cannot become {}",
                    over.id,
                    words_for(over),
                    self.goals.join(" or ")
                ),
                format!("`tenter why {}` tells how it ended", over.id),
            ))
        })
    }
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let start = Instant::now();
    let mut feed = Feed::new(env)?;
    let rows = match &args.session {
        Some(name) => {
            let found = feed.cache.shelf.find(name)?;
            vec![feed.cache.get(&found.id).unwrap_or(&found).row()]
        }
        None => feed
            .cache
            .rows()
            .into_iter()
            .filter(|row| !row.state().is_over() || args.is_met_by(row))
            .collect(),
    };
    let mut watched: BTreeMap<String, Row> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
    // Line by line, so that a status that lasts only a moment still counts.
    let mut lines = Vec::new().into_iter();
    loop {
        if let Some(outcome) = args.outcome(&watched) {
            outcome?
                .iter()
                .for_each(|row| say!("{}", paint(PLAIN, format!("{} {}", row.id, words_for(row)))));
            return Ok(ExitCode::SUCCESS);
        }
        let left = args.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(start.elapsed()));
        let Some(line) = lines.next() else {
            if left.is_zero() {
                out::error(&Problem::new(format!("timed out waiting for {}", args.goals.join(" or ")), ""));
                return Ok(ExitCode::from(TIMED_OUT));
            }
            lines = feed.next(left).into_iter();
            continue;
        };
        if let Some(row) = line
            .row
            .filter(|row| watched.contains_key(&row.id) || (args.session.is_none() && !row.state().is_over()))
        {
            watched.insert(line.id, row);
        } else if let Some(mut last) = line.gone.then(|| watched.remove(&line.id)).flatten() {
            (last.status, last.reason) = (Status::Done, None);
            let row =
                line.successor.and_then(|id| feed.cache.get(&id)).map_or(last, crate::store::Record::row);
            watched.insert(row.id.clone(), row);
        }
    }
}
