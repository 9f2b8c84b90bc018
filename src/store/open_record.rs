use std::io;
use std::sync::Arc;

use super::journal::Line;
use super::record_file::RecordFile;
use super::{Record, Store};
use crate::facts::secrets::Secrets;

/// A record under its lock. Where it cannot be stored, it lives in memory and the gates still run.
pub struct OpenRecord<'a> {
    pub store: Option<&'a Store>,
    file: Option<RecordFile<'a>>,
    pub record: Record,
    pub is_new: bool,
    /// Why the record cannot be stored.
    pub trouble: Option<String>,
    lines: Vec<Line>,
    secrets: Option<Arc<Secrets>>,
}

impl<'a> OpenRecord<'a> {
    /// `fresh` stands in if there is no such record yet.
    pub fn take(store: Option<&'a Store>, fresh: Record) -> Self {
        let (file, trouble, lines, secrets) = Default::default();
        let mut open = Self { store, file, record: fresh, is_new: true, trouble, lines, secrets };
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
        let root = self.store.map(|store| store.root().display());
        self.trouble = root.map(|root| format!("cannot keep its state in {root}: {error}"));
    }

    /// Adds a line for the journal, which is written with the record.
    pub fn note(&mut self, fill: impl FnOnce(&mut Line)) {
        let mut line = Line::about(&self.record.id);
        fill(&mut line);
        self.lines.push(line);
    }

    /// The record's, whose files are then read only once.
    pub fn secrets(&mut self) -> &mut Arc<Secrets> {
        self.secrets.get_or_insert_with(|| self.record.secrets().into())
    }

    /// For when the record names other secret files.
    pub fn renew_secrets(&mut self) {
        if let Some(known) = &mut self.secrets {
            *known = self.record.secrets().with_what_was_learned(known).into();
        }
    }

    pub fn release(&mut self) {
        let (lines, Some(mut file)) = (std::mem::take(&mut self.lines), self.file.take()) else {
            return;
        };
        let secrets = self.secrets().clone();
        if let Err(error) = file.save_with(&self.record, lines, || &*secrets) {
            self.fail(&error);
        }
    }
}
