//! The undos of a project. Each is stored before it touches a file, with all that it will
//! remove or overwrite.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::entry::Stat;
use super::wishes::Left;
use super::{Checkpoints, Name, Plan};
use crate::event::Time;
use crate::os::files;
use crate::problem::Problem;
use crate::stored;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Undo {
    pub v: u32,
    pub session: String,
    /// The same in each project that it concerns.
    pub at: Time,
    /// Those that it went back over.
    pub turns: Vec<Time>,
    /// It was for some paths, so those turns still stand.
    pub is_by_path: bool,
    /// It, or its redo, has begun and not ended, so each file may be in either state.
    pub is_partial: bool,
    /// It has been redone, but for the files that are still in its plan.
    pub is_spent: bool,
    pub plan: Plan,
    /// The files that it left.
    pub left: Vec<Name>,
}

impl Undo {
    pub fn new(session: &str, at: Time, turns: Vec<Time>, is_by_path: bool) -> Self {
        let session = session.to_owned();
        Self { v: stored::VERSION, session, at, turns, is_by_path, ..Self::default() }
    }

    pub fn has_undone(&self, turn: Time) -> bool {
        !self.is_by_path && !self.is_spent && self.turns.contains(&turn)
    }
}

/// Each undo's file, with its time and the bytes that it keeps. Both are in its name.
pub fn files_in(project: &Path) -> impl Iterator<Item = (Time, u64, PathBuf)> + use<> {
    files::paths_in(&project.join("undos")).filter_map(|path| {
        let (at, bytes) = path.file_name()?.to_str()?.strip_suffix(".json")?.split_once('-')?;
        Some((Time(at.parse().ok()?), bytes.parse().ok()?, path))
    })
}

impl Checkpoints<'_> {
    /// Oldest first.
    pub fn undos(&self) -> Result<Vec<Undo>> {
        let names = files_in(&self.folder)
            .sorted()
            .map(|(.., path)| format!("undos/{}", path.file_name().unwrap_or_default().display()));
        names.map(|name| self.read(&name)).collect()
    }

    pub(super) fn save_undo(&self, undo: &Undo) -> Result<()> {
        let bytes: u64 = undo.plan.steps.values().filter_map(|it| Some(it.from?.own_bytes())).sum();
        let known = files_in(&self.folder).find(|(at, ..)| *at == undo.at).map(|(.., path)| path);
        let path =
            known.unwrap_or_else(|| self.folder.join(format!("undos/{}-{bytes}.json", undo.at.0)));
        files::write_private(&path, &serde_json::to_vec(undo)?)
    }

    /// Fails, with nothing changed, unless all that `plan` needs is stored: what it writes, and
    /// what it replaces.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        let needed = plan.steps.iter().flat_map(|(name, step)| {
            [step.from, step.to].into_iter().filter_map(move |side| Some((name, side?.blob?)))
        });
        let (names, blobs): (Vec<_>, Vec<_>) = needed.unzip();
        let sizes = if blobs.is_empty() { Vec::new() } else { self.git.sizes(&blobs)? };
        if let Some(place) = sizes.iter().position(Option::is_none) {
            self.forget_listing();
            bail!(super::missing(&format!("the content of {} is gone", names[place])));
        }
        Ok(())
    }

    /// Stores that `plan` is about to be carried out: as the new `undo`, to finish it, or to
    /// reverse it.
    pub fn prepare(&self, undo: &mut Undo, plan: &mut Plan, is_redo: bool) -> Result<()> {
        self.keep_what_goes(plan)?;
        let closed = self.closed_folders(plan);
        plan.steps.extend(closed.clone());
        if is_redo || undo.is_partial || !undo.plan.is_empty() {
            undo.plan.steps.extend(closed);
        } else {
            undo.plan = plan.clone();
        }
        undo.is_partial = true;
        self.save_undo(undo)
    }

    pub fn apply(&mut self, undo: &mut Undo, plan: &mut Plan, is_redo: bool) -> Result<()> {
        if !plan.staged.is_empty() {
            self.read_listing();
        }
        let restored = self.restore(&self.root, plan);
        self.sign(plan);
        let hint = "no file is lost; remove the cause, and run the command again to finish";
        let staged = restored.and_then(|()| self.stage(&plan.staged));
        staged.map_err(|error| Problem::new(format!("{error:#}"), hint))?;
        for plan in [&mut *plan, &mut undo.plan] {
            plan.steps.retain(|_, step| step.from != step.to);
        }
        undo.is_partial = false;
        if is_redo {
            // What it could not bring back is kept for another try.
            undo.plan.steps.retain(|name, step| step.has_file()[0] && plan.left.contains_key(name));
            (undo.is_spent, undo.plan.moves, undo.plan.staged) = (true, Vec::new(), Vec::new());
        } else {
            undo.plan.steps.retain(|name, _| !plan.left.contains_key(name));
            undo.left.extend(plan.left.keys().cloned());
        }
        if undo.plan.is_empty() && (is_redo || undo.is_by_path) {
            return files_in(&self.folder)
                .filter(|(at, ..)| *at == undo.at)
                .try_for_each(|(.., path)| Ok(fs::remove_file(path)?));
        }
        self.save_undo(undo)
    }

    /// Stores what no checkpoint has, and has all of it reach the disk before the originals go.
    fn keep_what_goes(&self, plan: &mut Plan) -> Result<()> {
        let is_saved_since = |(name, step): &(&Name, &super::Step)| {
            let Some(from) = step.from.filter(|from| !from.is_folder()) else { return false };
            Stat::at(&name.below(&self.root)).is_some_and(|now| !now.is_same_version(&from.stat))
        };
        let saved = plan.steps.iter().filter(is_saved_since).map(|(name, _)| name.clone());
        for name in saved.collect_vec() {
            plan.leave(&name, Left::ChangedSince);
        }
        self.check(plan)?;
        let going =
            plan.steps.iter_mut().filter_map(|(name, it)| Some((name.clone(), it.from.as_mut()?)));
        self.keep(going.filter(|(_, from)| !from.is_folder() && from.blob.is_none()).collect())?;
        for pack in self.own_packs() {
            let _ = File::open(pack).and_then(|file| file.sync_all());
        }
        Ok(())
    }
}
