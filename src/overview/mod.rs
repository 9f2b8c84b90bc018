//! Sessions as people see them, on this machine and on others.

mod alerting;
mod gates;
mod hosts;
pub mod link;

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use alerting::{RemoteAlerts, mute_remote, remote_mutes};
pub use gates::{GateCounts, has_no_gate};
pub use hosts::{Health, Hosts, News};

use crate::agents::{self, Site};
use crate::callbacks;
use crate::config::{Env, Repository};
use crate::event::{State, Status, Time};
use crate::problem::Problem;
use crate::store::{Record, Row};

/// A turn without a word from its agent for this long may be stuck.
const SILENCE: Duration = Duration::from_mins(10);
/// How soon a change of branch or of gates shows.
const BRANCH_AGE: Duration = Duration::from_secs(3);

/// A line of `watch --json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub row: Row,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Details>,
    /// Its host is out of reach, so this is only the last that was heard.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    /// The session has left the list.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gone: bool,
    /// The id under which a session that was known only by its pane goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<String>,
}

/// What the board shows beyond a session's row.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub project: String,
    pub branch: Option<String>,
    pub muted: bool,
    /// The last sign of life, once a turn has shown none for ten minutes.
    pub silent_since: Option<String>,
    /// How long the turn took that has just finished.
    pub turn_seconds: Option<u64>,
    pub callbacks: Vec<Timer>,
}

/// A callback as `callback list --json` prints it.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timer {
    pub id: String,
    pub session: String,
    pub message: String,
    pub after_ms: u64,
    /// Null for ever.
    pub times: Option<u32>,
    pub fired: u32,
    pub paused: bool,
    /// Null while it is paused.
    pub due: Option<String>,
}

impl Timer {
    pub fn all_of(record: &Record) -> impl Iterator<Item = Self> {
        callbacks::pending(record).iter().map(|callback| Self {
            id: callback.id.clone(),
            session: record.id.clone(),
            message: callback.message.clone(),
            after_ms: callback.delay_ms,
            times: callback.times,
            fired: callback.fired,
            paused: callback.paused.is_some(),
            due: Some(callback.postponed(&record.state.standing).unwrap_or(callback.due))
                .filter(|_| callback.paused.is_none())
                // Rounded up to the second, so that it never reads as due too early.
                .map(|due| due.plus(Duration::from_millis(999)).to_string()),
        })
    }

    /// Such as `in 25s`, `when idle` or `paused`.
    pub fn when(&self, now: Time) -> String {
        match self.due.as_deref().and_then(Time::parse) {
            None => "paused".to_owned(),
            Some(due) if due <= now => "when idle".to_owned(),
            Some(due) => {
                format!("in {}", crate::text::short_duration(due.since(now).max(Duration::from_secs(1))))
            }
        }
    }
}

impl Entry {
    pub fn new(row: Row, details: Option<Details>) -> Self {
        Self { row, details, stale: false, gone: false, successor: None }
    }
}

/// Whether the session waits for something that only the user can give, or has news for them.
pub fn needs_user(row: &Row) -> bool {
    row.state().is_dialog() || (row.state().is_news() && !row.seen)
}

pub fn is_unguarded(row: &Row) -> bool {
    !row.guarded && row.agent.is_some() && row.status != Status::Done
}

/// What keeps the hooks of a session on this machine from running.
pub fn why_unguarded(env: &Env, row: &Row) -> Option<Problem> {
    let agent = agents::find(row.agent.as_deref()?).ok()?;
    let (binary, cwd) = (env.binary().ok()?, Path::new(&row.cwd));
    let root = Repository::root_of(cwd);
    let sites = [None, Some(root.as_path())].map(|project| Site::new(env, agent, &binary, project));
    Some(match sites.iter().find(|site| matches!(site.connected_to(), Ok(Some(_)))) {
        None => Problem::new(
            format!("{} is not connected", agent.title),
            format!("run `tenter connect {}`, then restart it", agent.name),
        ),
        Some(site) => (agent.obstacles)(site, cwd).into_iter().next().unwrap_or_else(|| {
            Problem::new(
                "none of its hooks has arrived",
                "some agents call the first one with the first prompt; if it has had one, restart it",
            )
        }),
    })
}

/// Works out [`Details`], and remembers each folder's project, branch and gates for a moment.
pub struct Describer<'a> {
    env: &'a Env,
    places: HashMap<String, (String, Option<String>)>,
    gates: GateCounts,
    read: Instant,
}

impl<'a> Describer<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self { env, places: HashMap::new(), gates: GateCounts::default(), read: Instant::now() }
    }

    fn forget_what_is_old(&mut self) {
        if self.read.elapsed() > BRANCH_AGE {
            *self = Self::new(self.env);
        }
    }

    pub fn count_gates(&mut self, row: &mut Row) {
        self.forget_what_is_old();
        self.gates.fill(self.env, row);
    }

    pub fn describe(&mut self, record: &Record) -> Details {
        self.forget_what_is_old();
        let place = self.places.entry(record.cwd.clone()).or_insert_with(|| {
            let cwd = Path::new(&record.cwd);
            let repository = Repository::of_project(self.env, cwd).filter(|_| cwd.is_absolute());
            let root = self.env.pretty(repository.as_ref().map_or(cwd, |repository| &repository.root));
            let project = root.rsplit('/').find(|name| !name.is_empty()).unwrap_or(&root).to_owned();
            (project, repository.and_then(|repository| repository.branch()))
        });
        let ((project, branch), standing) = (place.clone(), &record.state.standing);
        let last_word = standing.since.max(standing.heard).max(record.touched);
        let is_silent = standing.state.is_running() && Time::now().since(last_word) >= SILENCE;
        Details {
            project,
            branch,
            muted: record.muted,
            silent_since: is_silent.then(|| last_word.to_string()),
            turn_seconds: (standing.state == State::Finished && standing.turn_began != Time::default())
                .then(|| standing.since.since(standing.turn_began).as_secs()),
            callbacks: Timer::all_of(record).collect(),
        }
    }
}
