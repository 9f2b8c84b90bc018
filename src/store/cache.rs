//! All current records in memory, kept fresh through the journal.

use std::collections::{BTreeMap, BTreeSet};

use super::journal::{Line, Tail};
use super::{Record, Row, Store};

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
        self.records = self.store.current().into_iter().map(|record| (record.id.clone(), record)).collect();
    }

    /// Reads the records that have changed, and returns the journal's new lines.
    pub fn refresh(&mut self) -> Vec<Line> {
        let lines = self.tail.read();
        for id in lines.iter().map(|line| line.id.as_str()).collect::<BTreeSet<_>>() {
            self.reread(id);
        }
        lines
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

    /// Like [`Self::update`], with `fresh` in place of a record that does not exist yet.
    pub fn upsert(&mut self, fresh: Record, change: impl FnOnce(&mut Record)) -> std::io::Result<()> {
        let id = fresh.id.clone();
        let mut file = self.store.record_file(&id)?;
        let mut record = file.load()?.unwrap_or(fresh);
        change(&mut record);
        file.save(&record, Vec::new())?;
        self.records.insert(id, record);
        Ok(())
    }

    pub fn replace(&mut self, id: &str, successor: &str) {
        let _ = self.store.replace(id, successor);
        self.reread(id);
    }
}
