use std::io;

use crate::store::journal::Line;
use crate::store::{Record, Shelf, Slot};

/// A record under its lock. Where it cannot be stored, it lives in memory and the gates still run.
pub struct Held<'a> {
    pub shelf: Option<&'a Shelf>,
    slot: Option<Slot<'a>>,
    pub record: Record,
    pub is_new: bool,
    /// Why the record cannot be stored.
    pub trouble: Option<String>,
    lines: Vec<Line>,
}

impl<'a> Held<'a> {
    /// `fresh` stands in if there is no such record yet.
    pub fn take(shelf: Option<&'a Shelf>, fresh: Record) -> Self {
        let mut held =
            Self { shelf, slot: None, record: fresh, is_new: true, trouble: None, lines: Vec::new() };
        held.lock();
        held
    }

    pub fn lock(&mut self) {
        if let Some(shelf) = self.shelf.filter(|_| self.trouble.is_none()) {
            match shelf.slot(&self.record.id).and_then(|mut slot| Ok((slot.load()?, slot))) {
                Ok((Some(record), slot)) => {
                    (self.record, self.slot, self.is_new) = (record, Some(slot), false);
                }
                Ok((None, slot)) => self.slot = Some(slot),
                Err(error) => self.fail(&error),
            }
        }
        self.record.state.flow.forgetful = self.slot.is_none();
    }

    fn fail(&mut self, error: &io::Error) {
        self.trouble =
            self.shelf.map(|shelf| format!("cannot keep its state in {}: {error}", shelf.root().display()));
    }

    pub fn note(&mut self, fill: impl FnOnce(&mut Line)) {
        let mut line = Line::about(&self.record.id);
        fill(&mut line);
        self.lines.push(line);
    }

    pub fn release(&mut self) {
        let lines = std::mem::take(&mut self.lines);
        if let Some(Err(error)) = self.slot.take().map(|mut slot| slot.save(&self.record, lines)) {
            self.fail(&error);
        }
    }
}
