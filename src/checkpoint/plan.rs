//! The steps of an undo or a redo, from the files as they are now.

use std::collections::{BTreeMap, HashSet};
use std::{fs, io};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Kind, Stat, Why, are_alike};
use super::index::Staged;
use super::name::folders_of;
use super::restore::{DRAFT, SWAPPED};
use super::wishes::{Left, Wish, Wishes, gap};
use super::{Checkpoints, Name, Undo, copy, scan};
use crate::event::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub from: Option<Entry>,
    pub to: Option<Entry>,
    /// No call named it.
    pub is_probable: bool,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub steps: BTreeMap<Name, Step>,
    /// From where it is, to where it goes.
    pub moves: Vec<(Name, Name, Entry)>,
    pub(super) staged: Vec<Staged>,
    #[serde(skip)]
    pub left: BTreeMap<Name, Left>,
    /// What a run that was killed has left behind.
    #[serde(skip)]
    pub(super) drafts: Vec<Name>,
}

impl Step {
    pub(super) fn new(from: Option<Entry>, to: Option<Entry>) -> Self {
        Self { from, to, is_probable: false }
    }
    /// Whether it is a file or a link, before and after.
    pub fn has_file(&self) -> [bool; 2] {
        [self.from, self.to].map(|side| side.is_some_and(|entry| !entry.is_folder()))
    }

    /// The modes before and after, where nothing else differs.
    pub fn modes(&self) -> Option<(u32, u32)> {
        let (from, to) = self.from.zip(self.to)?;
        let is_same = from.kind == to.kind && from.kind != Kind::Link && from.blob == to.blob;
        (is_same && from.stat.mode != to.stat.mode).then_some((from.stat.mode, to.stat.mode))
    }
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.moves.is_empty()
    }

    /// Without the folders that come and go with their files.
    pub fn shown(&self) -> impl Iterator<Item = (&Name, &Step)> {
        let parents: HashSet<&[u8]> = self.steps.keys().flat_map(Name::folders).collect();
        self.steps.iter().filter(move |(name, step)| {
            step.has_file().contains(&true)
                || step.modes().is_some()
                || !parents.contains(&name.0[..])
        })
    }

    pub(super) fn leave(&mut self, name: &Name, why: Left) {
        self.steps.remove(name);
        self.left.insert(name.clone(), why);
    }
}

/// Each of these needs a checkpoint that was just taken.
impl Checkpoints<'_> {
    /// Without `paths`, it is about what the session changed.
    pub fn plan_undo(&self, session: &str, turns: &[Time], paths: Option<&[Name]>) -> Result<Plan> {
        let Some(before) = self.parts_of(session, turns).map(|part| part.before).min() else {
            return Ok(Plan::default());
        };
        let accounts = self.accounts(session, turns)?;
        let mut plan = self.fit(paths.map_or_else(
            || Wishes::of(&accounts),
            |paths| self.wishes_by_path(paths, before, &accounts),
        ));
        let mut now = self.staged_now(plan.steps.keys());
        let staged = self.differences_since(before).into_iter().flat_map(|one| one.staged);
        for Staged { name, from, .. } in staged {
            let now = now.remove(&name).filter(|now| *now != from);
            plan.staged.extend(now.map(|now| Staged { name, from: now, to: from }));
        }
        Ok(plan)
    }

    /// Reverses `undo`, or finishes it.
    pub fn plan_again(&self, undo: &Undo, is_redo: bool) -> Plan {
        fn ordered<T>(is_redo: bool, from: T, to: T) -> (T, T) {
            if is_redo { (to, from) } else { (from, to) }
        }
        let mut wishes = Wishes::default();
        for (name, &Step { from, to, is_probable }) in &undo.plan.steps {
            let (from, to) = ordered(is_redo, from, to);
            // A file that was in the way of the first redo may have been moved aside since.
            let aside = (undo.is_spent || undo.is_partial).then_some(None);
            let accepts = Some([from].into_iter().chain(aside).collect());
            let is_probable = is_probable && !is_redo;
            wishes.files.insert(name.clone(), Wish { to, accepts, is_probable });
        }
        for (from, to, entry) in undo.plan.moves.iter().cloned() {
            let (from, to) = ordered(is_redo, from, to);
            wishes.moves.push((from, to, entry));
        }
        let mut plan = self.fit(wishes);
        let staged = undo.plan.staged.iter().filter(|one| !plan.left.contains_key(&one.name));
        for Staged { name, from, to } in staged.cloned() {
            let (from, to) = ordered(is_redo, from, to);
            plan.staged.push(Staged { name, from, to });
        }
        if undo.is_partial {
            self.find_drafts(undo, &mut plan);
        }
        plan
    }

    /// A file that was swapped out may be one that the user had just saved, so it goes only if it
    /// is stored.
    fn find_drafts(&self, undo: &Undo, plan: &mut Plan) {
        let known: Vec<Option<Entry>> =
            undo.plan.steps.values().flat_map(|step| [step.from, step.to]).collect();
        let folders: HashSet<&[u8]> =
            undo.plan.steps.keys().filter_map(|name| name.folders().next()).collect();
        let is_stored = |blob| known.iter().flatten().any(|entry| entry.blob == Some(blob));
        for (folder, draft) in folders.into_iter().cartesian_product([DRAFT, SWAPPED]) {
            let name = Name(folder.to_vec()).join(draft.as_bytes());
            match self.entry_now(&name, &known) {
                Some(found) if draft == SWAPPED && !found.blob.is_some_and(is_stored) => {
                    plan.leave(&name, Left::OnlyCopy);
                }
                found => plan.drafts.extend(found.map(|_| name)),
            }
        }
    }

    /// A file that is not stored gets its blob if it is one of the `known`.
    fn entry_now(&self, name: &Name, known: &[Option<Entry>]) -> Option<Entry> {
        let path = name.below(&self.root);
        let is_a_link = |folder: &[u8]| Name(folder.to_vec()).below(&self.root).is_symlink();
        let mut entry = match self.listing.get(&name.0) {
            Ok(node) => node?.entry,
            // No link is followed, since it could lead out of the project.
            Err(_) if folders_of(&name.0).any(is_a_link) => return None,
            Err(_) => Entry { left_out: Some(Why::Ignored), ..Entry::at(&path)? },
        };
        if entry.blob.is_none() && !entry.is_folder() {
            let could_be = |known: &&Entry| {
                known.blob.is_some() && [0, entry.stat.size].contains(&known.stat.size)
            };
            let candidates: Vec<&Entry> = known.iter().flatten().filter(could_be).collect();
            let read = |_| copy::stream(&path, &entry, &mut io::sink()).ok();
            let blob = candidates.first().and_then(read);
            entry.blob = blob.filter(|_| candidates.iter().any(|known| known.blob == blob));
            entry.left_out =
                if scan::is_secret(&path) { Some(Why::Secret) } else { entry.left_out };
        }
        Some(entry)
    }

    fn fit(&self, Wishes { files, moves, left, folders }: Wishes) -> Plan {
        let mut plan = Plan { left, ..Plan::default() };
        for (name, Wish { to, accepts, is_probable }) in files {
            let known: Vec<_> = accepts.iter().flatten().copied().chain([to]).collect();
            let now = self.entry_now(&name, &known);
            let are_folders = [now, to].iter().flatten().all(Entry::is_folder);
            // A folder that the user has removed stays so, unless a file needs it.
            let is_expected = (are_folders && to.is_none())
                || accepts.is_none_or(|all| all.iter().any(|one| are_alike(*one, now)));
            match gap(to, now).filter(|_| now.is_some_and(|now| !now.is_folder())) {
                _ if are_alike(now, to) || (are_folders && !is_expected) => {}
                _ if !is_expected => plan.leave(&name, Left::ChangedSince),
                Some(why) => plan.leave(&name, Left::Uncovered(why.words())),
                None => drop(plan.steps.insert(name, Step { from: now, to, is_probable })),
            }
        }
        for (from, to, entry) in moves {
            let is_at = |name: &Name| {
                Stat::at(&name.below(&self.root))
                    .map(|stat| stat.identity() == entry.stat.identity())
            };
            match (is_at(&from), is_at(&to)) {
                (_, Some(true)) => {}
                (Some(true), None) => plan.moves.push((from, to, entry)),
                _ => plan.leave(&from, Left::ChangedSince),
            }
        }
        self.keep_full_folders(&mut plan);
        // Each step needs its folders, which may be gone or have become something else.
        let arrivals = plan.steps.iter().filter_map(|(name, step)| Some((name.clone(), step.to?)));
        let moved = plan.moves.iter().map(|(_, to, entry)| (to.clone(), *entry));
        for (name, entry) in arrivals.chain(moved).collect_vec() {
            let stat = Stat { mode: 0o755, ..Stat::default() };
            let usual = Entry { kind: Kind::Folder, stat, owner: entry.owner, ..Entry::default() };
            let mut needed = Vec::new();
            let has_room = name.folders().map(|folder| Name(folder.to_vec())).all(|folder| {
                let now = self.entry_now(&folder, &[]);
                let then = plan.steps.get(&folder).map_or(now, |step| step.to);
                if then.is_none() {
                    let old = folders.get(&folder).copied().or(now.filter(Entry::is_folder));
                    let to = Entry { left_out: None, ..old.unwrap_or(usual) };
                    needed.push((folder, Step::new(now, Some(to))));
                }
                then.is_none_or(|then| then.is_folder())
            });
            if has_room {
                plan.steps.extend(needed);
            } else {
                plan.moves.retain(|(_, to, _)| *to != name);
                plan.leave(&name, Left::InTheWay);
            }
        }
        plan
    }

    /// A folder goes only if all that is in it does.
    fn keep_full_folders(&self, plan: &mut Plan) {
        let going = plan.steps.iter().rev().filter(|(_, step)| {
            step.from.is_some_and(|from| from.is_folder())
                && step.to.is_none_or(|to| !to.is_folder())
        });
        for (name, step) in going.map(|(name, step)| (name.clone(), *step)).collect::<Vec<_>>() {
            let goes = |inner: io::Result<fs::DirEntry>| {
                let Ok(inner) = inner else { return false };
                let inner = name.join(inner.file_name().as_encoded_bytes());
                let is_a_draft = [DRAFT, SWAPPED].map(str::as_bytes).contains(&inner.last_part());
                is_a_draft
                    || plan.steps.get(&inner).is_some_and(|step| step.to.is_none())
                    || plan.moves.iter().any(|(from, ..)| *from == inner)
            };
            match (fs::read_dir(name.below(&self.root)).is_ok_and(|mut all| all.all(goes)), step.to)
            {
                (true, _) => {}
                (false, None) => drop(plan.steps.remove(&name)),
                (false, Some(_)) => plan.leave(&name, Left::InTheWay),
            }
        }
    }
}
