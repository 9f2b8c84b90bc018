//! When each session's calls ran, and which files they named. With the files' own times, that
//! tells who changed what.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Name;
use super::entry::{Nanos, SECOND, Stat, nanos, slack};
use crate::event::{Stash, Time};
use crate::os::files;
use crate::store::Store;
use crate::stored;

/// Beyond this, a prompt begins a new file, and the one before last goes.
const MAX_BYTES: u64 = 256 << 10;
const MAX_BYTES_IN_A_TURN: u64 = 4 << 20;
/// A call that began this long before a turn may still run during it.
const LONGEST_CALL: Nanos = 3600 * SECOND;
/// How long a formatter that a hook has started may take.
pub const LINGER: Nanos = 10 * SECOND;
/// An undo notes what it wrote under this name.
pub const UNDO: &str = "undo";

/// Which files a call can change.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// Those that it names.
    #[default]
    Edit,
    /// Any.
    Command,
    /// It stands for the gates at a turn's end, which may format the session's own files.
    Gates,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    Start,
    /// The call waits for the user's yes.
    Dialog,
    End,
    /// The turn has ended by itself.
    Stop,
    /// The turn was cut short, together with the calls that still ran.
    Cut,
    /// The turn is over, and nobody knows since when.
    #[default]
    #[serde(other)]
    Over,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Named {
    /// Absolute, and without links.
    pub path: Name,
    pub stat: Option<Stat>,
    pub is_deleted: bool,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    pub v: u32,
    pub at: Nanos,
    pub moment: Moment,
    pub reach: Reach,
    /// The fingerprints of the call's id and of what it does. Some messages have only the latter.
    pub call: (Option<u64>, u64),
    /// The project that the call runs in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<Name>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Named>,
    /// At an end: how long it ran, without the wait at a dialog. At a cut: how long the agent
    /// had been watched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Duration>,
    /// When it ended, if that was before `at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Time>,
    /// Scripts go on with its files after its end.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lingers: bool,
    /// The edit was not made.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_failed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stash: Option<Stash>,
}

pub(super) fn now(file: &File) -> io::Result<Nanos> {
    let stamp = nanos(Ok(files::clock(file)?));
    Ok(if slack(stamp) > 0 { nanos(Ok(SystemTime::now())) } else { stamp })
}

pub(super) fn folder(store: &Store) -> PathBuf {
    store.root().join("call-times")
}

pub fn absolute(path: &Path) -> Name {
    Name(path.as_os_str().as_encoded_bytes().to_vec())
}

impl Named {
    /// A write goes through a link, and a deletion does not.
    pub fn at(path: &Path, is_deleted: bool) -> Self {
        let path = files::respell(path);
        let link = path.parent().zip(path.file_name()).filter(|_| is_deleted);
        let real = link.map_or_else(
            || files::resolve(&path),
            |(folder, name)| files::resolve(folder).join(name),
        );
        Self { stat: Stat::at(&real), path: absolute(&real), is_deleted }
    }
}

pub fn note(store: &Store, session: &str, line: Line) -> io::Result<()> {
    let path = folder(store).join(session);
    let limit = match line.moment {
        Moment::Over => Some(MAX_BYTES),
        Moment::End => Some(MAX_BYTES_IN_A_TURN),
        _ => None,
    };
    if limit.is_some_and(|limit| path.metadata().is_ok_and(|file| file.len() > limit)) {
        fs::rename(&path, path.with_extension("old"))?;
    }
    let mut file = files::append_private(&path)?;
    let mut bytes = serde_json::to_vec(&Line { v: stored::VERSION, at: now(&file)?, ..line })?;
    bytes.push(b'\n');
    file.write_all(&bytes)
}

#[derive(Debug, Default)]
pub struct Call {
    pub session: String,
    pub reach: Reach,
    pub folder: Option<Name>,
    pub start: Nanos,
    /// As far as it is known to have run.
    pub end: Nanos,
    /// When Tenter heard of its result.
    pub result: Option<Nanos>,
    pub had_dialog: bool,
    pub stash: Option<Stash>,
    pub lingers: bool,
    /// Its files as it began, and as an edit left them.
    pub before: Vec<Named>,
    pub after: Vec<Named>,
}

impl Call {
    /// One that was left at its dialog may never have run.
    pub fn has_run(&self) -> bool {
        self.result.is_some() || !self.had_dialog
    }

    pub fn is_around(&self, path: &Path) -> bool {
        self.folder.as_ref().is_some_and(|folder| path.starts_with(folder.as_path()))
    }
}

/// The calls of all sessions that may have run since then.
pub(super) fn since(store: &Store, time: Nanos) -> Vec<Call> {
    let is_running = |id: &str| {
        store.get(id).is_some_and(|record| record.session.is_in_a_turn() && !record.is_agent_gone())
    };
    let logs = files::newest_first(&folder(store))
        .into_iter()
        .filter(|(_, path)| path.extension().is_none());
    let recent = logs
        .map(|(written, path)| (nanos(Ok(written)) + 2 * SECOND, path))
        .take_while(|(written, _)| written + LONGEST_CALL >= time);
    let mut calls = Vec::new();
    for (written, path) in recent {
        let session = path.file_name().unwrap_or_default().to_string_lossy();
        let is_running = is_running(&session);
        if written >= time || is_running {
            let bytes = [path.with_extension("old"), path.clone()]
                .map(|path| fs::read(path).unwrap_or_default())
                .concat();
            calls.extend(
                read(&bytes, &session, is_running)
                    .into_iter()
                    .filter(|call| call.result.unwrap_or(call.end) >= time),
            );
        }
    }
    calls
}

pub fn read(bytes: &[u8], session: &str, is_running: bool) -> Vec<Call> {
    let lines: Vec<Line> =
        bytes.split(|byte| *byte == b'\n').filter_map(|line| stored::parse(line).ok()).collect();
    // Those without a result so far, each with the place of its first line.
    let (mut open, mut calls) = (Vec::<(usize, Call)>::new(), Vec::new());
    let span = |line: &Line| line.span.and_then(|span| Nanos::try_from(span.as_nanos()).ok());
    for (place, line) in lines.iter().enumerate() {
        let new = |start| Call {
            session: session.to_owned(),
            reach: line.reach,
            folder: line.folder.clone(),
            stash: line.stash,
            start,
            ..Call::default()
        };
        let is_its = |(first, _): &(usize, Call)| {
            let [(id, key), (other_id, other_key)] = [lines[*first].call, line.call];
            id.zip(other_id).map_or(key == other_key, |(id, other)| id == other)
        };
        match (line.moment, open.iter().rposition(is_its)) {
            (Moment::Start, _) => {
                open.push((place, Call { before: line.files.clone(), ..new(line.at) }));
            }
            (Moment::Dialog, Some(its)) => open[its].1.had_dialog = true,
            (Moment::End, its) => {
                let unannounced = || {
                    new(place
                        .checked_sub(1)
                        .filter(|_| line.reach != Reach::Edit)
                        .map_or(line.at, |last| lines[last].at))
                };
                let mut call = its.map_or_else(unannounced, |its| open.remove(its).1);
                if let Some(span) = span(line).filter(|_| call.had_dialog) {
                    // The agent takes a moment to tell of the result.
                    call.start =
                        call.start.max(line.at.saturating_sub(span).saturating_sub(SECOND));
                }
                call.end = line.ended.map_or(line.at, |time| {
                    line.at.min(time.0.saturating_add(1).saturating_mul(SECOND / 1000))
                });
                (call.result, call.lingers, call.after) =
                    (Some(line.at), line.lingers, line.files.clone());
                calls.extend((!line.has_failed).then_some(call));
            }
            _ => {}
        }
    }
    // An edit that was left at its dialog was never made.
    for (first, call) in
        open.into_iter().filter(|(_, call)| !call.had_dialog || call.reach != Reach::Edit)
    {
        let mut later = lines[first + 1..].iter().filter(|line| line.moment != Moment::Dialog);
        let was_seen = |line: &Line| {
            line.moment == Moment::Cut
                && span(line).is_none_or(|watched| line.at.saturating_sub(watched) <= call.start)
        };
        let stop = later.clone().find(|line| !matches!(line.moment, Moment::Start | Moment::End));
        let end = match (stop, later.next()) {
            (Some(stop), _) if was_seen(stop) => stop.at,
            (_, Some(next)) if !matches!(next.moment, Moment::Cut | Moment::Over) => next.at,
            (_, None) if is_running => Nanos::MAX / 2,
            _ => call.start,
        };
        calls.push(Call { end, ..call });
    }
    calls
}
