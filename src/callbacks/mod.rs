//! Prompts that are typed later. They are kept in the session's record, and the daemon fires them.

mod caller;

use std::time::{Duration, Instant};

pub use caller::own_session;

use crate::agents::rules::RuleBook;
use crate::config::Env;
use crate::daemon::{self, Feed, Home};
use crate::event::Time;
use crate::problem::Problem;
use crate::steer::{Prompt, Typist};
use crate::store::{Callback, Record, Shelf};
use crate::text;

/// Every hook reads the whole record.
const MAX_PER_SESSION: usize = 20;
/// How long a session that has just started may take to be matched with its pane.
const PANE_PATIENCE: Duration = Duration::from_secs(2);

/// The session that is named, else the caller's, as it stands now and with its pane if it has one.
pub fn target(env: &Env, session: Option<&str>) -> Result<Record, Problem> {
    let shelf = Shelf::open(env)?;
    check_access(&shelf)?;
    let name = match session {
        Some(name) => name.to_owned(),
        None => own_session(env, &shelf.current())?.id.clone(),
    };
    let (mut feed, start) = (Feed::new(env)?, Instant::now());
    loop {
        let record = shelf.find(&name)?;
        let is_placed = record.pane.as_ref().is_some_and(|pane| pane.lead.is_some());
        if is_placed || !record.is_live() || record.process.is_none() || start.elapsed() > PANE_PATIENCE {
            return Ok(record);
        }
        feed.next(PANE_PATIENCE / 10);
    }
}

/// Adds a callback that fires `times` times, or for ever.
pub fn set(
    env: &Env,
    record: &Record,
    prompt: &Prompt,
    delay: Duration,
    times: Option<u32>,
) -> Result<Callback, Problem> {
    let (shelf, book, now) = (Shelf::open(env)?, RuleBook::load(env), Time::now());
    let lead = Typist::new(env, &shelf, &book, record)?.lead;
    if !daemon::ensure(env) && !Home::of(env)?.is_taken() {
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
    let has_room = change(&shelf, &record.id, |callbacks| {
        let has_room = callbacks.len() < MAX_PER_SESSION;
        callbacks.extend(has_room.then(|| callback.clone()));
        has_room
    })?;
    has_room.then_some(callback).ok_or_else(|| {
        Problem::new(
            format!("session {} has {MAX_PER_SESSION} callbacks, which is the limit", record.id),
            "end one with `tenter callback cancel ID`",
        )
    })
}

/// Changes a session's callbacks under its lock.
pub fn change<T>(
    shelf: &Shelf,
    id: &str,
    mut act: impl FnMut(&mut Vec<Callback>) -> T,
) -> Result<T, Problem> {
    shelf
        .update_or_successor(id, |record| act(&mut record.callbacks))
        .map_err(|error| unwritable(shelf, &error))?
        .ok_or_else(|| Problem::new(format!("session {id} has ended"), "`tenter status` lists the sessions"))
}

/// Fails in an agent's sandbox, from which neither the state nor the agent's process can be reached.
pub fn check_access(shelf: &Shelf) -> Result<(), Problem> {
    let probe = crate::files::private_dir(shelf.root()).and_then(|()| tempfile::tempfile_in(shelf.root()));
    probe.map(drop).map_err(|error| unwritable(shelf, &error))
}

fn unwritable(shelf: &Shelf, error: &std::io::Error) -> Problem {
    Problem::new(
        format!("cannot write to {}, as happens in an agent's sandbox: {error}", shelf.root().display()),
        "run this command outside the sandbox, or from another terminal with --session",
    )
}

/// The callbacks that can still fire.
pub fn pending(record: &Record) -> &[Callback] {
    if record.is_live() { &record.callbacks } else { &[] }
}
