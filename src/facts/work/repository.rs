//! What a repository holds. Git is asked nothing that would make it run a filter.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::authors::Version;
use crate::config::Repository;
use crate::os::files::{self, Nanos, SECOND, nanos};
use crate::os::git::{self, Blob};
use crate::{os, text};

/// A larger file counts as changed unless the index has its time.
const MAX_HASHED: u64 = 64 << 20;
/// Git writes one of these once it has stopped at a conflict.
const OPERATIONS: [&str; 4] = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

pub struct Repo {
    pub top: PathBuf,
    git_dir: PathBuf,
    objects: PathBuf,
    index: OnceCell<Index>,
}

#[derive(Default)]
pub struct Index {
    pub entries: HashMap<PathBuf, Entry>,
    /// The content of the last commit, and of the commits that are being merged.
    committed: HashSet<Blob>,
    written: Nanos,
}

pub struct Entry {
    pub blob: Option<Blob>,
    /// The file's time and size when git last read it.
    pub modified: Nanos,
    size: u64,
    /// It differs from the last commit, or has a conflict.
    pub is_staged: bool,
    pub is_new: bool,
    pub is_submodule: bool,
}

/// One line of git's raw diff.
pub struct Change<'a> {
    pub name: &'a Path,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

pub fn changes(raw: &[u8]) -> impl Iterator<Item = Change<'_>> {
    raw.split(|byte| *byte == 0).tuples().map(|(line, name)| {
        let mut ids = line.split(|byte| *byte == b' ').skip(2).map(Blob::parse);
        let [old, new] =
            [ids.next(), ids.next()].map(|id| id.flatten().filter(|id| id.0 != [0; 20]));
        Change { name: files::path_of(name), old, new }
    })
}

/// What git prints in `folder`. `None` if it fails.
pub fn ask(
    folder: &Path,
    words: &str,
    more: &[impl AsRef<OsStr>],
    input: &[u8],
) -> Option<Vec<u8>> {
    git::run(git::in_project(folder).ok()?.args(words.split(' ')).args(more), input).ok()
}

/// The paths that such a command lists from `folder`. A final slash stays.
pub fn list(folder: &Path, words: &str, more: &[impl AsRef<OsStr>]) -> Vec<PathBuf> {
    let printed = ask(folder, words, more, b"").unwrap_or_default();
    let names = printed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    names.map(|name| files::normalise(&folder.join(files::path_of(name)))).dedup().collect()
}

/// When a stash of the repository at `folder` was made, in seconds.
pub fn stash_time(folder: &Path, stash: &str) -> Option<i64> {
    let printed = ask(folder, "rev-list -1 --timestamp --end-of-options", &[stash], b"")?;
    text::decode(&printed).split(' ').next()?.parse().ok()
}

/// The ids that git would give a file's content: as it is, and with the line ends of a commit.
pub fn blobs_of(path: &Path, file: &Metadata) -> Vec<Blob> {
    let content = if file.is_symlink() {
        path.read_link().map(|target| os::paths::text(&target).into_bytes()).ok()
    } else {
        (file.len() <= MAX_HASHED).then(|| files::read_regular(path, MAX_HASHED).ok()).flatten()
    };
    let text = content.as_deref().and_then(|content| str::from_utf8(content).ok());
    let plain = text.filter(|text| text.contains("\r\n")).map(|text| text.replace("\r\n", "\n"));
    content
        .iter()
        .map(Vec::as_slice)
        .chain(plain.as_deref().map(str::as_bytes))
        .map(Blob::of)
        .collect()
}

impl Repo {
    pub fn new(repository: &Repository) -> Self {
        let git_dir = repository.git_dir();
        let objects = repository.common_dir.as_ref().unwrap_or(&git_dir).join("objects");
        Self { top: repository.root.clone(), git_dir, objects, index: OnceCell::new() }
    }

    pub fn ask(&self, words: &str, more: &[impl AsRef<OsStr>]) -> Option<Vec<u8>> {
        ask(&self.top, words, more, b"")
    }

    pub fn line(&self, words: &str, more: &[impl AsRef<OsStr>]) -> Option<String> {
        Some(text::decode(&self.ask(words, more)?).trim().to_owned())
    }

    /// Where git cannot read it, it is empty, and every file counts as untracked.
    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let listed = self.ask("ls-files -z --stage", &["--debug"]).unwrap_or_default();
            let written =
                self.git_dir.join("index").metadata().map_or(0, |it| nanos(it.modified()));
            let mut index = Index { written, ..Index::default() };
            let staged = self.ask("diff-index -z --cached --no-renames HEAD", &["--"]);
            let changes: HashMap<_, _> = changes(staged.as_deref().unwrap_or_default())
                .map(|change| (change.name, change.old))
                .collect();
            index.committed.extend(changes.values().flatten());
            for printed in Printed::all(&listed) {
                let Some((mode, id, stage)) = printed.words.split(' ').collect_tuple() else {
                    continue;
                };
                let (name, is_conflict) = (files::path_of(printed.name), stage != "0");
                let old = changes.get(name).or(staged.is_none().then_some(&None));
                let entry = Entry {
                    blob: Blob::parse(id.as_bytes()),
                    modified: printed.time("mtime: ").unwrap_or(0),
                    size: printed.size().unwrap_or(0),
                    is_staged: old.is_some(),
                    is_new: old == Some(&None) && !is_conflict,
                    is_submodule: mode == "160000",
                };
                index.committed.extend(entry.blob.filter(|_| old.is_none() || is_conflict));
                index.entries.insert(self.top.join(name), entry);
            }
            index
        })
    }

    /// When a commit was written. Its own time has only seconds, and that of its file has more.
    pub fn times_of(&self, id: &str, seconds: i64) -> [Nanos; 2] {
        let span = [seconds, seconds + 1].map(|time| time.saturating_mul(SECOND));
        let file = id.split_at_checked(2).map(|(start, rest)| self.objects.join(start).join(rest));
        let written = file.and_then(|file| file.metadata().ok()).map(|file| nanos(file.modified()));
        written.filter(|time| (time - span[0]).abs() < 2 * SECOND).map_or(span, |time| [time; 2])
    }

    pub fn tracks(&self, path: &Path) -> bool {
        self.index().entries.contains_key(path)
    }

    pub fn is_detached(&self) -> bool {
        fs::read(self.git_dir.join("HEAD")).is_ok_and(|head| !head.starts_with(b"ref:"))
    }

    pub fn ignores(&self, folder: &Path) -> bool {
        self.ask("check-ignore -q --", &[os::paths::text(&folder.join("_"))]).is_some()
    }

    /// Whether a version of the file at `path` outlasts the call, in a commit or else in the index.
    pub fn has(&self, path: &Path, version: &Version, keeps_index: bool) -> bool {
        let (index, Version { blob, modified, size, .. }) = (self.index(), *version);
        let entry = index.entries.get(path);
        let is_indexed = entry.is_some_and(|entry| {
            let has_its_time =
                (entry.modified, entry.size) == (modified, size) && modified < index.written;
            (keeps_index || !entry.is_staged)
                && (has_its_time || (blob.is_some() && blob == entry.blob))
        });
        is_indexed
            || blob.is_some_and(|blob| size > 0 && index.committed.contains(&blob))
            || (entry.is_some_and(|entry| entry.is_staged) && self.has_merged(path, modified))
    }

    /// Whether a merge that has stopped wrote the file at that time.
    fn has_merged(&self, path: &Path, modified: Nanos) -> bool {
        let stops = OPERATIONS.iter().flat_map(|name| self.git_dir.join(name).metadata());
        let holds = |file: &Path, text: &[u8]| {
            fs::read(file).is_ok_and(|bytes| memchr::memmem::find(&bytes, text).is_some())
        };
        // The clock is too coarse to tell a conflict that was resolved at once.
        let name = os::paths::text(path.strip_prefix(&self.top).unwrap_or(path));
        let had_a_conflict =
            || holds(&self.git_dir.join("MERGE_MSG"), format!("\t{name}\n").as_bytes());
        stops.map(|stop| nanos(stop.modified())).any(|stop| {
            modified < stop || (modified == stop && (!had_a_conflict() || holds(path, b"<<<<<<<")))
        })
    }

    /// Whether the commit that was checked out when it was written has that version.
    pub fn once_had(&self, path: &Path, version: &Version) -> bool {
        let (Some(blob), Ok(name)) = (version.blob, path.strip_prefix(&self.top)) else {
            return false;
        };
        let revision =
            format!("HEAD@{{{}}}:{}", version.modified / SECOND + 1, os::paths::text(name));
        self.tracks(path)
            && self.line("rev-parse -q --verify", &[revision]) == Some(blob.to_string())
    }
}

/// One entry of `git ls-files -z --stage --debug`.
pub struct Printed<'a> {
    pub name: &'a [u8],
    /// Those before its name.
    pub words: &'a str,
    details: &'a str,
}

impl<'a> Printed<'a> {
    /// Five lines of details follow each name.
    pub fn all(mut rest: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let end = memchr::memchr(0, rest)?;
            let last = end + memchr::memchr_iter(b'\n', &rest[end..]).nth(4)?;
            let tab = memchr::memchr(b'\t', &rest[..end])?;
            let (name, words) = (&rest[tab + 1..end], str::from_utf8(&rest[..tab]).ok()?);
            let details = str::from_utf8(&rest[end + 1..last]).ok()?;
            rest = &rest[last + 1..];
            Some(Self { name, words, details })
        })
    }

    fn field(&self, label: &str) -> Option<&str> {
        self.details.split_once(label)?.1.split_whitespace().next()
    }

    pub fn time(&self, label: &str) -> Option<Nanos> {
        let (seconds, rest) = self.field(label)?.split_once(':')?;
        let [seconds, rest] = [seconds, rest].map(|it| it.parse::<u32>().map(Nanos::from));
        Some(seconds.ok()? * SECOND + rest.ok()?)
    }

    pub fn size(&self) -> Option<u64> {
        self.field("size: ")?.parse().ok()
    }
}
