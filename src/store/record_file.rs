//! One record, under its lock.

use std::borrow::Borrow;
use std::cell::LazyCell;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::journal::{self, Line};
use super::{Record, Row, Store};
use crate::facts::secrets::{Hidden, Secrets};
use crate::os::files;
use crate::stored::{self, Unreadable};
use crate::text::Names;

/// The fields that say which session it is, where it is and how it stands.
macro_rules! places {
    () => {
        "id session host cwd folder checkpoints tmux tmux_hint secret_files edited from life"
    };
}
const PLACES: Names = places!();
/// Those, and the fields of what still waits and must come back exactly.
const PLACES_AND_WAITING: Names =
    concat!(places!(), " subject choice answers context callbacks memory");

/// Those of a record's files.
pub(super) const ENDINGS: [&str; 3] = ["json", "spare", "lock"];

/// A record is written to its spare file, and the two then swap names. That is atomic, spares the
/// flush that ext4 adds to a plain rename, and leaves the version before to recover from.
pub struct RecordFile<'a> {
    store: &'a Store,
    id: String,
    path: PathBuf,
    _lock: File,
    loaded: Option<Vec<u8>>,
    shown: Option<Row>,
    /// The calls that waited for the user when it was read, and whether any text did.
    waited: (Vec<String>, bool),
}

fn waiting(record: &Record) -> (Vec<String>, bool) {
    let calls: Vec<String> =
        record.session.requests().map(|request| request.call_id.clone()).collect();
    let has_text =
        !calls.is_empty() || !record.callbacks.is_empty() || record.session.has_context();
    (calls, has_text)
}

impl<'a> RecordFile<'a> {
    pub(super) fn lock(store: &'a Store, id: &str) -> io::Result<Self> {
        let path = store.record_path(id);
        let is_in_use = || files::is_younger_than(&path, Duration::from_secs(3));
        let lock = loop {
            match files::lock(&path.with_extension("lock")) {
                // Waiters take no turns, so in a crowd one can lose again and again. Only a lock
                // that is stuck fails.
                Err(error) if error.kind() == io::ErrorKind::TimedOut && is_in_use() => {}
                result => break result?,
            }
        };
        let (loaded, shown, waited) = Default::default();
        Ok(Self { store, id: id.to_owned(), path, _lock: lock, loaded, shown, waited })
    }

    pub fn load(&mut self) -> io::Result<Option<Record>> {
        self.loaded = files::if_present(fs::read(&self.path))?;
        let Some(bytes) = &self.loaded else { return Ok(None) };
        let record: Record = match stored::parse(bytes) {
            Ok(record) => record,
            Err(Unreadable::Damaged(_)) => return self.recover(),
            Err(newer) => {
                let cause = format!("records/{}.json is left alone: {newer}", self.id);
                return Err(io::Error::other(cause));
            }
        };
        (self.shown, self.waited) = (Some(record.row()), waiting(&record));
        Ok(Some(record))
    }

    fn recover(&mut self) -> io::Result<Option<Record>> {
        self.store.set_aside(&self.path)?;
        self.loaded = None;
        let mut earlier: Option<Record> = stored::read(&self.path.with_extension("spare"));
        if let Some(record) = &mut earlier {
            record.session.watch.lose_track();
            self.save(record)?;
        }
        Ok(earlier)
    }

    pub fn save(&mut self, record: &Record) -> io::Result<()> {
        self.save_with(record, Vec::new(), || record.secrets())
    }

    /// Writes the record if it has changed, then `lines` and the change to the journal.
    pub fn save_with<S: Borrow<Secrets>>(
        &mut self,
        record: &Record,
        mut lines: Vec<Line>,
        secrets: impl FnOnce() -> S,
    ) -> io::Result<()> {
        let (bytes, secrets) = (serde_json::to_vec(record)?, LazyCell::new(secrets));
        if self.loaded.as_ref() != Some(&bytes) {
            let whole = if record.is_live() { PLACES_AND_WAITING } else { PLACES };
            let mut writer = (*secrets).borrow().writer().keeping_whole(whole);
            writer.write_all(&bytes)?;
            let hidden = writer.finish();
            if self.loaded.as_ref() != Some(&*hidden) {
                self.replace(record, hidden)?;
                let row = Some(record.row()).filter(|_| record.has_status());
                if row != self.shown || lines.is_empty() {
                    let changed = row.clone().filter(|_| row != self.shown);
                    lines.push(Line { row: changed, ..Line::about(&self.id) });
                    self.shown = row;
                }
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        journal::append_with(self.store, &lines, (*secrets).borrow())
    }

    fn replace(&mut self, record: &Record, hidden: Hidden<Vec<u8>>) -> io::Result<()> {
        self.write(&hidden)?;
        let (calls, had_text) = std::mem::replace(&mut self.waited, waiting(record));
        // The spare is the version before, and would keep whole what no longer waits.
        if had_text || !record.is_live() {
            self.write(&hidden)?;
        }
        for call in calls.iter().filter(|call| !self.waited.0.contains(call)) {
            self.store.drop_whole_call(&self.id, call)?;
        }
        if self.loaded.replace(hidden.into_inner()).is_none() {
            self.store.prune();
        }
        Ok(())
    }

    fn write(&self, bytes: &Hidden<Vec<u8>>) -> io::Result<()> {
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
        if let Some(archive) = archive {
            files::if_present(fs::rename(&self.path, archive))?;
        }
        for ending in ENDINGS {
            files::remove(&self.path.with_extension(ending))?;
        }
        files::if_present(fs::remove_dir_all(self.store.calls_folder(&self.id)))?;
        journal::append_with(self.store, &[Line::gone(&self.id, successor)], &Secrets::default())
    }
}
