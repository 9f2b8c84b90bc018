//! A snapshot, read back. Its commit has the folder `files`, and in the file `notes` all that git cannot hold.

use std::collections::BTreeMap;
use std::fs::Metadata;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::git::Git;
use super::name::{Name, folders_of};
use crate::os::files;
use crate::stored;
use crate::text::fingerprint;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Program,
    Link,
    Folder,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::File, Self::Program, Self::Link, Self::Folder];

    pub fn git_mode(self) -> &'static str {
        ["100644", "100755", "120000", "040000"][self as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub(super) kind: Kind,
    pub(super) mode: u32,
    /// Empty for a folder.
    pub(super) blob: String,
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Why {
    Ignored,
    /// A folder all of whose entries are named as left out.
    Listed,
    Oversized,
    /// A secret file that git does not track.
    Secret,
    Unreadable,
    /// The `.git` of a nested repository.
    Repository,
}

/// Something that was there, and is not in the snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub why: Why,
    /// Stays the same when it is moved.
    pub identity: u64,
    /// Differs once it has been written to.
    pub version: u64,
}

impl LeftOut {
    pub fn new(why: Why, file: Option<&Metadata>) -> Self {
        let version = file.map_or(0, |file| fingerprint(&(file.len(), file.modified().ok())));
        Self { why, identity: file.map_or(0, Self::identity_of), version }
    }

    /// With the time, since the number of a deleted file is soon given to another.
    pub fn identity_of(file: &Metadata) -> u64 {
        fingerprint(&(files::number(file), file.created().or_else(|_| file.modified()).ok()))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    pub v: u32,
    /// The most common mode of each of [`Kind::ALL`].
    pub usual_modes: [u32; 4],
    pub other_modes: BTreeMap<Name, u32>,
    /// The folders that no file implies.
    pub folders: Vec<Name>,
    pub left_out: BTreeMap<Name, LeftOut>,
}

pub struct Snapshot {
    pub entries: BTreeMap<Name, Entry>,
    pub left_out: BTreeMap<Name, LeftOut>,
}

impl Snapshot {
    pub fn load(git: &Git, commit: &str) -> Result<Self> {
        let notes: Notes = stored::parse(&git.run(&["cat-file", "blob", &format!("{commit}:notes")], [])?)?;
        let entry = |name: Name, kind: Kind, blob: &str| {
            let mode = notes.other_modes.get(&name).copied().unwrap_or(notes.usual_modes[kind as usize]);
            (name, Entry { kind, mode, blob: blob.to_owned() })
        };
        let mut entries: BTreeMap<_, _> =
            notes.folders.iter().map(|name| entry(name.clone(), Kind::Folder, "")).collect();
        for line in git.run(&["ls-tree", "-r", "-t", "-z", commit], [])?.split(|byte| *byte == 0) {
            let Some(tab) = memchr::memchr(b'\t', line) else { continue };
            let Some(name) = line[tab + 1..].strip_prefix(b"files/") else { continue };
            let words = str::from_utf8(&line[..tab])?;
            let kind = Kind::ALL
                .into_iter()
                .find(|kind| words.starts_with(kind.git_mode()))
                .context("an entry is of no known kind")?;
            let blob = if kind == Kind::Folder { "" } else { words.rsplit(' ').next().unwrap_or_default() };
            entries.extend([entry(Name(name.to_vec()), kind, blob)]);
        }
        Ok(Self { entries, left_out: notes.left_out })
    }

    /// Why nothing is known of what was at `name`, if that is so.
    pub fn why_unknown(&self, name: &Name) -> Option<Why> {
        let mut folders = folders_of(&name.0).filter_map(|folder| self.left_out.get(folder));
        self.left_out
            .get(name)
            .or_else(|| folders.find(|folder| folder.why != Why::Listed))
            .map(|left_out| left_out.why)
    }
}
