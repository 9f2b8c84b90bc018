//! All current records in memory, kept fresh through the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use super::journal::{Line, Tail};
use super::{Record, Row, Store};
use crate::config::{Env, Repository};

pub struct Cache {
    pub store: Store,
    tail: Tail,
    records: BTreeMap<String, Record>,
}

impl Cache {
    pub fn new(store: Store) -> Self {
        let mut cache = Self { tail: Tail::from_now(&store), store, records: BTreeMap::new() };
        cache.reload();
        cache
    }

    /// Reads every record. A writer that was killed before its journal line shows only this way.
    pub fn reload(&mut self) {
        self.records =
            self.store.current().into_iter().map(|record| (record.id.clone(), record)).collect();
    }

    /// Reads the records that have changed, and returns the journal's new lines. A reader that has
    /// fallen too far behind gets lines that lead to how things stand now.
    pub fn refresh(&mut self) -> Vec<Line> {
        let (mut lines, has_missed) = self.tail.read();
        if has_missed {
            let known =
                self.records.keys().chain(lines.iter().map(|line| &line.id)).cloned().collect();
            self.reload();
            lines.extend(self.summary(known));
            return lines;
        }
        for id in lines.iter().map(|line| line.id.as_str()).collect::<BTreeSet<_>>() {
            self.reread(id);
        }
        lines
    }

    /// A line for each session, and for each of `known` that has left.
    fn summary(&self, known: BTreeSet<String>) -> impl Iterator<Item = Line> {
        let gone = known.into_iter().filter(|id| self.get(id).is_none()).map(|id| {
            let successor = self.records().find(|record| record.former_ids.contains(&id));
            Line::gone(&id, successor.map(|record| record.id.as_str()))
        });
        let shown = |row: Row| Line { row: Some(row.clone()), ..Line::about(&row.id) };
        gone.chain(self.rows().into_iter().map(shown))
    }

    pub fn reread(&mut self, id: &str) {
        match self.store.get(id) {
            Some(record) => self.records.insert(id.to_owned(), record),
            None => self.records.remove(id),
        };
    }

    pub fn get(&self, id: &str) -> Option<&Record> {
        self.records.get(id)
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.values()
    }

    /// The most urgent first.
    pub fn rows(&self) -> Vec<Row> {
        let mut rows: Vec<Row> =
            self.records().filter(|record| record.has_status()).map(Record::row).collect();
        rows.sort_by_cached_key(Row::urgency);
        rows
    }

    /// Changes a record on disk and here. A state folder that cannot be written changes neither.
    pub fn update(&mut self, id: &str, change: impl FnOnce(&mut Record)) {
        let _ = self.store.update(id, change);
        self.reread(id);
    }

    /// The same for each record that `is_due`.
    pub fn update_where(
        &mut self,
        is_due: impl Fn(&Record) -> bool,
        mut change: impl FnMut(&mut Record),
    ) {
        let due = self.records().filter(|record| is_due(record)).map(|record| record.id.clone());
        for id in due.collect::<Vec<_>>() {
            self.update(&id, &mut change);
        }
    }

    /// Like [`Self::update`], with `fresh` in place of a record that does not exist yet.
    pub fn upsert(&mut self, fresh: Record, change: impl FnOnce(&mut Record)) -> io::Result<()> {
        let id = fresh.id.clone();
        let mut file = self.store.record_file(&id)?;
        let mut record = file.load()?.unwrap_or(fresh);
        change(&mut record);
        if record.secret_files.is_none() {
            let (env, cwd) = (Env::read(), PathBuf::from(&record.cwd));
            record.find_secret_files(&env, &Repository::project_of(&env, &cwd), &cwd);
        }
        file.save(&record)?;
        self.reread(&id);
        Ok(())
    }

    pub fn replace(&mut self, id: &str, successor: &str) {
        let _ = self.store.replace(id, successor);
        self.reread(id);
    }
}
