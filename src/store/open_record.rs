use std::io;

use super::journal::Line;
use super::record_file::RecordFile;
use super::{Record, Store};

/// A record under its lock. Where it cannot be stored, it lives in memory and the gates still run.
pub struct OpenRecord<'a> {
    pub store: Option<&'a Store>,
    file: Option<RecordFile<'a>>,
    pub record: Record,
    pub is_new: bool,
    /// Why the record cannot be stored.
    pub trouble: Option<String>,
    lines: Vec<Line>,
}

impl<'a> OpenRecord<'a> {
    /// `fresh` stands in if there is no such record yet.
    pub fn take(store: Option<&'a Store>, fresh: Record) -> Self {
        let mut open =
            Self { store, file: None, record: fresh, is_new: true, trouble: None, lines: Vec::new() };
        open.lock();
        open
    }

    pub fn lock(&mut self) {
        if let Some(store) = self.store.filter(|_| self.trouble.is_none()) {
            match store.record_file(&self.record.id).and_then(|mut file| Ok((file.load()?, file))) {
                Ok((Some(record), file)) => {
                    (self.record, self.file, self.is_new) = (record, Some(file), false);
                }
                Ok((None, file)) => self.file = Some(file),
                Err(error) => self.fail(&error),
            }
        }
        self.record.session.set_unsaved(self.file.is_none());
    }

    fn fail(&mut self, error: &io::Error) {
        self.trouble =
            self.store.map(|store| format!("cannot keep its state in {}: {error}", store.root().display()));
    }

    /// Adds a line for the journal, which is written with the record.
    pub fn note(&mut self, fill: impl FnOnce(&mut Line)) {
        let mut line = Line::about(&self.record.id);
        fill(&mut line);
        self.lines.push(line);
    }

    pub fn release(&mut self) {
        let lines = std::mem::take(&mut self.lines);
        if let Some(Err(error)) = self.file.take().map(|mut file| file.save(&self.record, lines)) {
            self.fail(&error);
        }
    }
}
