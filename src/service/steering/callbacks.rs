//! Prompts that are typed later. They are kept in the session's record, and the daemon fires them.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::adapter::LONGEST_WAKE_UP;
use crate::config::Env;
use crate::daemon::{self, DaemonFiles};
use crate::event::Time;
use crate::monitor::RuleBook;
use crate::problem::Problem;
use crate::service::caller::{agent_above, own_session};
use crate::service::sessions::feed::Feed;
use crate::store::{Callback, Record, Store};
use crate::terminal::{Prompt, Typist};
use crate::text::{self, short_duration};

/// Every hook reads the whole record.
const MAX_PER_SESSION: usize = 20;
/// How long a session that has just started may take to be matched with its pane.
const PANE_TIMEOUT: Duration = Duration::from_secs(2);

/// The session that is named, else the caller's, as it stands now and with its pane if it has one.
pub fn target(env: &Env, session: Option<&str>) -> Result<Record, Problem> {
    let store = Store::open(env)?;
    check_access(&store)?;
    let name = match session {
        Some(name) => name.to_owned(),
        None => own_session(env, &store.current())?.id.clone(),
    };
    let (mut feed, start) = (Feed::new(env)?, Instant::now());
    loop {
        let record = store.find(&name)?;
        let is_placed = record.lead().is_some();
        let can_be_placed = record.is_live() && record.process.is_some() && !record.is_in_editor();
        if is_placed || !can_be_placed || start.elapsed() > PANE_TIMEOUT {
            return Ok(record);
        }
        feed.next(PANE_TIMEOUT / 10);
    }
}

/// Adds a callback that fires `times` times, or for ever, and returns its id.
pub fn set(
    env: &Env,
    record: &Record,
    prompt: &Prompt,
    delay: Duration,
    times: Option<u32>,
) -> Result<String, Problem> {
    let (store, book, now) = (Store::open(env)?, RuleBook::load(env), Time::now());
    let has_waker = |record: &Record| record.waker.is_some_and(|it| !record.is_hook_gone(it));
    let lead = match record.process.filter(|_| record.lead().is_none() && has_waker(record)) {
        Some(_) if delay > LONGEST_WAKE_UP => {
            let cause = "without a pane, the delay can be 20 days at most";
            return Err(Problem::usage(cause, "give a shorter one"));
        }
        Some(agent) => agent,
        None => Typist::new(env, &store, book.of_record(record), record)?.lead,
    };
    if !daemon::ensure(env) && !DaemonFiles::of(env)?.is_taken() {
        let cause = "the daemon keeps the timers, and TENTER_DAEMON=0 stops it from starting";
        return Err(Problem::new(cause, "run `tenter daemon start` first"));
    }
    let callback = Callback {
        id: text::digest(format!("{} {} {}", record.id, now.0, std::process::id()).as_bytes(), 6),
        message: prompt.as_str().to_owned(),
        delay_ms: u64::try_from(delay.as_millis()).unwrap_or(u64::MAX),
        times,
        fired: 0,
        due: now.plus(delay),
        paused: None,
        lead,
    };
    update(&store, &record.id, |callbacks| {
        if callbacks.len() >= MAX_PER_SESSION {
            return Err(Problem::new(
                format!(
                    "session {} has {MAX_PER_SESSION} callbacks, which is the limit",
                    record.id
                ),
                "end one with `tenter callback cancel ID`",
            ));
        }
        callbacks.push(callback.clone());
        Ok(callback.id.clone())
    })?
}

/// Those of the named session, else of the caller's, else of all; the next one first.
pub fn list(env: &Env, session: Option<&str>) -> Result<Vec<CallbackInfo>, Problem> {
    let store = Store::open(env)?;
    let all = store.current();
    let records = match session {
        Some(name) => vec![store.find(name)?],
        None => own_session(env, &all).map_or_else(|_| all.clone(), |own| vec![own.clone()]),
    };
    let mut listed: Vec<CallbackInfo> = records.iter().flat_map(CallbackInfo::all_of).collect();
    listed.sort_by_cached_key(|callback| {
        (callback.paused, callback.due.clone(), callback.id.clone())
    });
    Ok(listed)
}

/// Changes the callback `id`, else all of the session. `act` returns whether one stays. Returns
/// their number.
pub fn change(
    env: &Env,
    session: Option<&str>,
    id: Option<&str>,
    act: impl Fn(&mut Callback) -> bool,
) -> Result<usize, Problem> {
    let store = Store::open(env)?;
    check_access(&store)?;
    let records = match (session, id) {
        (Some(name), _) => vec![store.find(name)?],
        (None, Some(_)) => store.current(),
        (None, None) => vec![own_session(env, &store.current())?.clone()],
    };
    let is_meant = |callback: &Callback| id.is_none_or(|id| id == callback.id);
    let mut count = 0;
    for record in records.iter().filter(|record| pending(record).iter().any(is_meant)) {
        update(&store, &record.id, |callbacks| {
            count += callbacks.iter().filter(|callback| is_meant(callback)).count();
            callbacks.retain_mut(|callback| !is_meant(callback) || act(callback));
        })?;
        daemon::ensure(env);
    }
    if let Some(id) = id.filter(|_| count == 0) {
        let cause = format!("there is no callback {id:?}");
        return Err(Problem::new(cause, "`tenter callback list` shows them"));
    }
    Ok(count)
}

/// Changes a session's callbacks under its lock.
fn update<T>(
    store: &Store,
    id: &str,
    mut act: impl FnMut(&mut Vec<Callback>) -> T,
) -> Result<T, Problem> {
    store
        .update_or_successor(id, |record| act(&mut record.callbacks))
        .map_err(|error| unwritable(store, &error))?
        .ok_or_else(|| {
            Problem::new(format!("session {id} has ended"), "`tenter status` lists the sessions")
        })
}

pub fn is_sandboxed(env: &Env) -> bool {
    Store::open(env).is_ok_and(|store| check_access(&store).is_err()) && agent_above(env).is_some()
}

/// Fails in an agent's sandbox, from which neither the state nor the agent's process can be
/// reached.
fn check_access(store: &Store) -> Result<(), Problem> {
    let probe = crate::os::files::private_dir(store.root())
        .and_then(|()| tempfile::tempfile_in(store.root()));
    probe.map(drop).map_err(|error| unwritable(store, &error))
}

fn unwritable(store: &Store, error: &std::io::Error) -> Problem {
    let root = store.root().display();
    let cause = format!("cannot write to {root}, as happens in an agent's sandbox: {error}");
    let hint = "run this command outside the sandbox";
    Problem::new(cause, hint)
}

/// The callbacks that can still fire.
fn pending(record: &Record) -> &[Callback] {
    if record.is_live() { &record.callbacks } else { &[] }
}

/// A callback as `callback list --json` prints it.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallbackInfo {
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

impl CallbackInfo {
    pub fn all_of(record: &Record) -> impl Iterator<Item = Self> {
        pending(record).iter().map(|callback| Self {
            id: callback.id.clone(),
            session: record.id.clone(),
            message: callback.message.clone(),
            after_ms: callback.delay_ms,
            times: callback.times,
            fired: callback.fired,
            paused: callback.paused.is_some(),
            due: Some(callback.postponed(&record.session).unwrap_or(callback.due))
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
                format!("in {}", short_duration(due.since(now).max(Duration::from_secs(1))))
            }
        }
    }
}
