//! A live tree's folder as it is now, with what tells a later change to it.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::snapshot::{self, Snapshot};
use crate::event::{self, Time};
use crate::hooks::tree::script::{any_path, is_off_name};
use crate::os::files;
use crate::text;

/// Stands in a copy for a file or a folder that cannot be read, so that such a gate blocks there
/// too.
const UNREADABLE: &[u8] = b"#!/bin/sh\necho 'it cannot be read; see `tenter list`' >&2\nexit 1\n";

/// A file or a folder of the tree, and its stamp. A folder's tells of each name that comes or goes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamped(#[serde(with = "any_path")] PathBuf, u64);

impl Stamped {
    pub fn is_in(&self, folder: &str) -> bool {
        self.0.starts_with(folder)
    }

    /// Whether it is `script`, a folder above it, or may be a helper. The rest are other hooks and
    /// their folders.
    pub fn bears_on(&self, script: &Path) -> bool {
        let event = self.0.iter().next().and_then(|top| event::info(top.to_str()?));
        let is_hook = event.is_some() && self.0.iter().count() <= 2;
        !is_hook || self.0.iter().any(is_off_name) || script.starts_with(&self.0)
    }

    pub fn is_current_in(&self, tree: &Path) -> bool {
        let path = tree.join(&self.0);
        stamp(&path, path.metadata().ok().as_ref()) == self.1
    }
}

fn stamp(path: &Path, file: Option<&Metadata>) -> u64 {
    file.map_or(0, |file| text::fingerprint(&files::stamp(path, file)))
}

/// When it was last written, renamed or given another mode.
fn touched(path: &Path, file: &Metadata) -> Time {
    let (.., seconds, nanoseconds) = files::stamp(path, file);
    Time(seconds.saturating_mul(1000).saturating_add(nanoseconds / 1_000_000))
}

#[derive(Default)]
pub struct Survey {
    pub files: Snapshot,
    stamps: BTreeMap<PathBuf, (u64, Time)>,
}

impl Survey {
    pub fn take(tree: &Path) -> io::Result<Self> {
        let mut survey = Self::default();
        survey.note(tree, Path::new(""), tree.metadata().ok().as_ref());
        snapshot::walk_all(tree, |path, found| {
            match &found {
                // A folder that cannot be listed has been noted already.
                Err(_) if survey.stamps.contains_key(path) => {}
                _ => survey.note(tree, path, found.as_ref().ok().copied()),
            }
            let content = match found {
                Ok(folder) if folder.is_dir() => return Ok(()),
                Ok(file) => snapshot::content(&tree.join(path), file).ok(),
                Err(_) => None,
            };
            let (bytes, executable) = content.unwrap_or((UNREADABLE.to_vec(), true));
            survey.files.insert(
                if path.as_os_str().is_empty() { Path::new("_") } else { path },
                bytes,
                executable,
            );
            Ok(())
        })?;
        Ok(survey)
    }

    fn note(&mut self, tree: &Path, inside: &Path, file: Option<&Metadata>) {
        let path = tree.join(inside);
        // What is not there went when the folder above it last changed.
        let above = || {
            path.ancestors()
                .skip(1)
                .find_map(|folder| Some(touched(folder, &folder.metadata().ok()?)))
        };
        let time = file.map(|file| touched(&path, file)).or_else(above).unwrap_or_default();
        self.stamps.insert(inside.to_owned(), (stamp(&path, file), time));
    }

    pub fn stamps(&self) -> Vec<Stamped> {
        self.stamps.iter().map(|(path, (stamp, _))| Stamped(path.clone(), *stamp)).collect()
    }

    pub fn last_touched(&self) -> Time {
        self.stamps.values().map(|(_, time)| *time).max().unwrap_or_default()
    }

    /// When `path` may have changed since the tree had the stamps `before`, the likeliest time
    /// first. A file that is moved with its folder keeps its own time.
    pub fn times_of(&self, path: &Path, before: &[Stamped]) -> Vec<Time> {
        let has_changed = |part: &Path, stamp: u64| {
            !before
                .binary_search_by(|old| old.0.as_path().cmp(part))
                .is_ok_and(|index| before[index].1 == stamp)
        };
        let changed = |part| self.stamps.get(part).filter(|(stamp, _)| has_changed(part, *stamp));
        path.ancestors().filter_map(changed).map(|(_, time)| *time).collect()
    }
}
