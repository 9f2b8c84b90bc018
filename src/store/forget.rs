//! Takes the prompts, commands and messages of ended sessions out of their records and the journal,
//! so that these keep nothing for longer than the history does.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::journal::{self, Line};
use super::{Record, Store};
use crate::os::files;
use crate::{event::Time, stored};

impl Record {
    fn without_texts(&self) -> Self {
        let session = self.session.without_texts();
        let (prompt, task, memory, callbacks) = Default::default();
        Self { prompt, memory, callbacks, task, session, ..self.clone() }
    }
}

impl Line {
    fn without_texts(mut self) -> Self {
        if let Some(event) = &mut self.event {
            (event.about, event.reason, event.unsure) = Default::default();
        }
        if let Some(row) = &mut self.row {
            (row.detail, row.task, row.request) = Default::default();
        }
        Self { told: None, ..self }
    }
}

impl Store {
    /// `is_due` gets the id of a session that is over, and the time of what is to be forgotten.
    pub fn forget_texts(&self, is_due: &dyn Fn(&str, Time) -> bool) -> io::Result<()> {
        let (live, ended): (Vec<_>, Vec<_>) = self.current().into_iter().partition(Record::is_live);
        let has_some = |record: &&Record| {
            is_due(&record.id, record.last_active()) && record.without_texts() != **record
        };
        for Record { id, .. } in ended.iter().filter(has_some) {
            self.update(id, |record| {
                if !record.is_live() {
                    *record = record.without_texts();
                }
            })?;
            files::if_present(fs::remove_dir_all(self.calls_folder(id)))?;
        }
        for record in self.past().iter().filter(has_some) {
            let bare = serde_json::to_vec(&record.without_texts())?;
            files::write_atomic(&self.past_path(&record.id), &bare)?;
        }
        let live: HashSet<&str> = live.iter().map(|record| record.id.as_str()).collect();
        let is_due = |line: &Line| !live.contains(line.id.as_str()) && is_due(&line.id, line.time);
        let forget = |path: &PathBuf| files::if_present(overwrite(path, &is_due)).map(drop);
        journal::paths(self).iter().try_for_each(forget)
    }
}

/// In place and to the same length, since others append to the file and follow it.
fn overwrite(path: &Path, is_due: &dyn Fn(&Line) -> bool) -> io::Result<()> {
    let (mut file, mut bytes) = (OpenOptions::new().read(true).write(true).open(path)?, Vec::new());
    file.read_to_end(&mut bytes)?;
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', &bytes) {
        let (at, old) = (start, &bytes[std::mem::replace(&mut start, end + 1)..end]);
        let Some(line) = stored::parse::<Line>(old).ok().filter(is_due) else { continue };
        let bare = Line { time: line.time, ..Line::about(&line.id) };
        let (whole, mut new) =
            (serde_json::to_vec(&line)?, serde_json::to_vec(&line.without_texts())?);
        if new == whole {
            continue;
        }
        if new.len() > old.len() {
            new = serde_json::to_vec(&bare)?;
        }
        new.resize(old.len(), b' ');
        file.seek(SeekFrom::Start(at as u64))?;
        file.write_all(&new)?;
    }
    Ok(())
}
