//! All that can be seen of a folder's files, to tell whether they are as they were.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Each entry's mode, and its bytes or its link's target.
pub type Tree = BTreeMap<PathBuf, String>;

/// Git's own files are in it, and Tenter's logs are not.
pub fn tree_of(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let (name, file) =
                (path.strip_prefix(root).unwrap().to_owned(), path.symlink_metadata().unwrap());
            let content = if name == Path::new(".tenter") {
                continue;
            } else if file.is_dir() {
                folders.push(path);
                String::new()
            } else if file.is_symlink() {
                fs::read_link(path)
                    .unwrap()
                    .as_os_str()
                    .as_encoded_bytes()
                    .escape_ascii()
                    .to_string()
            } else {
                fs::read(path).unwrap().escape_ascii().to_string()
            };
            tree.insert(name, format!("{:o} {content}", file.permissions().mode()));
        }
    }
    tree
}

/// A folder and all that is below it, for what `du` and `find` tell in another way on each system.
pub fn entries_of(root: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> + use<> {
    let below = glob::glob(root.join("**/*").to_str().unwrap()).unwrap().flatten();
    let paths = std::iter::once(root.to_owned()).chain(below);
    paths.filter_map(|path| Some((path.clone(), path.symlink_metadata().ok()?)))
}

pub fn bytes_in(root: &Path) -> u64 {
    entries_of(root).map(|(_, file)| file.len()).sum()
}

/// Names only the entries that differ.
#[track_caller]
pub fn assert_same<T: Clone + PartialEq + std::fmt::Debug>(
    now: &BTreeMap<PathBuf, T>,
    wanted: &BTreeMap<PathBuf, T>,
) {
    let only = |own: &BTreeMap<_, T>, other: &BTreeMap<_, T>| {
        own.clone()
            .into_iter()
            .filter(|(name, entry)| other.get(name) != Some(entry))
            .collect::<Vec<_>>()
    };
    assert_eq!(only(now, wanted), only(wanted, now));
}
