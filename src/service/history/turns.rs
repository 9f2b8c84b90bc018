//! The turns in the history: what each was asked, said, changed and was kept from doing.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::Filter;
use super::sessions::as_text;
use crate::checkpoint::{Account, Checkpoints, Part};
use crate::config::Env;
use crate::event::{State, Time, ToolKind};
use crate::os::{files, paths};
use crate::problem::Problem;
use crate::store::history;
use crate::store::history::{Entry, Query, Search};
use crate::store::{Record, Store};

/// More than a preview has room for.
const MAX_UNSEEN: usize = 10;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum End {
    /// No end of it is known.
    #[default]
    Open,
    Finished,
    /// A gate was still failing.
    GaveUp,
    Interrupted,
    Error,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize)]
pub struct PastTurn {
    pub id: String,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub project: String,
    #[serde(serialize_with = "as_text")]
    pub first: Time,
    #[serde(serialize_with = "as_text")]
    pub last: Time,
    pub prompt: String,
    /// The agent's last.
    pub message: Option<String>,
    pub files: Vec<String>,
    /// The calls, in a few words each.
    pub blocked: Vec<String>,
    /// That of the gates at its end, at their last try.
    pub verdict: Option<String>,
    pub verdict_reason: Option<String>,
    /// How often they were asked.
    pub attempts: u32,
    pub end: End,
    #[serde(skip)]
    is_found: bool,
    /// Its end has told what its commands changed.
    #[serde(skip)]
    has_all_files: bool,
}

impl PastTurn {
    fn add(&mut self, entry: &Entry) {
        let (payload, is_own, is_blocked) =
            (|| entry.payload(), entry.subagent.is_none(), entry.verdict == "block");
        if let Some(call) = entry.despite.and(entry.tool.as_ref()).map(history::Call::summary)
            && let Some(blocked) = self.blocked.iter_mut().rfind(|blocked| **blocked == call)
        {
            blocked.push_str(" (ran anyway)");
        }
        match (entry.event, &entry.tool) {
            ("tool_use" | "mcp_call" | "permission_request", Some(call)) if is_blocked => {
                self.blocked.push(call.summary());
            }
            ("tool_result", Some(call))
                if call.kind == ToolKind::Edit
                    && payload().raw("ok").is_none_or(|ok| ok.get() != "false") =>
            {
                self.files.extend(call.paths.iter().cloned());
            }
            ("api_response", _) if is_own => {
                self.message = payload().string("message").or(self.message.take());
            }
            ("agent_complete", _) if is_own => {
                let payload = payload();
                self.message = payload.string("message").or(self.message.take());
                self.files.extend(payload.strings("paths").unwrap_or_default());
                (self.verdict, self.verdict_reason) =
                    (Some(entry.verdict.to_owned()), entry.verdict_reason.clone());
                self.attempts += 1;
                self.has_all_files = payload.string("unsure").is_none();
                let goes_on = entry.state.is_some_and(State::is_running);
                self.end = match (is_blocked, goes_on) {
                    (false, _) => End::Finished,
                    (true, false) => End::GaveUp,
                    (true, true) => End::Open,
                };
            }
            ("agent_cancelled", _) if is_own => self.end = End::Interrupted,
            ("api_error", _) if is_own && entry.state.is_none_or(|state| !state.is_running()) => {
                (self.end, self.message) = (End::Error, payload().string("error"));
            }
            ("session_end" | "agent_idle", _)
                if self.end == End::Open && entry.state != Some(State::Finished) =>
            {
                self.end = End::Interrupted;
            }
            ("tool_use" | "tool_result", _) => {}
            _ => return,
        }
        self.last = entry.at;
    }

    /// Each as seen from its project.
    pub fn short_files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| {
            file.strip_prefix(&self.project).and_then(|rest| rest.strip_prefix('/')).unwrap_or(file)
        })
    }

    /// Such as `finished`, or `finished at try 3`.
    pub fn outcome(&self) -> String {
        let end: &str = self.end.into();
        if self.attempts > 1 { format!("{end} at try {}", self.attempts) } else { end.to_owned() }
    }
}

/// Only the end of a turn tells what its commands changed. Where it has not, the checkpoints know.
fn add_changes(env: &Env, turns: &mut [PastTurn], problems: &mut Vec<Problem>) -> Result<()> {
    let store = Store::open(env)?;
    let mut tell = |error: anyhow::Error| {
        let error = error.context("a turn lacks the files that its commands changed");
        problems.push(Problem::of(&error, ""));
    };
    let cut = turns.iter_mut().filter(|turn| match turn.end {
        End::Open => false,
        End::Finished | End::GaveUp => !turn.has_all_files,
        End::Interrupted | End::Error => true,
    });
    for (project, turns) in cut.into_group_map_by(|turn| files::resolve(Path::new(&turn.project))) {
        let root = project.ancestors().find(|root| Checkpoints::exist(&store, root));
        let Some(Ok(project)) = root.map(|root| Checkpoints::open(env, root).map_err(&mut tell))
        else {
            continue;
        };
        for turn in turns {
            let is_its = |part: &&Part| part.session == turn.id && !part.is_open();
            let times = project.turns.parts.iter().filter(is_its).map(|part| part.turn);
            let times = times.filter(|time| (turn.first..=turn.last).contains(time)).collect_vec();
            let accounts = project.accounts(&turn.id, &times).map_err(&mut tell);
            let names = Account::names(&accounts.unwrap_or_default());
            turn.files.extend(names.iter().map(|name| paths::text(&name.below(&project.root))));
        }
    }
    Ok(())
}

/// Those that began in the filter's time and have an event that fits, oldest first.
pub fn list(
    env: &Env,
    filter: &Filter,
    limit: Option<usize>,
) -> Result<(Vec<PastTurn>, Vec<Problem>)> {
    let search = filter.grep.as_deref().map(Search::new).transpose()?;
    let is_found = |entry: &Entry| {
        (!filter.blocked || entry.verdict == "block")
            && search.as_ref().is_none_or(|search| search.is_in(entry.json.as_bytes()))
    };
    let (mut turns, mut latest) = (Vec::<PastTurn>::new(), HashMap::<String, usize>::new());
    let mut whole = filter.widened();
    if let Some(limit) = limit.filter(|_| whole == *filter) {
        whole.since = start_of_the_last(env, &whole, limit, |_| false)?;
    }
    let mut problems = whole.each(env, Query::ALL, |entry| {
        let Some(id) = entry.id else { return };
        if is_a_prompt(entry) {
            latest.insert(id.to_owned(), turns.len());
            turns.push(PastTurn {
                id: id.to_owned(),
                agent: entry.agent.as_deref().map(str::to_owned),
                session: entry.session.as_deref().map(str::to_owned),
                project: entry.project.to_string(),
                first: entry.at,
                last: entry.at,
                prompt: entry.payload().text("prompt"),
                ..PastTurn::default()
            });
        }
        if let Some(turn) = latest.get(id).map(|place| &mut turns[*place]) {
            turn.add(entry);
            turn.is_found = turn.is_found || is_found(entry);
        }
    })?;
    turns.retain(|turn| turn.is_found);
    turns.drain(..turns.len().saturating_sub(limit.unwrap_or(usize::MAX)));
    add_changes(env, &mut turns, &mut problems)?;
    for turn in &mut turns {
        turn.files = std::mem::take(&mut turn.files).into_iter().unique().collect();
    }
    Ok((turns, problems))
}

fn is_a_prompt(entry: &Entry) -> bool {
    entry.event == "user_message"
        && entry.verdict != "block"
        && entry.subagent.is_none()
        && entry.id.is_some()
}

/// Reads back over that many prompts, or until one `is_enough`.
fn start_of_the_last(
    env: &Env,
    filter: &Filter,
    number: usize,
    is_enough: impl Fn(&Entry) -> bool + Sync,
) -> Result<Option<Time>> {
    let (mut start, mut seen) = (filter.since, 0);
    filter.read(env, Query { backwards: true, ..Query::ALL }, |entry| {
        seen += usize::from(is_a_prompt(entry));
        if seen < number && !is_enough(entry) {
            return ControlFlow::Continue(());
        }
        start = Some(entry.at);
        ControlFlow::Break(())
    })?;
    Ok(start)
}

/// The last of a session's turns that the user has not seen end.
pub fn unseen(env: &Env, record: &Record) -> Result<Vec<PastTurn>> {
    // An event is stored a moment after the stop that it causes has begun.
    let looked = record.session.looked().plus(Duration::from_secs(1));
    let until = Some(record.last_active().plus(Duration::from_mins(1)));
    let filter = Filter { session: Some(record.id.clone()), until, ..Filter::default() };
    let is_enough = |entry: &Entry| {
        entry.event == "session_start"
            || (is_a_prompt(entry) && entry.at <= record.session.looked())
    };
    let since = start_of_the_last(env, &filter, MAX_UNSEEN, is_enough)?;
    let mut turns = list(env, &Filter { since, ..filter }, None)?.0;
    let is_news = record.session.is_unseen() || record.session.is_in_a_turn();
    let last = turns.last().map(|turn| turn.first).filter(|_| is_news);
    turns.retain(|turn| {
        turn.last > looked || turn.first > record.session.looked() || Some(turn.first) == last
    });
    Ok(turns)
}
