//! What a checkpoint knows of one file, link or folder.

use std::fs::Metadata;
use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use crate::os::files;
pub use crate::os::files::{Nanos, SECOND, nanos};
pub use crate::os::git::Blob;

/// How much later than its stamp a change can have been, on a disk that keeps only whole seconds.
pub fn slack(stamp: Nanos) -> Nanos {
    if stamp % SECOND == 0 { 2 * SECOND } else { 0 }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Stat {
    pub number: u64,
    /// Zero where the disk does not keep it.
    pub born: Nanos,
    pub size: u64,
    pub mode: u32,
    pub modified: Nanos,
    /// No archive or copy sets this one back.
    pub changed: Nanos,
}

impl Stat {
    pub fn of(path: &Path, file: &Metadata) -> Self {
        let (number, size, mode, seconds, rest) = files::stamp(path, file);
        let (born, modified) = (nanos(file.created()), nanos(file.modified()));
        let changed = seconds.saturating_mul(SECOND).saturating_add(rest);
        Self { number, born, size, mode: mode & 0o7777, modified, changed }
    }

    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(path, &path.symlink_metadata().ok()?))
    }

    /// It stays when the file is moved. The number alone is soon given to another file.
    pub fn identity(&self) -> (u64, Nanos) {
        (self.number, self.born)
    }

    /// Whether nothing was written in between. A move, or a backup tool, alters `changed` alone.
    pub fn is_same_version(&self, other: &Self) -> bool {
        Self { changed: 0, ..*self } == Self { changed: 0, ..*other }
    }

    /// Whether it came into being before `time`, under whatever name.
    pub fn is_older_than(&self, time: Nanos) -> bool {
        let born = if self.born == 0 { self.modified } else { self.born };
        born + slack(born) < time
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Link,
    #[default]
    Folder,
}

/// Why a checkpoint does not hold something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "lowercase")]
pub enum Why {
    Ignored,
    /// An ignored folder, all of whose entries are in the listing.
    Listed,
    Oversized,
    /// A secret file that git does not track.
    Secret,
    Unreadable,
    /// The folder of a version control system.
    Repository,
    /// A linked worktree, which has checkpoints of its own.
    Worktree,
    /// A folder that a tool can make again.
    Made,
}

impl Why {
    pub fn words(self) -> &'static str {
        match self {
            Self::Ignored | Self::Listed => "ignored",
            Self::Oversized => "too large",
            Self::Secret => "secret",
            Self::Unreadable => "unreadable",
            Self::Repository => "version control",
            Self::Worktree => "another worktree",
            Self::Made => "made by a tool",
        }
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
#[derive(Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Entry {
    pub(super) kind: Kind,
    pub(super) stat: Stat,
    /// Its user and group.
    pub(super) owner: Option<(u32, u32)>,
    /// Set where its content is held.
    pub(super) blob: Option<Blob>,
    /// The project's own git holds that content, so it takes no room.
    pub(super) is_borrowed: bool,
    pub(super) left_out: Option<Why>,
}

impl Entry {
    pub(super) fn of(path: &Path, file: &Metadata) -> Self {
        let kind = match file.file_type() {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::File,
        };
        let can_be_read = kind != Kind::File || (file.is_file() && !files::is_in_the_cloud(file));
        let (stat, left_out) = (Stat::of(path, file), (!can_be_read).then_some(Why::Unreadable));
        Self { kind, stat, owner: files::owner(file), left_out, ..Self::default() }
    }

    pub(super) fn at(path: &Path) -> Option<Self> {
        Some(Self::of(path, &path.symlink_metadata().ok()?))
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    /// Why it could not be put back, if that is so.
    pub(super) fn gap(&self) -> Option<Why> {
        self.left_out.filter(|_| self.blob.is_none())
    }

    /// Whether the listing has all that is in it.
    pub(super) fn is_listed(&self) -> bool {
        !self.is_folder() || matches!(self.left_out, None | Some(Why::Listed))
    }

    pub(super) fn git_mode(&self) -> &'static str {
        match self.kind {
            Kind::Link => "120000",
            _ if self.stat.mode & 0o100 != 0 => "100755",
            _ => "100644",
        }
    }

    /// Whether putting one in the other's place would change nothing.
    fn is_like(&self, other: &Self) -> bool {
        let is_same_mode = self.kind == Kind::Link || self.stat.mode == other.stat.mode;
        self.kind == other.kind
            && match (self.blob, other.blob) {
                _ if self.is_folder() => is_same_mode,
                (Some(own), Some(other)) => own == other && is_same_mode,
                // A redo writes such a file anew, with the time that it had.
                _ => {
                    is_same_mode
                        && (self.stat.size, self.stat.modified)
                            == (other.stat.size, other.stat.modified)
                }
            }
    }
}

/// The same for two states of one name, where `None` is its absence.
pub fn are_alike(one: Option<Entry>, other: Option<Entry>) -> bool {
    one.zip(other).map_or(one.is_none() && other.is_none(), |(one, other)| one.is_like(&other))
}
