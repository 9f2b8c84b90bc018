//! All of a project's entries, as its last checkpoint found them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use borsh::{BorshDeserialize, BorshSerialize};

use super::entry::{Entry, Nanos, Why};
use super::{Checkpoints, Head, Name};

const FILE: &str = "listing";
/// Any other version, like any damage, only makes the next checkpoint a first one.
const VERSION: u8 = 1;

#[derive(Debug, Default, Clone, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Node {
    pub name: Vec<u8>,
    pub entry: Entry,
    /// Sorted by name.
    pub inner: Vec<Node>,
}

/// The stamps of what decides which files of a repository are covered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Stamps {
    /// Of its index, as last read. `None` for a plain folder.
    pub index: Option<u64>,
    pub excludes: u64,
}

#[derive(Debug, Default, Clone, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Listing {
    /// That of the last checkpoint that differed from the one before.
    pub number: u64,
    /// When the scan began. Zero if there has been none.
    pub taken: Nanos,
    /// `None` once the project's folder is gone.
    pub top: Option<Node>,
    pub repositories: BTreeMap<Name, Stamps>,
    pub head: Head,
    /// It covers files that are ignored by now, for the sake of a turn that was under way.
    pub is_stale: bool,
}

impl Node {
    pub fn find<'a>(inner: &'a [Self], name: &[u8]) -> Option<&'a Self> {
        inner.binary_search_by(|node| (*node.name).cmp(name)).ok().map(|place| &inner[place])
    }

    /// Calls `visit` with this entry and each below it. `name` is this one's.
    pub fn each<'a>(&'a self, name: &mut Vec<u8>, visit: &mut impl FnMut(&[u8], &'a Entry)) {
        visit(name, &self.entry);
        for node in &self.inner {
            let length = descend(name, &node.name);
            node.each(name, visit);
            name.truncate(length);
        }
    }

    pub fn each_mut<'a>(
        &'a mut self,
        name: &mut Vec<u8>,
        visit: &mut impl FnMut(&[u8], &'a mut Entry),
    ) {
        visit(name, &mut self.entry);
        for node in &mut self.inner {
            let length = descend(name, &node.name);
            node.each_mut(name, visit);
            name.truncate(length);
        }
    }
}

/// Adds a part to `name`, and returns the length that it had.
pub fn descend(name: &mut Vec<u8>, part: &[u8]) -> usize {
    let length = name.len();
    name.extend((length > 0).then_some(b'/'));
    name.extend_from_slice(part);
    length
}

impl Listing {
    /// The file has a version, the listing and a checksum.
    pub fn load(folder: &Path) -> Self {
        let bytes = fs::read(folder.join(FILE)).unwrap_or_default();
        let whole = bytes
            .split_last_chunk()
            .filter(|(rest, sum)| crc32fast::hash(rest).to_le_bytes() == **sum);
        let listing =
            whole.and_then(|(rest, _)| borsh::from_slice(rest.strip_prefix(&[VERSION])?).ok());
        listing.unwrap_or_default()
    }

    /// Fails with the cause where `name` is in a folder that was not looked into.
    pub fn get(&self, name: &[u8]) -> Result<Option<&Node>, Why> {
        let mut parts = name.split(|byte| *byte == b'/').filter(|part| !part.is_empty());
        parts.try_fold(self.top.as_ref(), |folder, part| match folder {
            Some(Node { entry, .. }) if !entry.is_listed() => {
                Err(entry.left_out.unwrap_or(Why::Ignored))
            }
            _ => Ok(folder.and_then(|folder| Node::find(&folder.inner, part))),
        })
    }

    pub fn each<'a>(&'a self, mut visit: impl FnMut(&[u8], &'a Entry)) {
        self.top.iter().for_each(|top| top.each(&mut Vec::new(), &mut visit));
    }
}

impl Checkpoints<'_> {
    pub(super) fn save_listing(&self, listing: &Listing) -> Result<()> {
        let mut bytes = vec![VERSION];
        listing.serialize(&mut bytes)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        self.write_bytes(FILE, &bytes)
    }

    /// Whether looking at all its files takes long enough for a user to notice.
    pub fn is_large(&self) -> bool {
        self.folder.join(FILE).metadata().is_ok_and(|file| file.len() > 256 << 10)
    }

    /// For what needs the last checkpoint, and no new one.
    pub(super) fn read_listing(&mut self) {
        if self.listing.taken == 0 {
            self.listing = Listing::load(&self.folder);
        }
    }

    /// Whether the files in `folder` are held.
    pub fn covers(&mut self, folder: &Path) -> bool {
        self.read_listing();
        let node = Name::of(&self.root, folder).and_then(|name| self.listing.get(&name.0).ok());
        node.is_some_and(|node| node.is_none_or(|node| node.entry.left_out.is_none()))
    }

    /// The folders that are not looked into, but for those that tools hide.
    pub fn blind_spots(&mut self) -> Vec<Name> {
        self.read_listing();
        let mut found = Vec::new();
        self.listing.each(|name, entry| {
            if entry.is_folder()
                && matches!(entry.left_out, Some(Why::Ignored | Why::Made | Why::Unreadable))
            {
                let name = Name(name.to_vec());
                let is_hidden = matches!(name.last_part(), [b'.', ..] | b"__pycache__")
                    && entry.left_out == Some(Why::Made);
                found.extend((!is_hidden).then_some(name));
            }
        });
        found
    }

    /// Has the next checkpoint store every file anew.
    pub(super) fn forget_listing(&self) {
        let _ = fs::remove_file(self.folder.join(FILE));
    }
}
