//! Compares paths as the file system would.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::files;

/// Follows links, with one system call for each part of a path that it has not met yet.
#[derive(Default)]
pub struct RealPaths {
    /// The real path of each, and whether anything below it could be looked at.
    known: RefCell<HashMap<PathBuf, (PathBuf, bool)>>,
}

impl RealPaths {
    /// `path` must be absolute and normalised. It need not exist.
    pub fn of(&self, path: &Path) -> PathBuf {
        if let Some((real, _)) = self.known.borrow().get(path) {
            return real.clone();
        }
        let (mut parts, mut given, mut real) = (path.components(), PathBuf::new(), PathBuf::new());
        while let Some(part) = parts.next() {
            given.push(part);
            real.push(part);
            if matches!(part, Component::Normal(_)) {
                let mut known = self.known.borrow_mut();
                let (found, is_open) = known.entry(given.clone()).or_insert_with(|| look(&real));
                real.clone_from(found);
                if !*is_open {
                    real.extend(parts);
                    break;
                }
            }
        }
        real
    }

    /// The same, but a link stays itself, as it does for whoever deletes it.
    pub fn of_entry(&self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return path.to_owned();
        };
        self.of(folder).join(name)
    }
}

/// The real path of an entry in a real folder, and whether anything below it could be looked at.
fn look(entry: &Path) -> (PathBuf, bool) {
    let is_short_form =
        || entry.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'~'));
    match entry.read_link() {
        // A name may be the short form of another, as `ENV~1` is of `.env`.
        Err(_) if cfg!(windows) && is_short_form() => (files::resolve(entry), true),
        Ok(_) => (files::resolve(&files::link_target(entry)), true),
        Err(error) => {
            let is_closed = cfg!(unix)
                && matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidFilename);
            (entry.to_owned(), !is_closed && !files::is_missing(&error))
        }
    }
}

/// Whether the nearest folder of `path` that exists is also found under its name in the other case.
pub fn ignores_case(path: &Path) -> bool {
    let identity = |path: &Path| files::identity_at(path).ok();
    let probe = |part: &Path| {
        let name = part.file_name()?.to_str()?;
        let other =
            [name.to_uppercase(), name.to_lowercase()].into_iter().find(|other| other != name)?;
        Some(Some(identity(part)?) == identity(&part.with_file_name(other)))
    };
    cfg!(windows) || path.ancestors().find_map(probe).unwrap_or(false)
}
