//! Keeps all projects' checkpoints within the bounds of the history.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::{Checkpoints, Entry, Part, Turns, Undo, borrow, calls, git, take, turns, undos};
use crate::event::Time;
use crate::os::files::{self, has_extension, paths_in};
use crate::{stored, text};

const MAX_PARTS: usize = 500;
/// Each checkpoint with new content adds a pack, and git opens them all.
const MAX_PACKS: usize = 100;
/// A project that was used more recently gives up nothing for another.
const IN_USE: Duration = Duration::from_hours(24);

fn starts_with(path: &Path, start: &str) -> bool {
    path.file_name().and_then(OsStr::to_str).is_some_and(|name| name.starts_with(start))
}

/// Whether this file is part of a linked pack that the project's own git still has.
fn is_shared(file: &Path) -> bool {
    starts_with(file, "linked-")
        && fs::read(file.with_extension("keep"))
            .is_ok_and(|origin| files::path_of(&origin).exists())
}

/// Without what git shares with it, and without what undos have removed.
fn size_of(project: &Path) -> u64 {
    let packs = paths_in(&project.join("git/objects/pack")).filter(|file| !is_shared(file));
    let own = paths_in(project).chain(packs).filter_map(|path| path.metadata().ok());
    let all: u64 = own.filter(fs::Metadata::is_file).map(|file| file.len()).sum();
    all.saturating_sub(undos::files_in(project).map(|(_, bytes, _)| bytes).sum())
}

fn remove(file: &Path) {
    let _ = files::even_if_read_only(file, || fs::remove_file(file));
}

impl Entry {
    /// The room that it takes among the checkpoints.
    pub(super) fn own_bytes(&self) -> u64 {
        if self.blob.is_some() && !self.is_borrowed { self.stat.size } else { 0 }
    }
}

impl Checkpoints<'_> {
    /// Drops old turns, and what only they needed. It needs a checkpoint that was just taken.
    pub fn tidy(&mut self, on_much: &dyn Fn()) -> Result<()> {
        let (keep, max_size, now) = (self.bounds.keep, self.bounds.max_size.0, Time::now());
        // Packing anew is slow, so it waits until it is worth it.
        let long_ago = now.minus(keep).minus(keep / 30);
        let has_old = self.turns.parts.iter().any(|part| part.last_time() < long_ago);
        let expired = undos::files_in(&self.folder).filter(|(at, ..)| *at < now.minus(keep));
        let expired = expired.inspect(|(.., path)| remove(path)).count();
        let others = self.tidy_others();
        let packs = self.pack_files().filter(|file| has_extension(file, "pack"));
        let (linked, own): (Vec<_>, Vec<_>) = packs.partition(|pack| starts_with(pack, "linked-"));
        let has_dropped = (has_old && self.drop_parts(usize::MAX, now.minus(keep))?)
            | (self.turns.parts.len() > MAX_PARTS
                && self.drop_parts(MAX_PARTS / 5, Time::NEVER)?);
        let has_lost_a_link = || !linked.iter().all(|pack| is_shared(pack));
        if has_dropped || expired > 0 || own.len() > MAX_PACKS || has_lost_a_link() {
            self.repack(on_much)?;
        }
        // Where the projects' own files fill the room, small turns would be lost for nothing.
        while others + size_of(&self.folder) > max_size
            && self.spare_bytes()? > max_size / 10
            && self.drop_parts(self.turns.parts.len().div_ceil(2), Time::NEVER)?
        {
            self.turns.has_lost_some = true;
            self.repack(on_much)?;
        }
        Ok(())
    }

    /// A project that gets no checkpoint is never tidied, so its failed turns would pile up.
    pub(super) fn drop_old_failures(&mut self) {
        let mut spare = self.turns.parts.iter().filter(|part| part.fault.is_some()).count();
        spare = spare.saturating_sub(MAX_PARTS / 5);
        let oldest = Time::now().minus(self.bounds.keep);
        self.turns.parts.retain(|part| {
            let goes = part.fault.is_some() && (spare > 0 || part.began < oldest);
            spare = spare.saturating_sub(usize::from(goes));
            !goes
        });
    }

    /// Once for each project.
    pub fn tell_of_lost_turns(&mut self) {
        if self.turns.has_lost_some && !std::mem::replace(&mut self.turns.has_told_of_that, true) {
            self.notices.push(format!(
                "Tenter: older turns in {} can no longer be undone, since the checkpoints have \
                 reached `max_size` ({}).",
                self.env.pretty(&self.root),
                self.bounds.max_size
            ));
        }
    }

    /// Removes projects that are too old, and then the least used while all are too large.
    /// Returns the size of the rest.
    fn tidy_others(&self) -> u64 {
        let is_old = |time: std::time::SystemTime, age| time.elapsed().is_ok_and(|own| own > age);
        let logs = files::newest_first(&calls::folder(&self.store)).into_iter();
        logs.filter(|(written, _)| is_old(*written, self.bounds.keep.min(7 * IN_USE)))
            .for_each(|(_, log)| remove(&log));
        let projects = self.folder.parent().map(files::newest_first).unwrap_or_default();
        let (own, mut total) = (size_of(&self.folder), 0);
        for (made, folder) in
            projects.into_iter().filter(|(_, folder)| folder.is_dir() && *folder != self.folder)
        {
            let (list, size) = (folder.join(turns::FILE), size_of(&folder));
            let used = files::modified(&list).unwrap_or(made);
            let is_expired = is_old(used, self.bounds.keep);
            let must_give_way = is_old(used, IN_USE)
                && own + total + size > self.bounds.max_size.0
                && undos::files_in(&folder).next().is_none();
            // The last release keeps its undos in the list itself.
            let version = || stored::version(&fs::read(&list).ok()?);
            let version = || version().unwrap_or(turns::VERSION);
            let is_due = (is_expired && version() <= turns::VERSION)
                || (must_give_way && version() == turns::VERSION);
            if is_due
                && let Ok(lock) = files::lock_file(&folder.with_extension("lock"))
                && files::try_lock(&lock).is_ok()
                && fs::remove_dir_all(&folder).is_ok()
            {
                let emptied = Turns { v: turns::VERSION, has_lost_some: true, ..Turns::default() };
                if !is_expired && let Ok(bytes) = serde_json::to_vec(&emptied) {
                    let _ = files::write_private(&list, &bytes);
                }
            } else {
                total += size;
            }
        }
        total
    }

    /// The last turn always stays, as do those that are under way or undone.
    fn is_spare(&self, part: &Part, undos: &[Undo]) -> bool {
        let last = self.turns.parts.last().map(|last| (&last.session, last.turn));
        let is_last = last == Some((&part.session, part.turn));
        let is_undone =
            undos.iter().any(|it| it.session == part.session && it.turns.contains(&part.turn));
        !is_last && !is_undone && (!part.is_open() || part.began < Time::now().minus(IN_USE))
    }

    /// Drops the turns of the oldest `number` parts that are spare, and that ended before
    /// `time`. Returns whether any went.
    fn drop_parts(&mut self, number: usize, time: Time) -> Result<bool> {
        let undos = self.undos()?;
        let is_due = |part: &&Part| part.last_time() < time && self.is_spare(part, &undos);
        let spare = self.turns.parts.iter().filter(is_due).take(number);
        let going: HashSet<_> = spare.map(|part| (part.session.clone(), part.turn)).collect();
        self.turns.parts.retain(|part| !going.contains(&(part.session.clone(), part.turn)));
        let sessions: HashSet<_> = self.turns.parts.iter().map(|part| &part.session).collect();
        self.turns.news.retain(|(session, ..)| sessions.contains(session));
        Ok(!going.is_empty())
    }

    /// The numbers of the differences that the parts need. An undo by path also needs those between
    /// them.
    fn needed(&self, parts: &[&Part], undos: &[Undo]) -> HashSet<u64> {
        let spare = parts.iter().filter(|part| self.is_spare(part, undos));
        let (first, last) =
            (spare.chain(parts.last()).map(|it| it.before).min(), self.listing.number);
        let own = parts.iter().flat_map(|part| part.before + 1..=part.after.unwrap_or(last));
        own.chain(first.unwrap_or(last) + 1..=last).collect()
    }

    /// About as much as would be freed if all spare turns went.
    fn spare_bytes(&self) -> Result<u64> {
        let (undos, all) = (self.undos()?, self.turns.parts.iter().collect_vec());
        let staying = all.iter().copied().filter(|part| !self.is_spare(part, &undos)).collect_vec();
        let spare = &self.needed(&all, &undos) - &self.needed(&staying, &undos);
        let changes = self.kept_differences(spare).flat_map(|one| one.changes);
        Ok(changes.map(|change| change.from.map_or(0, |from| from.own_bytes()) + 400).sum())
    }

    fn pack_files(&self) -> impl Iterator<Item = PathBuf> {
        paths_in(&self.git.dir.join("objects/pack"))
    }

    pub(super) fn own_packs(&self) -> impl Iterator<Item = PathBuf> {
        self.pack_files().filter(|file| starts_with(file, "pack-"))
    }

    /// What git leaves behind when it fails or is killed.
    pub(super) fn remove_scraps(&self) {
        let is_scrap = |file: &PathBuf| {
            starts_with(file, "tmp_")
                || starts_with(file, "fast_import_crash")
                || (has_extension(file, "keep") && !is_shared(file))
        };
        paths_in(&self.git.dir)
            .chain(self.pack_files())
            .filter(is_scrap)
            .for_each(|it| remove(&it));
    }

    /// Puts all that is needed, and that the project's git does not share, into one pack. The rest
    /// goes.
    fn repack(&mut self, on_much: &dyn Fn()) -> Result<()> {
        self.tell_of_lost_turns();
        self.save()?;
        let (undos, mut blobs) = (self.undos()?, HashSet::new());
        let numbers = self.needed(&self.turns.parts.iter().collect_vec(), &undos);
        let changes = self.kept_differences(numbers.iter().copied()).flat_map(|one| one.changes);
        let steps = undos.iter().flat_map(|undo| undo.plan.steps.values());
        let sides =
            changes.flat_map(|it| [it.from, it.to]).chain(steps.flat_map(|it| [it.from, it.to]));
        blobs.extend(sides.flatten().filter_map(|entry| entry.blob));
        let mut borrows = false;
        self.listing.each(|_, entry| {
            blobs.extend(entry.blob);
            borrows |= entry.is_borrowed;
        });
        if super::copy::is_much(blobs.len(), size_of(&self.folder)) {
            on_much();
        }
        self.remove_scraps();
        let indexed =
            || self.listing.repositories.iter().filter_map(|(top, it)| Some((top, it.index?)));
        for (top, _) in indexed().filter(|_| borrows) {
            borrow::objects_of(&top.below(&self.root)).inspect(|objects| self.link_packs(objects));
        }
        let (blobs, objects) = (blobs.into_iter().collect_vec(), self.git.dir.join("objects"));
        let stored =
            blobs.iter().zip(self.git.sizes(&blobs)?).filter_map(|(it, size)| size.and(Some(it)));
        let prefix = objects.join("pack/pack").to_string_lossy().into_owned();
        let args = ["pack-objects", "--quiet", "--honor-pack-keep", "--window=0", &prefix];
        let printed = self.git.run(&args, &git::lines_of(stored))?;
        let kept = format!("pack-{}.", text::decode(&printed).trim());
        let (new, old): (Vec<_>, Vec<_>) =
            self.pack_files().partition(|file| starts_with(file, &kept));
        for file in &new {
            drop(File::open(file).and_then(|file| file.sync_all()));
        }
        old.into_iter()
            .filter(|file| !file.with_extension("keep").exists())
            .for_each(|file| remove(&file));
        paths_in(&objects)
            .filter(|folder| folder.file_name().is_some_and(|name| name.len() == 2))
            .for_each(|folder| drop(fs::remove_dir_all(folder)));

        let names = numbers
            .into_iter()
            .map(take::file_name)
            .chain(self.turns.parts.iter().map(Part::file_name));
        let mut used: HashSet<_> = names.map(|name| self.folder.join(name)).collect();
        used.extend(indexed().map(|(_, stamp)| self.index_file(stamp)));
        let is_spent = |file: &PathBuf| {
            ["changes-", "owners-", "index-"].iter().any(|start| starts_with(file, start))
                && !used.contains(file)
        };
        paths_in(&self.folder).filter(is_spent).for_each(|file| remove(&file));
        Ok(())
    }
}
