//! What the agents did: the events that fit a filter, their sessions, and a summary.

mod approvals;
pub mod sessions;
pub mod summary;
pub mod turns;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::civil::DateTime;

use crate::agents;
use crate::config::{Env, Repository, parse_duration};
use crate::event::Time;
use crate::os::files;
use crate::problem::Problem;
use crate::store::Store;
use crate::store::history::{Entry, History, Query, Search};

/// Reads `2h`, `today`, `yesterday`, a local date with or without a time, or a time with its
/// offset.
pub fn parse_time(text: &str) -> Result<Time, String> {
    let now = Time::now().local();
    let local = match text.trim().to_lowercase().as_str() {
        "today" => Some(now.date().into()),
        "yesterday" => now.date().yesterday().ok().map(DateTime::from),
        text => text.parse().ok().or_else(|| {
            Some(now.date().to_datetime(text.contains(':').then(|| text.parse().ok())??))
        }),
    };
    let local =
        local.and_then(|local: DateTime| local.to_zoned_datetime(now.time_zone().clone()).ok());
    Time::parse(text.trim())
        .or(local.map(|zoned| Time(zoned.timestamp().as_millisecond())))
        .or_else(|| parse_duration(text).ok().map(|ago| Time::now().minus(ago)))
        .ok_or_else(|| {
            format!("{text:?} is not a time; write it like 2h, 7d, yesterday or '2026-02-10 14:00'")
        })
}

/// Tells whether a folder belongs to one project, or to a worktree of it.
pub struct Project<'a> {
    env: &'a Env,
    identity: PathBuf,
    /// A folder of this name counts too, wherever it is.
    name: Option<&'a str>,
    known: HashMap<String, bool>,
}

impl<'a> Project<'a> {
    pub fn at(env: &'a Env, folder: &Path) -> Self {
        let identity = Repository::identity_of(env, &files::resolve(folder));
        Self { env, identity, name: None, known: HashMap::new() }
    }

    /// By its folder, or by its name alone.
    fn called(env: &'a Env, words: &'a str) -> Result<Self> {
        let is_name = Path::new(words).file_name().is_some_and(|name| name == words);
        let mut project = Self::at(env, &env.cwd()?.join(words));
        if is_name && !Path::new(words).is_dir() {
            project.identity.clear();
        }
        Ok(Self { name: is_name.then_some(words), ..project })
    }

    pub fn contains(&mut self, folder: &str) -> bool {
        if let Some(known) = self.known.get(folder) {
            return *known;
        }
        let path = files::resolve(&files::respell(Path::new(folder)));
        let identity = Repository::identity_of(self.env, &path);
        let contains = identity == self.identity
            || self.name.is_some_and(|name| path.ends_with(name) || identity.ends_with(name));
        *self.known.entry(folder.to_owned()).or_insert(contains)
    }
}

#[derive(Default, Clone, PartialEq, clap::Args)]
#[group(skip)]
pub struct Filter {
    /// Only from this time on
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub since: Option<Time>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub until: Option<Time>,
    /// Only this agent's
    #[arg(long)]
    pub agent: Option<String>,
    /// Only this session's: an id, its start, a pane or a project
    #[arg(long, allow_hyphen_values = true)]
    pub session: Option<String>,
    /// Only this project's: its folder, or that folder's name
    #[arg(long)]
    pub project: Option<String>,
    /// Only what a gate blocked
    #[arg(long)]
    pub blocked: bool,
    /// Only events that contain this text, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub grep: Option<String>,
}

impl Filter {
    /// Without what picks single events of a session.
    fn widened(&self) -> Self {
        Self { blocked: false, grep: None, ..self.clone() }
    }

    /// Hands `take` each event that fits. Returns what the user should know about those that are
    /// missing. Of `how`, only the order and the depth count.
    pub fn read(
        &self,
        env: &Env,
        how: Query,
        mut take: impl FnMut(&Entry) -> ControlFlow<()> + Send,
    ) -> Result<Vec<Problem>> {
        let agent = self.agent.as_deref().map(agents::find).transpose()?;
        let history = History::open(env)?;
        let search = self
            .grep
            .as_deref()
            .or(self.blocked.then_some("block"))
            .map(Search::new)
            .transpose()?;
        let (since, until) = (self.since.unwrap_or_default(), self.until.unwrap_or(Time::NEVER));
        let mut project =
            self.project.as_ref().map(|words| Project::called(env, words)).transpose()?;
        // The history can outlast a session's record, which alone knows its pane.
        let record = self.session.as_ref().and_then(|name| Store::open(env).ok()?.find(name).ok());
        let is_in_session = |entry: &Entry, name: &str| match &record {
            Some(record) => entry.id == Some(&record.id) || entry.session.as_deref() == Some(name),
            None => {
                entry.id.into_iter().chain(entry.session.as_deref()).any(|id| id.starts_with(name))
            }
        };
        let query = Query { since, until, search: search.as_ref(), ..how };
        let unread = history.read(query, |entry| {
            let fits = (!self.blocked || entry.is_about_a_block())
                && agent.is_none_or(|agent| entry.agent.as_deref() == Some(agent.name))
                && self.session.as_ref().is_none_or(|name| is_in_session(entry, name))
                && project.as_mut().is_none_or(|project| project.contains(&entry.project));
            if fits { take(entry) } else { ControlFlow::Continue(()) }
        });
        let unread = unread.context("cannot read the history")?;
        Ok(off(&history).into_iter().chain(unread.problems()).collect())
    }

    /// The same for all of them.
    pub fn each(
        &self,
        env: &Env,
        how: Query,
        mut take: impl FnMut(&Entry) + Send,
    ) -> Result<Vec<Problem>> {
        self.read(env, how, |entry| {
            take(entry);
            ControlFlow::Continue(())
        })
    }
}

fn off(history: &History) -> Option<Problem> {
    let (cause, hint) = if history.settings.is_unknown {
        (
            "no event is kept while config.toml has a mistake",
            "run `tenter doctor` to find the mistake",
        )
    } else {
        ("the history is off", "set `keep` under `[history]` in config.toml")
    };
    history.is_off().then(|| Problem::new(cause, hint))
}
