//! The switch that stops all scripts: for good or for a while, everywhere or in one session.

use std::fs::OpenOptions;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::config::{Env, TimedOff};
use crate::event::Time;
use crate::os::files;
use crate::store::Store;
use crate::stored;

/// Returns the id of the session, if one was named.
pub fn off(env: &Env, session: Option<&str>, length: Option<Duration>) -> Result<Option<String>> {
    let (file, until) = (env.off_switch()?, length.map(|length| Time::now().plus(length)));
    match (session, until) {
        (Some(name), _) => return set(env, name, Some(until.unwrap_or(Time::NEVER))).map(Some),
        (None, Some(until)) => {
            files::write_private(
                &file,
                &serde_json::to_vec(&TimedOff { v: stored::VERSION, until })?,
            )?;
        }
        // An empty file needs no room on a full disk.
        (None, None) => files::open_private(&file, OpenOptions::new().write(true).truncate(true))
            .map(drop)
            .with_context(|| format!("cannot write {}", file.display()))?,
    }
    Ok(None)
}

/// Without a session, for all of them too.
pub fn on(env: &Env, session: Option<&str>) -> Result<Option<String>> {
    if let Some(name) = session {
        return set(env, name, None).map(Some);
    }
    let (file, store) = (env.off_switch()?, Store::open(env)?);
    files::remove(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    for record in store.current().iter().filter(|record| record.is_off()) {
        set(env, &record.id, None)?;
    }
    Ok(None)
}

fn set(env: &Env, name: &str, until: Option<Time>) -> Result<String> {
    let store = Store::open(env)?;
    let id = store.find(name)?.id;
    let kept = store
        .update_or_successor(&id, |record| record.off_until = until)
        .context("cannot save the setting")?;
    kept.with_context(|| format!("session {id} has ended")).map(|()| id)
}
