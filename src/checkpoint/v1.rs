//! Brings checkpoints of format 1 up to date. There, each was a commit with the folder `files`, and
//! with the modes, the empty folders and what was left out in the file `notes`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;

use super::compare::{Change, Difference, When};
use super::entry::{Blob, Entry, Kind, Stat, Why, are_alike};
use super::name::folders_of;
use super::owner::{Owner, Verdicts};
use super::wishes::Wishes;
use super::{Checkpoints, Head, Name, Part, Step, Undo, take};
use crate::event::Time;
use crate::facts::made;
use crate::stored;

#[derive(Deserialize)]
struct List {
    turns: Vec<Turn>,
}

#[derive(Deserialize)]
struct Turn {
    session: String,
    agent: String,
    prompt: String,
    began: Time,
    ended: Option<Time>,
    before: Option<Checkpoint>,
    after: Option<Checkpoint>,
    undone: Option<Time>,
    is_partial: bool,
    news: Option<String>,
}

#[derive(Deserialize)]
struct Checkpoint {
    commit: String,
    branch: Option<String>,
    head: Option<String>,
}

#[derive(Deserialize)]
struct Notes {
    /// Of files, programs, links and folders.
    usual_modes: [u32; 4],
    other_modes: BTreeMap<Name, u32>,
    folders: Vec<Name>,
    left_out: BTreeMap<Name, LeftOut>,
}

#[derive(Deserialize)]
struct LeftOut {
    why: Why,
    version: u64,
}

type Snapshot = BTreeMap<Name, Entry>;

/// Format 1 knew of no owners, so each change is probably the session's.
fn compare(before: &Snapshot, after: &Snapshot) -> (Vec<Change>, Vec<Owner>) {
    let is_unknown = |name: &Name| {
        let is_closed = |folder: &[u8]| {
            let mut whys =
                [before, after].into_iter().filter_map(|side| side.get(folder)?.left_out);
            whys.any(|why| why != Why::Listed)
        };
        // Such a folder was covered then. A new worktree looked like new files.
        let is_apart = |folder: &[u8]| {
            let (folder, git) = (Name(folder.to_vec()), Name(folder.to_vec()).join(b".git"));
            made::is_version_control(&String::from_utf8_lossy(folder.last_part()))
                || before.contains_key(&git) != after.contains_key(&git)
        };
        folders_of(&name.0).any(|folder| is_closed(folder) || is_apart(folder))
    };
    let names = before.keys().merge(after.keys()).dedup();

    let change = |name: &Name| Change {
        name: name.clone(),
        from: before.get(name).copied(),
        to: after.get(name).copied(),
        when: When::Before(0),
    };
    let changes = names
        .map(change)
        .filter(|it| !are_alike(it.from, it.to) && !is_unknown(&it.name))
        .collect_vec();
    let has_lost = changes.iter().any(|change| {
        change.from.is_some_and(|from| from.gap().is_some()) && !made::is_scrap(&change.name.0)
    });
    let owner = |change: &Change| {
        let is_new_file = change.from.is_none() && change.to.is_some_and(|to| !to.is_folder());
        if has_lost && is_new_file { Owner::OnlyCopy } else { Owner::Probably }
    };
    let owners = changes.iter().map(owner).collect();
    (changes, owners)
}

impl Checkpoints<'_> {
    fn snapshot(&self, commit: &str) -> Result<Snapshot> {
        let notes: Notes =
            stored::parse(&self.git.run(&["cat-file", "blob", &format!("{commit}:notes")], b"")?)?;
        let entry = |name: Name, place: usize, blob| {
            let mode = notes.other_modes.get(&name).copied().unwrap_or(notes.usual_modes[place]);
            let kind = [Kind::File, Kind::File, Kind::Link, Kind::Folder][place];
            (name, Entry { kind, blob, stat: Stat { mode, ..Stat::default() }, ..Entry::default() })
        };
        let mut entries: Snapshot =
            notes.folders.iter().map(|name| entry(name.clone(), 3, None)).collect();
        let tree = self.git.run(&["ls-tree", "-r", "-t", "-z", commit], b"")?;
        for (name, words) in super::index::entries(&tree) {
            let Some(name) = name.strip_prefix(b"files/") else { continue };
            let modes = [b"100644", b"100755", b"120000", b"040000"];
            let place = modes.iter().position(|mode| words.starts_with(*mode));
            let place = place.context("an entry is of no known kind")?;
            let blob = words.rsplit(|byte| *byte == b' ').next().and_then(Blob::parse);
            entries.extend([entry(Name(name.to_vec()), place, blob.filter(|_| place != 3))]);
        }
        for (name, LeftOut { why, version }) in notes.left_out {
            let kind = if why == Why::Listed { Kind::Folder } else { Kind::File };
            let stat = Stat { modified: version.cast_signed(), ..Stat::default() };
            entries.insert(name, Entry { kind, stat, left_out: Some(why), ..Entry::default() });
        }
        Ok(entries)
    }

    /// The old list is replaced last, so a run that is killed is made again.
    pub(super) fn migrate(&mut self, bytes: &[u8]) -> Result<()> {
        let Ok(List { turns }) = serde_json::from_slice(bytes) else {
            return Ok(self.store.set_aside(&self.folder.join(super::turns::FILE))?);
        };
        self.git.prepare()?;
        for (number, turn) in (1..).zip(&turns) {
            let mut part = Part::new(&turn.session, &turn.agent, turn.began, &turn.prompt);
            (part.began, part.ended, part.has_changes) = (turn.began, turn.ended, true);
            (part.before, part.after) = (number - 1, Some(number));
            if let (Some(first), Some(last)) = (&turn.before, &turn.after)
                && let Ok(before) = self.snapshot(&first.commit)
                && let Ok(after) = self.snapshot(&last.commit)
            {
                let (v, (changes, owners)) = (stored::VERSION, compare(&before, &after));
                let head = |one: &Checkpoint| Head {
                    branch: one.branch.clone(),
                    commit: one.head.clone(),
                };
                part.heads = [first, last].map(head);
                let difference = Difference { v, changes, ..Difference::default() };
                self.write(&take::file_name(number), &difference)?;
                self.write(&part.file_name(), &Verdicts { v, owners, unseen: Vec::new() })?;
            } else {
                part.fail("one of its two checkpoints is missing");
            }
            self.turns.parts.push(part);
            if let Some(news) = turn.news.clone() {
                self.turns.news.push((turn.session.clone(), turn.undone.unwrap_or_default(), news));
            }
        }
        self.turns.news.dedup();
        let undone = turns.iter().filter_map(|turn| Some(((&turn.session, turn.undone?), turn)));
        for ((session, at), batch) in undone.into_group_map() {
            let mut undo =
                Undo::new(session, at, batch.iter().map(|turn| turn.began).collect(), false);
            undo.is_partial = batch.iter().any(|turn| turn.is_partial);
            for (name, wish) in Wishes::of(&self.accounts(session, &undo.turns)?).files {
                let from = wish.accepts.and_then(|mut states| states.pop()).flatten();
                undo.plan.steps.insert(name, Step { from, to: wish.to, is_probable: true });
            }
            self.save_undo(&undo)?;
        }
        let _ = fs::remove_file(self.folder.join("last"));
        self.save()
    }
}
