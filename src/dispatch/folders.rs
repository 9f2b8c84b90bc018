//! The folder of an event, and the one where its session started. Both have their gates asked.

use std::path::{Path, PathBuf};

use crate::agents::{Agent, Origin};
use crate::config::Env;
use crate::event::Report;
use crate::files;
use crate::store::{Record, Shelf};

pub fn of_event(env: &Env, origin: &Origin) -> PathBuf {
    let named = origin.cwd.as_deref().filter(|cwd| !cwd.contains('\0')).map(Path::new);
    files::respell(&match named {
        Some(cwd) if cwd.is_absolute() => files::normalise(cwd),
        cwd => files::normalise(&env.cwd().unwrap_or_else(|_| "/".into()).join(cwd.unwrap_or(Path::new("")))),
    })
}

/// Where a session started that has no record: it follows a cleared one, or its record was retired or
/// could not be written. Its agent may have left that folder by now.
pub fn of_lost_start(
    env: &Env,
    agent: &Agent,
    origin: &Origin,
    shelf: Option<&Shelf>,
    record: &Record,
    reports: &[Report],
) -> Option<String> {
    let is_clear = reports.iter().any(|report| matches!(report, Report::Cleared));
    // A server's sessions have nothing to do with each other.
    let is_predecessor = |other: &Record| {
        let is_same_process = if record.process.is_some() {
            other.process == record.process
        } else {
            other.caller == record.caller
        };
        is_same_process
            && !other.served
            && other.id != record.id
            && other.agent == record.agent
            && other.host == record.host
    };
    let earlier = shelf.and_then(|shelf| {
        if is_clear {
            shelf.current().into_iter().filter(is_predecessor).max_by_key(|other| other.touched)
        } else {
            shelf.past_record(&record.id)
        }
    });
    let told = || origin.start.clone().or_else(|| Some((agent.start)(env)?.to_string_lossy().into_owned()));
    earlier.map(|earlier| earlier.cwd).or_else(told).filter(|folder| Path::new(folder).is_absolute())
}
