//! A repository's index: what it tracks, how it has changed, and putting entries back.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use super::name::{folded, folders_of};
use super::{Checkpoints, Name};
use crate::config::Repository;
use crate::os::files;
use crate::text;

/// One file's entries, before and after. Each is git's letter for its flags, its mode, its id and
/// its stage.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Staged {
    pub name: Name,
    pub from: Vec<String>,
    pub to: Vec<String>,
}

/// The names and entries in what `git ls-files -v --stage -z` has printed.
pub fn entries(printed: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    printed.split(|byte| *byte == 0).filter_map(|line| {
        let tab = memchr::memchr(b'\t', line)?;
        Some((&line[tab + 1..], &line[..tab]))
    })
}

pub fn path_in(top: &Path) -> PathBuf {
    Repository::containing(top).map_or_else(|| top.join(".git"), |it| it.git_dir()).join("index")
}

/// The names that one repository tracks.
pub struct Tracked<'a> {
    /// Its top.
    pub top: &'a Name,
    pub file: Option<PathBuf>,
    pub names: OnceLock<Names>,
}

pub struct Names {
    exact: HashSet<Vec<u8>>,
    /// Those of its files and folders. A disk may spell them in another way than git.
    folded: HashSet<Vec<u8>>,
}

impl Tracked<'_> {
    fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let printed =
                self.file.as_ref().and_then(|file| fs::read(file).ok()).unwrap_or_default();
            let exact: HashSet<_> = entries(&printed).map(|(name, _)| name.to_vec()).collect();
            let mut all = HashSet::new();
            for (name, _) in entries(&printed) {
                let other = folded(name);
                folders_of(&other).take_while(|folder| all.insert(folder.to_vec())).for_each(drop);
                all.extend((other != name).then_some(other));
            }
            Names { exact, folded: all }
        })
    }

    pub fn has(&self, name: &Name) -> bool {
        name.within(self.top).is_some_and(|name| self.names().exact.contains(name))
    }

    /// Whether it has this file, or one in this folder, however that is spelled.
    pub fn has_any_like(&self, name: &Name) -> bool {
        let (Names { exact, folded: all }, name) =
            (self.names(), name.within(self.top).map(folded));
        name.is_some_and(|name| all.contains(&name) || exact.contains(&name))
    }
}

impl Checkpoints<'_> {
    /// What the index at `top` contains now.
    pub(super) fn list_index(&self, top: &Path) -> Result<Vec<u8>> {
        self.git.in_project([top, top], &["ls-files", "-v", "--stage", "-z"], b"")
    }

    /// Where the entries of an index with this stamp are kept.
    pub(super) fn index_file(&self, stamp: u64) -> PathBuf {
        self.folder.join(format!("index-{stamp:x}"))
    }

    /// How the index of the repository at `top` differs between two stamps.
    pub(super) fn compare_indexes(&self, top: &Name, stamps: [u64; 2]) -> Vec<Staged> {
        let [Ok(old), Ok(new)] = stamps.map(|stamp| fs::read(self.index_file(stamp))) else {
            return Vec::new();
        };
        if old == new {
            return Vec::new();
        }
        let [old, new] = [&old, &new].map(|printed| entries(printed).collect_vec());
        let [old, new] = [&old, &new].map(|all| all.chunk_by(|one, next| one.0 == next.0));
        let texts = |stages: Option<&[(&[u8], &[u8])]>| {
            stages.into_iter().flatten().map(|(_, entry)| text::decode(entry).into()).collect()
        };
        let pairs = old.merge_join_by(new, |old, new| old[0].0.cmp(new[0].0));
        let changed =
            pairs.filter(|pair| !matches!(pair, EitherOrBoth::Both(old, new) if old == new));
        let staged = changed.map(|pair| {
            let (name, (from, to)) =
                (top.join(pair.clone().into_left()[0].0), pair.left_and_right());
            Staged { name, from: texts(from), to: texts(to) }
        });
        staged.collect()
    }

    /// The innermost repository that `name` is in, with the stamp of its index.
    fn repository_of(&self, name: &Name) -> Option<(&Name, u64)> {
        let mut tops =
            name.folders().filter_map(|folder| self.listing.repositories.get_key_value(folder));
        tops.find_map(|(top, stamps)| Some((top, stamps.index?)))
    }

    /// The entries that these files had at the last checkpoint.
    pub(super) fn staged_now<'n>(
        &self,
        names: impl Iterator<Item = &'n Name>,
    ) -> BTreeMap<Name, Vec<String>> {
        let mut found: BTreeMap<_, Vec<String>> = BTreeMap::new();
        let by_repository =
            names.filter_map(|name| Some((self.repository_of(name)?, name))).into_group_map();
        for ((top, stamp), names) in by_repository {
            found.extend(names.into_iter().map(|name| (name.clone(), Vec::new())));
            for (name, entry) in entries(&fs::read(self.index_file(stamp)).unwrap_or_default()) {
                if let Some(all) = found.get_mut(&top.join(name)) {
                    all.push(text::decode(entry).into());
                }
            }
        }
        found
    }

    /// Changes the entries that are still as `from` says.
    pub(super) fn stage(&self, wanted: &[Staged]) -> Result<()> {
        // With no file in sight, git has none to pass through a filter.
        let empty = self.folder.join("empty");
        let placed = wanted.iter().filter_map(|one| Some((self.repository_of(&one.name)?, one)));
        for ((top, _), wanted) in placed.into_group_map() {
            let path = top.below(&self.root);
            files::private_dir(&empty)?;
            let git =
                |args: &[&str], input: &[u8]| self.git.in_project([&path, &empty], args, input);
            let listed = self.list_index(&path)?;
            let now = entries(&listed)
                .map(|(name, entry)| (name, text::decode(entry).into_owned()))
                .into_group_map();
            let id_of = |entry: &String| entry.split(' ').nth(2).unwrap_or_default().to_owned();
            let ids = wanted.iter().flat_map(|one| &one.to).map(id_of);
            let known = git(&["cat-file", "--batch-check"], &super::git::lines_of(ids))?;
            let known = text::decode(&known);
            let lost: HashSet<&str> =
                known.lines().filter_map(|line| line.strip_suffix(" missing")).collect();
            let [mut lines, mut skipped, mut assumed] = Default::default();
            for Staged { name, from, to } in wanted {
                let name = name.within(top).unwrap_or_default();
                let is_lost = |entry: &String| lost.contains(id_of(entry).as_str());
                if now.get(name).map_or(&[][..], Vec::as_slice) != from || to.iter().any(is_lost) {
                    continue;
                }
                let add = |list: &mut Vec<u8>, start: &str| {
                    list.extend([start.as_bytes(), name, b"\0"].concat());
                };
                // Mode 0 removes all its stages.
                if let Some(entry) = from.first() {
                    add(&mut lines, &format!("0 {}\t", id_of(entry)));
                }
                for (flags, entry) in to.iter().filter_map(|entry| entry.split_once(' ')) {
                    add(&mut lines, &format!("{entry}\t"));
                    if matches!(flags, "S" | "s") {
                        add(&mut skipped, "");
                    }
                    if matches!(flags, "h" | "s") {
                        add(&mut assumed, "");
                    }
                }
            }
            let index = path_in(&path);
            let before = index.metadata().ok();
            let steps: [(&[&str], _); 3] = [
                (&["--index-info"], lines),
                (&["--skip-worktree", "--stdin"], skipped),
                (&["--assume-unchanged", "--stdin"], assumed),
            ];
            for (flags, input) in steps.iter().filter(|(_, input)| !input.is_empty()) {
                git(&[&["update-index", "-z"], *flags].concat(), input)?;
            }
            // Git looks closer at files that are no older than the index, which it could not do
            // here.
            if let Some(before) = before {
                if let Some(owner) = files::owner(&before) {
                    files::set_owner(&index, owner);
                }
                File::options().write(true).open(&index)?.set_modified(before.modified()?)?;
            }
        }
        Ok(())
    }
}
