//! One record, under its lock.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::journal::{self, Line};
use super::{Record, Row, Store};
use crate::os::files;
use crate::stored::{self, Unreadable};

/// A record is written to its spare file, and the two then swap names. That is atomic, spares the
/// flush that ext4 adds to a plain rename, and leaves the version before to recover from.
pub struct RecordFile<'a> {
    store: &'a Store,
    id: String,
    path: PathBuf,
    _lock: File,
    loaded: Option<Vec<u8>>,
    shown: Option<Row>,
}

pub(super) fn parse(bytes: &[u8]) -> Option<Record> {
    stored::parse(bytes).ok()
}

fn was_just_written(path: &Path) -> bool {
    let written = fs::metadata(path).and_then(|file| file.modified());
    written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < Duration::from_secs(3)))
}

impl<'a> RecordFile<'a> {
    pub(super) fn lock(store: &'a Store, id: &str) -> io::Result<Self> {
        let path = store.record_path(id);
        let lock = loop {
            match files::lock(&path.with_extension("lock")) {
                // Waiters take no turns, so in a crowd one can lose again and again. Only a lock that is stuck fails.
                Err(error) if error.kind() == io::ErrorKind::TimedOut && was_just_written(&path) => {}
                result => break result?,
            }
        };
        Ok(Self { store, id: id.to_owned(), path, _lock: lock, loaded: None, shown: None })
    }

    pub fn load(&mut self) -> io::Result<Option<Record>> {
        self.loaded = files::if_present(fs::read(&self.path))?;
        let Some(bytes) = &self.loaded else { return Ok(None) };
        let record: Record = match stored::parse(bytes) {
            Ok(record) => record,
            Err(Unreadable::Damaged(_)) => return self.recover(),
            Err(newer) => {
                return Err(io::Error::other(format!("records/{}.json is left alone: {newer}", self.id)));
            }
        };
        self.shown = Some(record.row());
        Ok(Some(record))
    }

    fn recover(&mut self) -> io::Result<Option<Record>> {
        self.store.set_aside(&self.path)?;
        self.loaded = None;
        let earlier = fs::read(self.path.with_extension("spare")).ok().and_then(|bytes| parse(&bytes));
        if let Some(record) = &earlier {
            self.save(record, Vec::new())?;
        }
        Ok(earlier)
    }

    /// Writes the record if it has changed, then `lines` and the change to the journal.
    pub fn save(&mut self, record: &Record, mut lines: Vec<Line>) -> io::Result<()> {
        let bytes = serde_json::to_vec(record)?;
        if self.loaded.as_ref() != Some(&bytes) {
            self.write(&bytes)?;
            if self.loaded.replace(bytes).is_none() {
                self.store.prune();
            }
            let row = Some(record.row()).filter(|_| record.has_status());
            if row != self.shown || lines.is_empty() {
                let changed = row.clone().filter(|_| row != self.shown);
                lines.push(Line { row: changed, ..Line::about(&self.id) });
                self.shown = row;
            }
        }
        journal::append(self.store, &lines)
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let spare = self.path.with_extension("spare");
        let mut file = files::open_private(&spare, OpenOptions::new().write(true))?;
        file.write_all(bytes)?;
        // Looking costs less than cutting, which the file system would write to its journal.
        if file.metadata()?.len() > bytes.len() as u64 {
            file.set_len(bytes.len() as u64)?;
        }
        files::swap(&spare, &self.path)
    }

    /// Takes the record out of the store: to `archive` if given, else for good.
    pub(super) fn remove(self, archive: Option<&Path>, successor: Option<&str>) -> io::Result<()> {
        files::if_present(
            archive.map_or_else(|| fs::remove_file(&self.path), |archive| fs::rename(&self.path, archive)),
        )?;
        for ending in ["spare", "lock"] {
            files::if_present(fs::remove_file(self.path.with_extension(ending)))?;
        }
        files::if_present(fs::remove_dir_all(self.store.calls_folder(&self.id)))?;
        let gone = Line { gone: true, successor: successor.map(str::to_owned), ..Line::about(&self.id) };
        journal::append(self.store, &[gone])
    }
}
