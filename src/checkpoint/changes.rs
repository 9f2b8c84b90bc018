//! What turns have changed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::git::{COMMIT, END_OF_COMMIT};
use super::name::{Name, folders_of};
use super::snapshot::{Entry, LeftOut, Snapshot, Why};
use super::{Checkpoint, Checkpoints};
use crate::store::TurnChanges;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub from: Option<Entry>,
    pub to: Option<Entry>,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Changes {
    pub entries: BTreeMap<Name, Change>,
    /// What has changed too, but is not in both snapshots, with the cause.
    pub uncovered: BTreeMap<Name, &'static str>,
}

impl Change {
    /// Whether it is a file or a link, before and after.
    pub fn has_file(&self) -> [bool; 2] {
        [&self.from, &self.to].map(|side| side.as_ref().is_some_and(|entry| !entry.is_folder()))
    }

    /// The modes before and after, where nothing else differs.
    pub fn modes(&self) -> Option<(u32, u32)> {
        let (from, to) = self.from.as_ref().zip(self.to.as_ref())?;
        (from.blob == to.blob && from.mode != to.mode).then_some((from.mode, to.mode))
    }
}

impl Changes {
    /// These and then `later`. Fails with the files that something else changed in between.
    pub fn then(mut self, later: Self) -> Result<Self, Vec<Name>> {
        let mut broken = Vec::new();
        for (name, Change { from, to }) in later.entries {
            let change = self
                .entries
                .entry(name.clone())
                .or_insert_with(|| Change { from: from.clone(), to: from.clone() });
            if change.to != from && [&change.to, &from].into_iter().flatten().any(|entry| !entry.is_folder())
            {
                broken.push(name);
            }
            change.to = to;
        }
        self.uncovered.extend(later.uncovered);
        self.entries.retain(|name, change| {
            // If one of the turns could not cover it, it may have been there all along.
            let may_be_older = change.from.is_none() && self.uncovered.contains_key(name);
            change.from != change.to && !may_be_older
        });
        if broken.is_empty() { Ok(self) } else { Err(broken) }
    }

    pub fn reversed(mut self) -> Self {
        self.entries.values_mut().for_each(|change| std::mem::swap(&mut change.from, &mut change.to));
        self
    }

    /// Without the folders that come and go with their files.
    pub fn shown(&self) -> impl Iterator<Item = (&Name, &Change)> {
        let holders: HashSet<&[u8]> = self.entries.keys().flat_map(|name| folders_of(&name.0)).collect();
        self.entries.iter().filter(move |(name, change)| {
            change.has_file().contains(&true) || change.modes().is_some() || !holders.contains(&name.0[..])
        })
    }
}

fn cause(why: Why) -> &'static str {
    match why {
        Why::Ignored | Why::Listed => "ignored",
        Why::Secret => "secret",
        Why::Oversized => "too large",
        Why::Unreadable => "unreadable",
        Why::Repository => "git's own data",
    }
}

impl Checkpoints {
    fn load(&self, checkpoint: &Checkpoint) -> Result<Snapshot> {
        Snapshot::load(&self.git, &checkpoint.commit)
    }

    pub fn changes(&self, before: &Checkpoint, after: &Checkpoint) -> Result<Changes> {
        let (before, after) = rayon::join(|| self.load(before), || self.load(after));
        let (before, after, mut changes) = (before?, after?, Changes::default());
        let identities: HashSet<u64> = before.left_out.values().map(|left_out| left_out.identity).collect();
        let was_left_out = |name: &[u8]| {
            let file = Name(name.to_vec()).below(&self.root).symlink_metadata();
            let is_elsewhere = |identity: u64| {
                identities.contains(&identity)
                    && before.left_out.get(name).is_none_or(|own| own.identity != identity)
            };
            !before.entries.contains_key(name)
                && file.is_ok_and(|file| is_elsewhere(LeftOut::identity_of(&file)))
        };
        for name in before.entries.keys().chain(after.entries.keys()).collect::<BTreeSet<_>>() {
            let (from, to) = (before.entries.get(name), after.entries.get(name));
            if from == to {
                continue;
            }
            let change = Change { from: from.cloned(), to: to.cloned() };
            let is_moved = || from.is_none() && folders_of(&name.0).chain([&name.0[..]]).any(was_left_out);
            let why_here = |snapshot: &Snapshot| snapshot.left_out.get(name).map(|left_out| left_out.why);
            // A file and a folder of ignored files have taken each other's place.
            let unknown = match (change.has_file(), why_here(&before), why_here(&after)) {
                ([true, _], _, Some(Why::Listed)) | ([_, true], Some(Why::Listed), _) => None,
                ([true, _], _, Some(Why::Ignored)) => {
                    changes.uncovered.insert(name.clone(), cause(Why::Ignored));
                    None
                }
                _ => before.why_unknown(name).or(after.why_unknown(name)).map(cause),
            };
            match unknown.or_else(|| is_moved().then_some("moved here from a file that was left out")) {
                None => drop(changes.entries.insert(name.clone(), change)),
                Some(why) if change.has_file().contains(&true) => {
                    changes.uncovered.extend([(name.clone(), why)]);
                }
                Some(_) => {}
            }
        }
        for (own, other) in [(&before, &after), (&after, &before)] {
            for (name, left_out) in &own.left_out {
                let is_own_log = left_out.identity == 0 && left_out.why != Why::Repository;
                let is_same = match other.left_out.get(name) {
                    Some(then) => then.version == left_out.version || left_out.why == Why::Listed,
                    None => other.entries.contains_key(name) || other.why_unknown(name).is_some(),
                };
                if !is_own_log
                    && !is_same
                    && !folders_of(&name.0).any(|folder| changes.uncovered.contains_key(folder))
                {
                    changes.uncovered.insert(name.clone(), cause(left_out.why));
                }
            }
        }
        Ok(changes)
    }

    /// As a patch that `git apply` takes.
    pub fn patch(&self, changes: &Changes) -> Result<Vec<u8>> {
        let commits = self.git.import(|out| {
            for is_after in [false, true] {
                out.write_all(COMMIT)?;
                for (name, Change { from, to }) in &changes.entries {
                    if let Some(entry) =
                        if is_after { to } else { from }.as_ref().filter(|entry| !entry.is_folder())
                    {
                        write!(out, "M {} {} ", entry.kind.git_mode(), entry.blob)?;
                        out.write_all(&[&name.quoted()[..], b"\n"].concat())?;
                    }
                }
                out.write_all(END_OF_COMMIT)?;
            }
            out.flush()
        })?;
        let (before, after) = commits.iter().collect_tuple().context("git named no commits")?;
        self.git.run(&["diff-tree", "--patch", "--find-renames", before, after], [])
    }

    /// A quick count, from git's trees alone.
    pub fn count(&self, before: &Checkpoint, after: &Checkpoint) -> Result<TurnChanges> {
        const NAMED: usize = 8;
        let mut counts =
            TurnChanges { folder: self.root.to_string_lossy().into_owned(), ..TurnChanges::default() };
        if before.tree == after.tree {
            return Ok(counts);
        }
        let printed = self
            .git
            .run(&["diff-tree", "-r", "-z", "--numstat", &before.commit, &after.commit, "--", "files"], [])?;
        for (added, removed, name) in
            text::decode(&printed).split('\0').filter_map(|line| line.splitn(3, '\t').collect_tuple())
        {
            counts.files += 1;
            counts.added += added.parse().unwrap_or(0);
            counts.removed += removed.parse().unwrap_or(0);
            let name = name.strip_prefix("files/").filter(|_| counts.files <= NAMED);
            counts.names.extend(name.map(|name| text::one_line(name, 120)));
        }
        Ok(counts)
    }
}
