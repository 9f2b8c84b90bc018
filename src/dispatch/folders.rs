//! The folder of an event, and the one where its session started. Both have their gates asked.

use std::path::{Path, PathBuf};

use crate::adapter::{Agent, Origin};
use crate::config::Env;
use crate::event::Report;
use crate::os::{files, paths};
use crate::store::{OpenRecord, Record};

pub fn of_event(env: &Env, origin: &Origin) -> PathBuf {
    let named = origin.cwd.as_deref().filter(|cwd| !cwd.contains('\0')).map(paths::read);
    files::respell(&match named.as_deref() {
        Some(cwd) if cwd.is_absolute() => files::normalise(cwd),
        cwd => files::normalise(
            &env.cwd().unwrap_or_else(|_| "/".into()).join(cwd.unwrap_or(Path::new(""))),
        ),
    })
}

/// Notes in the record where its session started. Returns false if `cwd` has to stand in for that.
pub fn settle_start(
    env: &Env,
    agent: &Agent,
    origin: &Origin,
    open: &mut OpenRecord,
    reports: &[Report],
    cwd: &Path,
) -> bool {
    let is_clear = reports.iter().any(|report| matches!(report, Report::Cleared));
    let here = || cwd.to_string_lossy().into_owned();
    if !is_clear && reports.iter().any(|report| matches!(report, Report::Started { .. })) {
        open.record.cwd = here();
    } else if open.record.cwd.is_empty() {
        let start = of_lost_start(env, agent, origin, open, is_clear);
        open.record.cwd = start.clone().unwrap_or_else(here);
        return start.is_some();
    }
    true
}

/// Where a session started that has no record: it follows a cleared one, or its record was retired
/// or could not be written. Its agent may have left that folder by now.
fn of_lost_start(
    env: &Env,
    agent: &Agent,
    origin: &Origin,
    open: &OpenRecord,
    is_clear: bool,
) -> Option<String> {
    let OpenRecord { store, record, .. } = open;
    // A server's sessions have nothing to do with each other.
    let is_predecessor = |other: &Record| {
        let is_same_process = if record.process.is_some() {
            other.own_process() == record.own_process()
        } else {
            other.caller == record.caller
        };
        let is_same_agent = other.agent == record.agent && other.own_host() == record.own_host();
        is_same_process && is_same_agent && !other.served && other.id != record.id
    };
    let earlier = store.and_then(|store| {
        if is_clear {
            store.current().into_iter().filter(is_predecessor).max_by_key(|other| other.touched)
        } else {
            store.past_record(&record.id)
        }
    });
    let told = || {
        origin.start.clone().or_else(|| Some((agent.start)(env)?.to_string_lossy().into_owned()))
    };
    earlier
        .map(|earlier| earlier.cwd)
        .or_else(told)
        .filter(|folder| Path::new(folder).is_absolute())
}
