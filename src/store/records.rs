//! All records in the state folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::record_file::{self, RecordFile};
use super::select::select;
use super::{Record, Row};
use crate::config::Env;
use crate::os::files;
use crate::problem::Problem;
use crate::{stored, text};

/// How many sessions are remembered, in each of the folders that contain them.
const MAX_SESSIONS: usize = 1000;
const MAX_DAMAGED: usize = 20;
/// Tidying reads every folder, so it is done this often at most.
const TIDY_EVERY: Duration = Duration::from_hours(1);

fn is_newer(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| stored::check(&bytes).is_err())
}

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn open(env: &Env) -> Result<Self, Problem> {
        Ok(Self::at(env.state_dir()?.to_owned()))
    }

    pub fn at(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn record_path(&self, id: &str) -> PathBuf {
        self.root.join(format!("records/{id}.json"))
    }

    pub(super) fn past_path(&self, id: &str) -> PathBuf {
        self.root.join(format!("past/{id}.json"))
    }

    pub(super) fn record_file(&self, id: &str) -> io::Result<RecordFile<'_>> {
        RecordFile::lock(self, id)
    }

    /// Changes a record under its lock. `None` if there is no such record.
    pub fn update<T>(
        &self,
        id: &str,
        change: impl FnOnce(&mut Record) -> T,
    ) -> io::Result<Option<T>> {
        if !self.record_path(id).exists() {
            return Ok(None);
        }
        let mut file = self.record_file(id)?;
        let Some(mut record) = file.load()? else { return Ok(None) };
        let result = change(&mut record);
        file.save(&record)?;
        Ok(Some(result))
    }

    /// Like [`Self::update`], for what the user asks of a session whose record may just have been
    /// replaced.
    pub fn update_or_successor<T>(
        &self,
        id: &str,
        mut change: impl FnMut(&mut Record) -> T,
    ) -> io::Result<Option<T>> {
        match self.update(id, &mut change)? {
            None => {
                self.follow(id).map_or(Ok(None), |successor| self.update(&successor.id, change))
            }
            done => Ok(done),
        }
    }

    /// Reads without the lock, and takes it only if a writer got in the way or the file is damaged.
    pub fn get(&self, id: &str) -> Option<Record> {
        let bytes = fs::read(self.record_path(id)).ok()?;
        stored::parse(&bytes).ok().or_else(|| self.record_file(id).ok()?.load().ok()?)
    }

    fn ids(&self, folder: &str) -> impl Iterator<Item = String> + use<> {
        files::entries(&self.root.join(folder))
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned()))
    }

    /// The sessions that run, or ended a short while ago.
    pub fn current(&self) -> Vec<Record> {
        self.ids("records").filter_map(|id| self.get(&id)).collect()
    }

    /// The sessions that ended longer ago.
    pub fn past(&self) -> Vec<Record> {
        self.ids("past").filter_map(|id| self.past_record(&id)).collect()
    }

    pub fn past_record(&self, id: &str) -> Option<Record> {
        stored::read(&self.past_path(id))
    }

    /// The records that a newer Tenter wrote, which this one neither shows nor changes. Those of
    /// `rows` need no look.
    pub fn newer_besides(&self, rows: &[Row]) -> Option<Problem> {
        let unshown = self.ids("records").filter(|id| rows.iter().all(|row| row.id != *id));
        let newer: Vec<PathBuf> =
            unshown.map(|id| self.record_path(&id)).filter(|path| is_newer(path)).collect();
        let (first, more) = (newer.first()?.display(), text::and_more(newer.len()));
        let cause = format!(
            "a newer Tenter wrote {first}{more}; this version neither shows nor changes those \
             sessions"
        );
        Some(Problem::new(cause, stored::UPDATE))
    }

    /// Moves a record to the past, if `is_due` is still true under its lock.
    pub fn archive(&self, id: &str, is_due: impl Fn(&Record) -> bool) -> io::Result<()> {
        let mut file = self.record_file(id)?;
        let Some(record) = file.load()?.filter(is_due) else { return Ok(()) };
        files::private_dir(&self.root.join("past"))?;
        let archive = record.session_id.map(|_| self.past_path(id));
        file.remove(archive.as_deref(), None)
    }

    /// Removes a record that stood in for the session `successor`.
    pub fn replace(&self, id: &str, successor: &str) -> io::Result<()> {
        let mut file = self.record_file(id)?;
        // In this order, so that the old id always leads to one of the two.
        if let Some(earlier) = file.load()? {
            self.update(successor, |record| record.succeed(earlier))?;
        }
        file.remove(None, Some(successor))
    }

    /// The record with this id, or the one that has taken its place.
    pub fn follow(&self, id: &str) -> Option<Record> {
        let is_successor = |record: &Record| record.former_ids.iter().any(|former| former == id);
        self.get(id).or_else(|| {
            self.current().into_iter().filter(is_successor).max_by_key(|record| record.touched)
        })
    }

    /// The files that were set aside as damaged, newest first.
    pub fn damaged(&self) -> Vec<PathBuf> {
        files::newest_first(&self.root.join("damaged")).into_iter().map(|(_, path)| path).collect()
    }

    pub(super) fn damaged_path(&self, name: &OsStr) -> io::Result<PathBuf> {
        files::private_dir(&self.root.join("damaged"))?;
        self.damaged().into_iter().skip(MAX_DAMAGED).try_for_each(fs::remove_file)?;
        Ok(self.root.join("damaged").join(name))
    }

    pub fn set_aside(&self, file: &Path) -> io::Result<()> {
        fs::rename(file, self.damaged_path(file.file_name().unwrap_or_default())?)
    }

    /// Keeps the state folder bounded. Called for each new session, and acts now and then.
    pub(super) fn prune(&self) {
        const NEW_SESSIONS_BETWEEN: u64 = 50;
        let stamp = self.root.join("tidied");
        let Ok(mut counter) = files::append_private(&stamp) else { return };
        let _ = io::Write::write_all(&mut counter, b".");
        let Ok(metadata) = counter.metadata() else { return };
        let is_old =
            metadata.created().is_ok_and(|made| made.elapsed().is_ok_and(|age| age > TIDY_EVERY));
        if metadata.len() < NEW_SESSIONS_BETWEEN && !is_old {
            return;
        }
        let _ = fs::remove_file(stamp);
        for folder in ["records", "past"] {
            let all = files::newest_first(&self.root.join(folder));
            let records = all.iter().filter(|(_, path)| files::has_extension(path, "json"));
            for (_, path) in records.skip(MAX_SESSIONS).filter(|(_, path)| !is_newer(path)) {
                for ending in record_file::ENDINGS {
                    let _ = fs::remove_file(path.with_extension(ending));
                }
            }
            // The lock of a session that never got a record.
            let is_orphan = |(changed, path): &&(std::time::SystemTime, PathBuf)| {
                changed.elapsed().is_ok_and(|age| age > TIDY_EVERY)
                    && !path.with_extension("json").exists()
            };
            all.iter().filter(is_orphan).for_each(|(_, path)| drop(fs::remove_file(path)));
        }
        for folder in ["call-times", "sessions", "calls"] {
            files::keep_newest(&self.root.join(folder), MAX_SESSIONS);
        }
    }

    /// Finds a session, also a past one, by what a user may call it.
    pub fn find(&self, name: &str) -> Result<Record, Problem> {
        let hint = "`tenter status` lists them; give an id, its start, a pane or a project";
        let unknown = || Problem::new(format!("no session is called {name:?}"), hint);
        self.look_up(name)?.ok_or_else(unknown)
    }

    /// Fails only if the name fits several.
    pub fn look_up(&self, name: &str) -> Result<Option<Record>, Problem> {
        let env = Env::read();
        // A record that is replaced during a listing can be missing from it, but not from the next.
        for is_current in [true, true, false] {
            let records = if is_current { self.current() } else { self.past() };
            if let Some(record) = select(&records, name, is_current.then_some(&env))? {
                return Ok(Some(record.clone()));
            }
        }
        Ok(None)
    }
}
