//! The content of a tree at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::fs::{self, Metadata};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::os::{files, paths};
use crate::text;

const MAX_BYTES: u64 = 64 << 20;
const MAX_ENTRIES: usize = 10_000;

/// What editors, merges and scripts leave behind. Neither a hook nor part of a version.
pub fn is_leftover(name: &str) -> bool {
    const ENDINGS: [&str; 7] = ["~", ".bak", ".orig", ".rej", ".swp", ".swo", ".log"];
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (name.starts_with('#') && name.ends_with('#'))
        || name.starts_with(".#")
        || name == ".DS_Store"
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Content {
    bytes: Vec<u8>,
    executable: bool,
}

/// Files by their path in the tree. Links are followed: what runs is what is approved.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Snapshot(BTreeMap<PathBuf, Content>);

/// Shows `visit` each file and folder of a version, by its path in the tree, and each that cannot
/// be opened.
pub(super) fn walk_all(
    tree: &Path,
    mut visit: impl FnMut(&Path, io::Result<&Metadata>) -> io::Result<()>,
) -> io::Result<()> {
    let (mut bytes_left, mut entries_left) = (MAX_BYTES, MAX_ENTRIES);
    let too_big = || {
        io::Error::other(format!("it holds over {} MiB or {MAX_ENTRIES} files", MAX_BYTES >> 20))
    };
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        let entries = match files::if_present(fs::read_dir(tree.join(&folder))) {
            Ok(entries) => entries,
            Err(error) => visit(&folder, Err(error)).map(|()| None)?,
        };
        for entry in entries.into_iter().flatten() {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            entries_left = entries_left.checked_sub(1).ok_or_else(too_big)?;
            // A folder such as `audit.log` may be an event's.
            if path == Path::new("logs")
                || (is_leftover(&entry.file_name().to_string_lossy()) && !entry.path().is_dir())
            {
                continue;
            }
            match fs::metadata(entry.path()) {
                Ok(inner) if inner.is_dir() => {
                    visit(&path, Ok(&inner)).map(|()| folders.push(path))?;
                }
                Ok(file) => {
                    bytes_left = bytes_left.checked_sub(file.len()).ok_or_else(too_big)?;
                    visit(&path, Ok(&file))?;
                }
                Err(error) => visit(&path, Err(error))?,
            }
        }
    }
    Ok(())
}

/// The same for the files alone, all of which must be readable.
fn walk(tree: &Path, mut visit: impl FnMut(&Path, &Metadata) -> io::Result<()>) -> io::Result<()> {
    walk_all(tree, |path, found| {
        found
            .and_then(|file| if file.is_dir() { Ok(()) } else { visit(path, file) })
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
    })
}

/// A file's bytes, and whether it has the run bit.
pub(super) fn content(path: &Path, file: &Metadata) -> io::Result<(Vec<u8>, bool)> {
    Ok((files::read_regular(path, MAX_BYTES)?, files::mode(file) & 0o100 != 0))
}

/// Differs once any file of the tree was added, removed or touched.
pub(super) fn stamp(tree: &Path) -> io::Result<u64> {
    let mut stamp = 0;
    walk(tree, |path, file| {
        stamp ^= text::fingerprint(&(path, files::stamp(&tree.join(path), file)));
        Ok(())
    })?;
    Ok(stamp)
}

impl Snapshot {
    /// A tree that does not exist is empty.
    pub fn read(tree: &Path) -> io::Result<Self> {
        let mut snapshot = Self::default();
        walk(tree, |path, file| {
            let (bytes, executable) = content(&tree.join(path), file)?;
            snapshot.insert(path, bytes, executable);
            Ok(())
        })?;
        Ok(snapshot)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each with its content, and whether it has the run bit.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &[u8], bool)> {
        self.0
            .iter()
            .map(|(path, content)| (path.as_path(), content.bytes.as_slice(), content.executable))
    }

    pub fn get(&self, path: &Path) -> Option<&[u8]> {
        Some(&self.0.get(path)?.bytes)
    }

    pub fn version(&self) -> String {
        let mut hash = Sha256::new();
        for (path, content) in &self.0 {
            hash.update(paths::key(path));
            hash.update([0, u8::from(content.executable)]);
            hash.update((content.bytes.len() as u64).to_le_bytes());
            hash.update(&content.bytes);
        }
        text::hex(&hash.finalize())
    }

    /// On Windows any file may be run.
    pub fn insert(&mut self, path: &Path, bytes: Vec<u8>, executable: bool) {
        self.0.insert(path.to_owned(), Content { bytes, executable: executable || cfg!(windows) });
    }

    /// The files that only one of the two has, or that differ.
    pub fn differences(&self, other: &Self) -> Vec<PathBuf> {
        let paths = self.0.keys().chain(other.0.keys()).collect::<BTreeSet<_>>();
        paths.into_iter().filter(|path| self.0.get(*path) != other.0.get(*path)).cloned().collect()
    }

    /// Makes `path` what it is in `other`. A file takes the place of a folder, and the other way
    /// round.
    pub fn take_over(&mut self, path: &Path, other: &Self) {
        self.0.remove(path);
        if let Some(content) = other.0.get(path) {
            self.retain(|own| !own.starts_with(path) && !path.starts_with(own));
            self.0.insert(path.to_owned(), content.clone());
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Path) -> bool) {
        self.0.retain(|path, _| is_kept(path));
    }

    /// Moves a file, or a folder with all that is in it.
    pub fn rename(&mut self, from: &Path, to: &Path) {
        let moved: Vec<_> = self.0.extract_if(.., |path, _| path.starts_with(from)).collect();
        for (path, content) in moved {
            self.0
                .insert(to.iter().chain(path.iter().skip(from.iter().count())).collect(), content);
        }
    }

    /// A copy that is not to `last` is checked before each use, so it needs no flush. It is
    /// read-only, since an edit to it would be lost.
    pub fn write(&self, folder: &Path, lasts: bool) -> io::Result<()> {
        for (path, content) in &self.0 {
            let path = folder.join(path);
            files::private_dir(path.parent().unwrap_or(folder))?;
            let mode =
                if content.executable { 0o500 } else { 0o400 } | if lasts { 0o200 } else { 0 };
            let mut file = files::create_new(&path, mode)?;
            file.write_all(&content.bytes)?;
            if lasts {
                file.sync_all()?;
            }
        }
        Ok(())
    }

    /// A unified diff from `old` to this.
    pub fn diff_from(&self, old: &Self) -> String {
        let mut diff = String::new();
        for path in &self.differences(old) {
            let (before, after) = (old.0.get(path), self.0.get(path));
            let change = match (before, after) {
                (None, _) => "new",
                (_, None) => "removed",
                (Some(before), Some(after)) if before.bytes == after.bytes => {
                    "executable bit changed"
                }
                _ => "changed",
            };
            let _ = writeln!(diff, "=== {} ({change})", text::path_line(path, 300));
            let [before, after] =
                [before, after].map(|side| side.map_or(&[][..], |content| &content.bytes));
            // A shell would run text among any bytes, so only a real program is left unshown.
            let is_program = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"]
                .iter()
                .any(|mark| after.starts_with(*mark));
            if is_program && path.extension().is_none() {
                let _ = writeln!(diff, "a program of {} bytes", after.len());
                continue;
            }
            let (before, after) = (text::decode_script(before), text::decode_script(after));
            let _ =
                write!(diff, "{}", similar::TextDiff::from_lines(&*before, &*after).unified_diff());
        }
        diff
    }
}
