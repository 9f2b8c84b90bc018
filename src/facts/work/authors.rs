//! Whose work a file holds.

use std::fs::Metadata;
use std::path::Path;

use crate::os::files::{Nanos, nanos};
use crate::os::git::Blob;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Author {
    Own,
    /// Another session that is still there, in words.
    Session(String),
    Unknown,
}

/// A file as it was at one time.
#[derive(Debug, Clone, Copy)]
pub struct Version {
    pub modified: Nanos,
    /// Zero where the disk does not keep it.
    pub born: Nanos,
    pub size: u64,
    pub blob: Option<Blob>,
}

impl Version {
    pub fn of(file: &Metadata) -> Self {
        let (modified, born) = (nanos(file.modified()), nanos(file.created()));
        Self { modified, born, size: file.len(), blob: None }
    }

    pub fn is(&self, other: &Self) -> bool {
        (self.modified, self.size) == (other.modified, other.size)
    }
}

/// What the checkpoints and the times of the sessions' calls tell. By default, nothing.
pub trait Record {
    /// What this session has found at `path`, and when. The oldest comes first.
    fn versions(&self, _path: &Path) -> Vec<(Nanos, Option<Version>)> {
        Vec::new()
    }

    /// Who wrote at this time, to `path` or else to the repository there.
    fn author(&self, _path: &Path, _times: [Nanos; 2]) -> Author {
        Author::Unknown
    }

    /// Whether the same was there before, under whatever name.
    fn has_seen(&self, _version: &Version) -> bool {
        false
    }

    /// Whether this session has moved something to `path`, or into it.
    fn has_moved_to(&self, _path: &Path) -> bool {
        false
    }

    fn has_other_sessions(&self) -> bool {
        false
    }
}

impl Record for () {}

/// Whose work `path` held up to `until`, beyond the last version that `is_saved` elsewhere. It is
/// the session's own only if every version since then is.
pub fn whose(
    record: &dyn Record,
    path: &Path,
    (now, until): (Option<Version>, Nanos),
    is_saved: impl Fn(&Version) -> bool,
) -> Author {
    let at = |time| record.author(path, [time; 2]);
    let author = |version: &Version| match at(version.modified) {
        // An archive or `cp -p` gives a new file an old time.
        Author::Unknown if version.born > version.modified && !record.has_seen(version) => {
            at(version.born)
        }
        author => author,
    };
    let mut oldest = now;
    if let Some(other) = now.map(|now| author(&now)).filter(|author| *author != Author::Own) {
        return other;
    }
    let mut was_absent = false;
    for (seen, version) in record.versions(path).into_iter().rev() {
        match version {
            None if seen <= until => {
                was_absent = true;
                break;
            }
            Some(version)
                if version.modified <= until && !now.is_some_and(|now| now.is(&version)) =>
            {
                match author(&version) {
                    _ if is_saved(&version) => return Author::Own,
                    Author::Own => oldest = Some(version),
                    other => return other,
                }
            }
            _ => {}
        }
    }
    // A file that was moved here and then edited has an older birth.
    match oldest {
        Some(Version { born: 0, .. }) if !was_absent => Author::Unknown,
        Some(Version { born, .. }) if born > 0 => at(born),
        _ => Author::Own,
    }
}

/// Whether the session has made all of the file at `path`, or there is none.
pub fn is_own(record: &dyn Record, path: &Path) -> bool {
    path.symlink_metadata().map_or(true, |file| {
        let now = (Some(Version::of(&file)), Nanos::MAX);
        !file.is_dir() && whose(record, path, now, |_| false) == Author::Own
    })
}
