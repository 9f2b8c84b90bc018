//! What happened, a line of JSON at a time: for `why`, and as the feed of changes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Row, Store};
use crate::event::{Run, Time};
use crate::facts::secrets::Secrets;
use crate::os::files;
use crate::problem::Problem;
use crate::stored::{self, Unreadable};
use crate::text;

/// A larger journal replaces the one before it.
pub const MAX_BYTES: u64 = 2 << 20;
/// The id under which events without a session are kept.
pub const NO_SESSION: &str = "none";

/// A line with nothing but an id says that the record changed in a way that does not show.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Line {
    pub v: u32,
    pub time: Time,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Trace>,
    /// What the agent was told, in its own format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub told: Option<String>,
    /// What went wrong in Tenter itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gone: bool,
    /// The record that took this one's place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<String>,
}

/// One event, and what became of each of its scripts.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub name: String,
    pub about: Option<String>,
    pub verdict: String,
    pub reason: Option<String>,
    pub scripts: Vec<Run>,
    /// Why the call could not be read in full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsure: Option<String>,
    /// The agent, and its tool or `tool.field` that Tenter does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<(String, String)>,
}

impl Line {
    pub fn about(id: &str) -> Self {
        Self { v: stored::VERSION, time: Time::now(), id: id.to_owned(), ..Self::default() }
    }

    /// Says that the record has left the store.
    pub(super) fn gone(id: &str, successor: Option<&str>) -> Self {
        Self { gone: true, successor: successor.map(str::to_owned), ..Self::about(id) }
    }
}

pub fn folder(store: &Store) -> PathBuf {
    store.root().join("journal")
}

pub(super) fn paths(store: &Store) -> [PathBuf; 2] {
    ["before.jsonl", "now.jsonl"].map(|name| folder(store).join(name))
}

/// The lines are about one session, without whose secrets they are kept.
pub fn append(store: &Store, lines: &[Line]) -> io::Result<()> {
    let record = lines.first().and_then(|line| store.get(&line.id));
    append_with(store, lines, &record.map(|record| record.secrets()).unwrap_or_default())
}

/// One write, so that lines of different processes never mix.
pub fn append_with(store: &Store, lines: &[Line], secrets: &Secrets) -> io::Result<()> {
    let mut bytes = Vec::with_capacity(1024);
    for line in lines {
        let mut writer =
            secrets.writer().keeping_whole("id session host cwd tree script mode name status");
        serde_json::to_writer(&mut writer, line)?;
        bytes.extend(writer.finish().iter().chain(b"\n"));
    }
    let [before, now] = paths(store);
    let mut file = files::append_private(&now)?;
    file.write_all(&bytes)?;
    if file.stream_position()? > MAX_BYTES && files::claim(&file, &now) {
        files::replace(&now, &before)?;
    }
    Ok(())
}

/// Notes what went wrong in Tenter itself. The journal only explains, so it may fail in silence.
pub fn note_fault(store: &Store, id: &str, fault: &str) {
    let _ = append(store, &[Line { fault: Some(text::one_line(fault, 400)), ..Line::about(id) }]);
}

/// A write that a full disk cut short has the next line joined on, and that one is still good.
fn salvage(line: &str) -> Option<Line> {
    stored::parse(&line.as_bytes()[line.rfind("{\"v\":")?..]).ok()
}

/// What `agent` has called in `lines` that Tenter does not know.
pub fn unknown_tools<'a>(lines: &'a [Line], agent: &str) -> Vec<&'a str> {
    let met = lines.iter().filter_map(|line| line.event.as_ref()?.unknown.as_ref());
    let names: BTreeSet<&str> =
        met.filter(|(by, _)| by == agent).map(|(_, name)| name.as_str()).collect();
    names.into_iter().collect()
}

/// All lines, oldest first.
pub fn read(store: &Store) -> Vec<Line> {
    read_and_count_newer(store).0
}

/// Also tells how many lines a newer Tenter wrote. Damaged ones are set aside, as a copy: others
/// may be appending.
pub fn read_and_count_newer(store: &Store) -> (Vec<Line>, usize) {
    let (mut lines, mut newer, mut damaged) = (Vec::new(), 0, String::new());
    for path in paths(store) {
        let all = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        for text in all.split_inclusive('\n').filter(|text| text.ends_with('\n')) {
            match stored::parse(text.as_bytes()) {
                Ok(line) => lines.push(line),
                Err(Unreadable::Newer(_)) => newer += 1,
                Err(Unreadable::Damaged(_)) => {
                    damaged.push_str(text);
                    lines.extend(salvage(text));
                }
            }
        }
    }
    if !damaged.is_empty() {
        // The mark keeps the same lines from being reported again once the user has removed the
        // copy.
        let (mark, digest) = (folder(store).join("reported"), text::digest(damaged.as_bytes(), 16));
        if fs::read_to_string(&mark).ok().as_ref() != Some(&digest)
            && let Ok(copy) = store.damaged_path("journal.jsonl".as_ref())
            && files::write_atomic(&copy, damaged.as_bytes()).is_ok()
        {
            let _ = files::write_atomic(&mark, digest.as_bytes());
        }
    }
    (lines, newer)
}

/// What to tell the user of `count` lines that a newer Tenter wrote.
pub fn newer_lines(count: usize) -> Option<Problem> {
    let cause = format!("a newer Tenter wrote {count} of the journal's lines, which are not shown");
    (count > 0).then(|| Problem::new(cause, stored::UPDATE))
}

/// Reads the lines that are appended from now on, across rotations.
pub struct Tail {
    before: PathBuf,
    path: PathBuf,
    file: Option<File>,
    /// The identity of the journal before `file`, or before the one that is yet to be written.
    previous: Option<files::Identity>,
    partial: Vec<u8>,
}

impl Tail {
    pub fn from_now(store: &Store) -> Self {
        let [before, path] = paths(store);
        let previous = files::identity_at(&before).ok();
        let file = File::open(&path).ok().filter(|mut file| file.seek(SeekFrom::End(0)).is_ok());
        Self { before, path, file, previous, partial: Vec::new() }
    }

    /// Also tells whether lines were missed, because a whole file came and went since the last
    /// call.
    pub fn read(&mut self) -> (Vec<Line>, bool) {
        let (latest, mut has_missed) = (files::identity_at(&self.path).ok(), false);
        self.drain();
        let own = self.file.as_ref().and_then(|file| files::identity(file).ok());
        if latest != own || own.is_none() {
            let (finished, next) = (own.or(self.previous), File::open(&self.path).ok());
            self.previous = files::identity_at(&self.before).ok();
            has_missed = self.previous != finished;
            if next.is_some() || has_missed {
                self.file = next;
                self.drain();
            }
        }
        let whole = self.partial.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let text: Vec<u8> = self.partial.drain(..whole).collect();
        let parse = |line: &str| stored::parse(line.as_bytes()).ok().or_else(|| salvage(line));
        (String::from_utf8_lossy(&text).lines().filter_map(parse).collect(), has_missed)
    }

    fn drain(&mut self) {
        if let Some(file) = &mut self.file {
            let _ = file.read_to_end(&mut self.partial);
        }
    }
}
