//! The copy that a pinned tree runs from, so that a checkout changes no byte under a running gate.
//!
//! It lies beside the tree, where a script finds the project by the same relative paths. Since the
//! project is not to be trusted, a note in the state folder says how each copy was left.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::snapshot::stamp;
use super::{Snapshot, Trust};
use crate::os::files;
use crate::stored;

const PREFIX: &str = ".approved-";
/// For the branches in use, and for scripts that still run.
const MAX_COPIES: usize = 4;

#[derive(Default, Serialize, Deserialize)]
struct Note {
    v: u32,
    /// The newest last.
    copies: Vec<Copy>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Copy {
    version: String,
    name: String,
    stamp: u64,
    /// That of the tree, when it last had this version.
    tree_stamp: u64,
}

impl Trust {
    fn note_path(&self, tree: &Path) -> PathBuf {
        self.file_about(tree, "copies-")
    }

    /// One that is missing or damaged only costs a new copy.
    fn note(&self, tree: &Path) -> io::Result<Note> {
        match stored::parse(&fs::read(self.note_path(tree)).unwrap_or_default()) {
            Err(newer @ stored::Unreadable::Newer(_)) => Err(io::Error::other(newer)),
            parsed => Ok(parsed.unwrap_or_default()),
        }
    }

    /// What `tree` contains now. Its files are read only if one was touched since its last run.
    pub fn version_in(&self, tree: &Path) -> io::Result<Seen> {
        let (stamp, note) = (stamp(tree)?, self.note(tree).unwrap_or_default());
        let copy = note.copies.into_iter().find(|copy| copy.tree_stamp == stamp);
        let version = match &copy {
            Some(copy) => copy.version.clone(),
            None => Snapshot::read(tree)?.version(),
        };
        Ok(Seen { version, stamp, copy })
    }

    /// A copy beside `tree` of the version that was `seen` in it.
    pub fn working_copy(&self, tree: &Path, seen: &Seen) -> io::Result<PathBuf> {
        let is_intact = |copy: &Copy| {
            let path = tree.with_file_name(&copy.name);
            !path.is_symlink() && stamp(&path).is_ok_and(|now| now == copy.stamp)
        };
        if let Some(copy) = seen.copy.as_ref().filter(|copy| is_intact(copy)) {
            return Ok(tree.with_file_name(&copy.name));
        }
        let beside = tree
            .parent()
            .filter(|folder| !folder.is_symlink())
            .ok_or(io::ErrorKind::Unsupported)?;
        let _lock = files::lock(&self.folder.join("lock"))?;
        let mut note = self.note(tree)?;
        let earlier = note.copies.extract_if(.., |copy| copy.version == seen.version).last();
        let (fresh, mut copy) = match earlier.filter(is_intact) {
            Some(copy) => (None, copy),
            None => write_copy(tree, beside, &seen.version)
                .map(|(folder, copy)| (Some(folder), copy))?,
        };
        copy.tree_stamp = seen.stamp;
        let path = beside.join(&copy.name);
        note.copies.push(copy);
        note.copies.drain(..note.copies.len().saturating_sub(MAX_COPIES));
        note.v = stored::VERSION;
        files::write_atomic(&self.note_path(tree), &serde_json::to_vec(&note)?)?;
        drop(fresh.map(tempfile::TempDir::keep));
        remove_copies(tree, |name| note.copies.iter().all(|copy| copy.name != name));
        Ok(path)
    }
}

/// What was found in a tree's folder.
#[derive(Debug, Clone)]
pub struct Seen {
    pub version: String,
    stamp: u64,
    copy: Option<Copy>,
}

/// Its name is random, so that no branch can contain files that a checkout would put into it.
fn write_copy(tree: &Path, beside: &Path, version: &str) -> io::Result<(tempfile::TempDir, Copy)> {
    let mut snapshot = Snapshot::read(tree)?;
    if snapshot.version() != version {
        return Err(io::Error::other("the tree has just changed"));
    }
    snapshot.insert(Path::new(".gitignore"), b"*\n".to_vec(), false);
    let folder = tempfile::Builder::new().prefix(PREFIX).rand_bytes(12).tempdir_in(beside)?;
    snapshot.write(folder.path(), false)?;
    let name = folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let copy =
        Copy { version: version.to_owned(), name, stamp: stamp(folder.path())?, tree_stamp: 0 };
    Ok((folder, copy))
}

/// Removes the working copies beside `tree` whose name `is_spent`.
pub fn remove_copies(tree: &Path, is_spent: impl Fn(&str) -> bool) {
    let beside = tree.parent().filter(|folder| !folder.is_symlink());
    for entry in beside.into_iter().flat_map(files::entries) {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && is_spent(name))
        {
            // One that stays costs only its space.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
