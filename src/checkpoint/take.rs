//! Takes a checkpoint.

use std::fs;

use anyhow::Result;

use super::compare::{self, Difference};
use super::listing::Listing;
use super::{Checkpoints, Head, Name, Stat, calls};
use crate::config::Repository;
use crate::{stored, text};

pub fn file_name(number: u64) -> String {
    format!("changes-{number}.json")
}

impl Checkpoints<'_> {
    /// `on_much` is called once the files have been looked at, if storing them will take a while.
    pub fn take(&mut self, on_much: &dyn Fn()) -> Result<()> {
        self.read_listing();
        let last = std::mem::take(&mut self.listing);
        let (taken, keeps) =
            (calls::now(&self.lock)?, self.turns.parts.iter().any(super::Part::is_open));
        let mut listing = Listing { taken, ..self.scan(&last, keeps)? };
        self.copy(&mut listing, &last, on_much)?;
        listing.head = self.head(&listing, &last);
        // A listing that is behind the list of turns was left by a power cut.
        if last.taken == 0 || last.number < self.turns.last_number() {
            listing.number = self.turns.last_number() + 1;
            self.fail_open_parts("the checkpoint before it is missing");
        } else {
            let difference = self.difference(&last, &listing);
            listing.number = last.number;
            if !difference.changes.is_empty() || !difference.staged.is_empty() {
                listing.number += 1;
                self.write(&file_name(listing.number), &difference)?;
            }
        }
        self.save_listing(&listing)?;
        for stamp in last.repositories.values().filter_map(|stamps| stamps.index) {
            if listing.repositories.values().all(|stamps| stamps.index != Some(stamp)) {
                let _ = fs::remove_file(self.index_file(stamp));
            }
        }
        self.listing = listing;
        // Freeing it piece by piece takes as long as reading it did.
        rayon::spawn(move || drop(last));
        Ok(())
    }

    fn difference(&self, old: &Listing, new: &Listing) -> Difference {
        let around = self.root.ancestors().skip(1).find_map(Stat::at);
        let changes = compare::changes(old, new, around.map_or(new.taken, |it| it.modified));
        let indexes = new.repositories.iter().filter_map(|(top, stamps)| {
            Some((top, [old.repositories.get(top)?.index?, stamps.index?]))
                .filter(|(_, [old, new])| old != new)
        });
        let staged = indexes.flat_map(|(top, stamps)| self.compare_indexes(top, stamps)).collect();
        Difference { v: stored::VERSION, since: old.taken, changes, staged }
    }

    /// Git is asked only once the index was written, as each commit does.
    fn head(&self, new: &Listing, old: &Listing) -> Head {
        let [now, before] =
            [new, old].map(|listing| listing.repositories.get(&Name::default())?.index);
        let ask = || {
            let args = ["rev-parse", "--quiet", "--verify", "HEAD"];
            let printed = self.git.in_project([&self.root; 2], &args, b"").ok()?;
            Some(text::decode(&printed).trim().to_owned())
        };
        Head {
            branch: now.and_then(|_| Repository::containing(&self.root)?.branch()),
            commit: if now == before { old.head.commit.clone() } else { now.and_then(|_| ask()) },
        }
    }

    /// Those after the checkpoint `before`, up to `after`.
    pub(super) fn differences(&self, before: u64, after: u64) -> Result<Vec<Difference>> {
        (before + 1..=after).map(|number| self.read(&file_name(number))).collect()
    }

    /// All that are kept of those after the checkpoint `before`.
    pub(super) fn differences_since(&self, before: u64) -> Vec<Difference> {
        self.kept_differences(before + 1..=self.listing.number).collect()
    }

    /// Those of these `numbers` that can be read.
    pub(super) fn kept_differences(
        &self,
        numbers: impl IntoIterator<Item = u64>,
    ) -> impl Iterator<Item = Difference> {
        numbers.into_iter().filter_map(|number| self.read(&file_name(number)).ok())
    }
}
