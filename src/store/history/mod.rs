//! Every real event, a line of JSON each.
//!
//! A file is named for the span of time that it may cover, so reading and pruning open only those
//! that matter.

mod entry;
mod line;
mod search;
mod skim;

use std::fs;
use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use super::Store;
use crate::config::{Env, HistorySettings};
use crate::event::Time;
use crate::os::files;
use crate::problem::Problem;

pub use entry::{Call, Entry};
pub use line::Line;
pub use search::{Query, Search, Unread};

const MAX_FILE_BYTES: u64 = 4 << 20;
const LONGEST_SPAN: Duration = Duration::from_hours(24);
/// A file contains at most this part of either bound, so little goes at a time.
const PARTS: u32 = 8;

pub struct History {
    folder: PathBuf,
    pub settings: HistorySettings,
}

#[derive(PartialEq)]
struct Segment {
    start: Time,
    end: Time,
    path: PathBuf,
}

impl History {
    pub fn new(store: &Store, settings: HistorySettings) -> Self {
        Self { folder: store.root().join("history"), settings }
    }

    pub fn open(env: &Env) -> Result<Self, Problem> {
        Ok(Self::new(&Store::open(env)?, HistorySettings::load(env)))
    }

    pub fn is_off(&self) -> bool {
        self.settings.is_off()
    }

    /// Keeps the records and the journal to the same bound. `session` has just begun or ended.
    pub fn forget_elsewhere(&self, store: &Store, session: &str) -> io::Result<()> {
        if self.settings.is_unknown {
            return store.forget_texts(&|id, _| id == session);
        }
        let stamp = store.root().join("forgotten");
        if !self.is_off() {
            if files::is_younger_than(&stamp, self.span()) {
                return Ok(());
            }
            files::create_private(&stamp)?;
        }
        self.prune();
        store.forget_texts(&|_, time| time < self.oldest())
    }

    fn span(&self) -> Duration {
        (self.settings.keep / PARTS).clamp(Duration::from_secs(1), LONGEST_SPAN)
    }

    fn oldest(&self) -> Time {
        let keep = self.settings.keep;
        if keep.is_zero() { Time::NEVER } else { Time::now().minus(keep) }
    }

    fn file_bytes(&self) -> u64 {
        (self.settings.max_size.0 / u64::from(PARTS)).min(MAX_FILE_BYTES)
    }

    fn path(&self, start: Time, end: Time) -> PathBuf {
        self.folder.join(format!("{}-{}.jsonl", start.0, end.0))
    }

    /// Takes no lock: one write keeps the lines of different processes apart.
    pub fn append(&self, line: Line, at: Time) -> io::Result<()> {
        let span = self.span();
        let start = Time(at.0 - at.0.rem_euclid(Time(0).plus(span).0));
        let (path, bytes) = (self.path(start, start.plus(span)), line.finish());
        let mut file = files::append_private(&path)?;
        if file.write(&bytes)? < bytes.len() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let size = file.stream_position()?;
        let is_full = size > self.file_bytes() && files::claim(&file, &path);
        if let Some(closed) =
            is_full.then(|| self.path(start, Time::now())).filter(|path| !path.exists())
        {
            fs::rename(&path, closed)?;
        }
        if is_full || size == bytes.len() as u64 {
            self.prune();
        }
        Ok(())
    }

    /// Oldest first.
    fn segments(&self) -> io::Result<Vec<Segment>> {
        let segment = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let (start, end) = name.to_str()?.strip_suffix(".jsonl")?.split_once('-')?;
            let (start, end) = (Time(start.parse().ok()?), Time(end.parse().ok()?));
            Some(Segment { start, end, path: entry.path() })
        };
        let entries = files::if_present(fs::read_dir(&self.folder))?;
        let mut segments: Vec<Segment> =
            entries.into_iter().flatten().flatten().filter_map(segment).collect();
        segments.sort_by_key(|segment| (segment.start, segment.end));
        Ok(segments)
    }

    /// Removes what is too old, and the oldest until there is room for one more file.
    fn prune(&self) {
        let oldest = self.oldest();
        let mut total = self.file_bytes();
        for Segment { end, path, .. } in self.segments().unwrap_or_default().into_iter().rev() {
            total += path.metadata().map_or(0, |file| file.len());
            if end < oldest || total > self.settings.max_size.0 {
                let _ = fs::remove_file(path);
            }
        }
    }
}
