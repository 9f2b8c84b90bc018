//! Looks at every entry of a project, and sorts it: into the checkpoint, or left out of it. No file
//! is read.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::entry::{Entry, Kind, Nanos, SECOND, Stat, Why, slack};
use super::index::{self, Tracked};
use super::listing::{Listing, Node, Stamps};
use super::rules::{Rules, stamp_of};
use super::{Checkpoints, Name};
use crate::agents;
use crate::config::Repository;
use crate::facts::filter::expand_braces;
use crate::facts::made;
use crate::facts::secrets::is_secret_file;
use crate::os::{files, paths};

const MAX_ENTRIES: usize = 250_000;
/// An ignored folder with more is known only by its own times.
const MAX_IGNORED_ENTRIES: usize = 1000;
pub const MAX_FILE_BYTES: u64 = 10 << 20;
/// A second change within one tick of the disk's clock can leave the same times.
const TICK: Nanos = SECOND / 50;

#[derive(Debug, thiserror::Error)]
#[error("holds more than 250,000 files and folders that git does not ignore")]
pub struct TooLarge;

struct Scanner<'a> {
    checkpoints: &'a Checkpoints<'a>,
    last: &'a Listing,
    /// A turn is under way, so what was covered stays so even if it is ignored by now.
    keeps: bool,
    /// Tenter's state, which may lie in the project.
    state: PathBuf,
    global_excludes: Option<PathBuf>,
    secrets: OnceLock<HashMap<u64, Stat>>,
    count: AtomicUsize,
    is_stale: AtomicBool,
    repositories: Mutex<BTreeMap<Name, Stamps>>,
}

impl Checkpoints<'_> {
    /// A file that is unchanged since `last` has its blob.
    pub(super) fn scan(&self, last: &Listing, keeps: bool) -> Result<Listing> {
        let (secrets, count, repositories) = Default::default();
        let scanner = Scanner {
            checkpoints: self,
            last,
            keeps,
            state: files::resolve(self.store.root()),
            global_excludes: ignore::gitignore::gitconfig_excludes_path(),
            is_stale: (keeps && last.is_stale).into(),
            secrets,
            count,
            repositories,
        };
        let top = Entry::at(&self.root).filter(Entry::is_folder).map(|entry| {
            let old = last.top.as_ref().map_or(&[][..], |top| &top.inner);
            let inner = scanner.folder(&self.root, &Name::default(), old, None);
            inner.map(|inner| Node { name: Vec::new(), entry, inner })
        });
        ensure!(scanner.count.into_inner() <= MAX_ENTRIES, TooLarge);
        let failed = || format!("cannot read {}", self.env.pretty(&self.root));
        Ok(Listing {
            top: top.transpose().with_context(failed)?,
            repositories: scanner.repositories.into_inner().unwrap_or_else(PoisonError::into_inner),
            is_stale: scanner.is_stale.into_inner(),
            ..Listing::default()
        })
    }
}

/// The entries of a folder, sorted. `admit` is asked before each.
fn read(folder: &Path, mut admit: impl FnMut() -> bool) -> io::Result<Vec<Node>> {
    let (mut nodes, mut path) = (Vec::new(), folder.to_owned());
    for entry in fs::read_dir(folder)? {
        if !admit() {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let entry = entry?;
        let Some(file) = files::if_present(entry.metadata())? else { continue };
        let name = entry.file_name();
        path.push(&name);
        let entry = Entry::of(&path, &file);
        nodes.push(Node { entry, name: name.into_encoded_bytes(), inner: Vec::new() });
        path.pop();
    }
    nodes.sort_unstable_by(|one, other| one.name.cmp(&other.name));
    Ok(nodes)
}

/// An agent's login counts too, with all that is below it or starts like it.
pub fn is_secret(path: &Path) -> bool {
    static LOGINS: LazyLock<Vec<glob::Pattern>> = LazyLock::new(|| {
        let all = agents::ALL.iter().flat_map(|agent| agent.credentials.split_whitespace());
        let globs = all.filter_map(|glob| expand_braces(glob.strip_prefix("**/")?)).flatten();
        globs
            .flat_map(|glob| glob::Pattern::new(&format!("*/{}*", glob.trim_end_matches('*'))))
            .collect()
    });
    // Matching costs far more than a search for the folder that each starts with.
    let text = paths::text(path);
    let fits = |glob: &glob::Pattern| {
        glob.as_str().split('/').nth(1).is_some_and(|it| text.contains(it)) && glob.matches(&text)
    };
    is_secret_file(path) || LOGINS.iter().any(fits)
}

fn is_a_linked_worktree(folder: &Path) -> bool {
    folder.join(".git").is_file()
        && Repository::containing(folder).is_some_and(|own| own.identity != own.root)
}

/// All that is in an ignored folder, if it is little. This tells what a turn has taken from there.
fn list_ignored(folder: &Path, room: &mut usize) -> io::Result<Vec<Node>> {
    let mut nodes = read(folder, || room.checked_sub(1).map(|left| *room = left).is_some())?;
    for Node { name, entry, inner } in &mut nodes {
        let path = folder.join(files::path_of(name));
        entry.left_out = Some(match entry.kind {
            Kind::Folder if made::is_version_control(&String::from_utf8_lossy(name)) => {
                Why::Repository
            }
            Kind::Folder if is_a_linked_worktree(&path) => Why::Worktree,
            Kind::Folder if made::can_be_rebuilt(&path, true) => Why::Made,
            Kind::Folder => {
                list_ignored(&path, room).map(|nodes| *inner = nodes).map(|()| Why::Listed)?
            }
            _ => Why::Ignored,
        });
    }
    Ok(nodes)
}

impl Scanner<'_> {
    fn is_untouched(&self, old: &Entry, new: &Entry) -> bool {
        let changed = old.stat.changed;
        (old.kind, old.stat) == (new.kind, new.stat)
            && changed + slack(changed) + TICK < self.last.taken
    }

    /// `old` is what it contained at the last checkpoint.
    fn folder(
        &self,
        path: &Path,
        name: &Name,
        old: &[Node],
        outer: Option<&Rules>,
    ) -> io::Result<Vec<Node>> {
        let mut nodes = read(path, || self.count.fetch_add(1, Relaxed) < MAX_ENTRIES)?;
        let (patterns, is_repository) =
            (Node::find(&nodes, b".gitignore"), Node::find(&nodes, b".git").is_some());
        let mut files: Vec<PathBuf> =
            patterns.map(|_| path.join(".gitignore")).into_iter().collect();
        let is_same = is_repository == Node::find(old, b".git").is_some()
            && match (Node::find(old, b".gitignore"), patterns) {
                (Some(old), Some(new)) => self.is_untouched(&old.entry, &new.entry),
                (old, new) => old.is_none() && new.is_none(),
            };
        let tracked;
        let rules = if let Some(outer) = outer.filter(|_| !is_repository) {
            outer.below(path, files, is_same)
        } else {
            let shared = is_repository.then(|| Repository::containing(path)?.common_dir).flatten();
            let own = shared.map(|shared| shared.join("info/exclude"));
            let excludes: Vec<PathBuf> = self.global_excludes.iter().cloned().chain(own).collect();
            let before = self.last.repositories.get(name);
            let old_index = before.and_then(|stamps| stamps.index);
            let index = if is_repository { self.index(path, old_index) } else { None };
            let stamps = Stamps { index, excludes: stamp_of(&excludes) };
            let mut all = self.repositories.lock().unwrap_or_else(PoisonError::into_inner);
            all.insert(name.clone(), stamps);
            let file = index.map(|stamp| self.checkpoints.index_file(stamp));
            tracked = Tracked { top: name, file, names: OnceLock::new() };
            files.splice(..0, excludes);
            let are_as_before =
                is_same && before == Some(&stamps) && (self.keeps || !self.last.is_stale);
            Rules::at_the_top(path, files, &tracked, are_as_before)
        };
        let (folders, others): (Vec<_>, Vec<_>) =
            nodes.iter_mut().partition(|node| node.entry.is_folder());
        let sort = |node: &mut Node| {
            let old = Node::find(old, &node.name).filter(|old| old.entry.kind == node.entry.kind);
            self.sort((path, name), node, old, &rules);
        };
        others.into_iter().for_each(sort);
        if !folders.is_empty() {
            folders.into_par_iter().for_each(sort);
        }
        Ok(nodes)
    }

    /// The stamp under which the index's entries are kept. A damaged index counts as unchanged.
    fn index(&self, top: &Path, before: Option<u64>) -> Option<u64> {
        let stamp = stamp_of(&[index::path_in(top)]);
        // Several repositories are listed at once. No listing names this file until it is whole.
        let keep = |printed| fs::write(self.checkpoints.index_file(stamp), printed).is_ok();
        if before == Some(stamp) || self.checkpoints.list_index(top).is_ok_and(keep) {
            Some(stamp)
        } else {
            before
        }
    }

    fn sort(
        &self,
        (folder, within): (&Path, &Name),
        node: &mut Node,
        old: Option<&Node>,
        rules: &Rules,
    ) {
        let Node { name, entry, inner } = node;
        let old_entry = old.map(|old| &old.entry);
        let untouched = old_entry.filter(|old| !old.is_folder() && self.is_untouched(old, entry));
        if let Some(old) =
            untouched.filter(|old| rules.are_as_before && old.left_out != Some(Why::Unreadable))
        {
            return *entry = *old;
        }
        let (path, name) = (folder.join(files::path_of(name)), within.join(name));
        let was_covered = old_entry.is_some_and(|old| old.left_out.is_none());
        // A folder that was covered has been judged, unless it is another one by now.
        let is_same_folder =
            |old: &Entry| old.is_folder() && old.stat.identity() == entry.stat.identity();
        let is_known = rules.are_as_before && was_covered && old_entry.is_some_and(is_same_folder);
        let why = if is_known { None } else { self.why_left_out(&path, &name, entry, rules) };
        let stays = match why {
            Some(Why::Ignored | Why::Made) => self.keeps && was_covered,
            Some(Why::Secret) => self.keeps && was_covered && untouched.is_some(),
            _ => false,
        };
        self.is_stale.fetch_or(stays, Relaxed);
        entry.left_out = why.filter(|_| !stays).or(entry.left_out);
        match (entry.kind, entry.left_out) {
            (Kind::Folder, None) => {
                match self.folder(&path, &name, old.map_or(&[], |old| &old.inner), Some(rules)) {
                    Ok(nodes) => *inner = nodes,
                    Err(_) => entry.left_out = Some(Why::Unreadable),
                }
            }
            (Kind::Folder, Some(Why::Ignored)) => {
                let is_vast = old_entry
                    .is_some_and(|old| old.left_out == entry.left_out && old.stat == entry.stat);
                if !is_vast && let Ok(nodes) = list_ignored(&path, &mut { MAX_IGNORED_ENTRIES }) {
                    (*inner, entry.left_out) = (nodes, Some(Why::Listed));
                }
            }
            (_, None) if entry.stat.size > MAX_FILE_BYTES => entry.left_out = Some(Why::Oversized),
            (_, None) => *entry = *untouched.filter(|old| old.blob.is_some()).unwrap_or(entry),
            _ => {}
        }
    }

    fn why_left_out(&self, path: &Path, name: &Name, entry: &Entry, rules: &Rules) -> Option<Why> {
        let own_name = String::from_utf8_lossy(name.last_part());
        // A submodule's `.git` is a file that only says where its repository is.
        if made::is_version_control(&own_name) && (entry.is_folder() || own_name != ".git") {
            return Some(Why::Repository);
        }
        if !entry.is_folder() {
            // A secret file is no less secret under a new name.
            let is_secret = || is_secret(path) || self.was_a_secret(path, entry);
            return match () {
                () if rules.tracked.has(name) || own_name == ".git" => None,
                () if entry.kind == Kind::File && is_secret() => Some(Why::Secret),
                () if rules.tracked.has_any_like(name) => None,
                () => rules.ignore(path, false).then_some(Why::Ignored),
            };
        }
        match () {
            () if path == self.state => Some(Why::Made),
            () if rules.tracked.has_any_like(name) => None,
            () if is_a_linked_worktree(path) => Some(Why::Worktree),
            () if ["HEAD", "objects", "refs"].iter().all(|part| path.join(part).exists()) => {
                Some(Why::Repository)
            }
            () => {
                let is_ignored = rules.ignore(path, true);
                made::can_be_rebuilt(path, is_ignored)
                    .then_some(Why::Made)
                    .or(is_ignored.then_some(Why::Ignored))
            }
        }
    }

    /// Whether it was a secret file at the last checkpoint, under whatever name.
    fn was_a_secret(&self, path: &Path, Entry { stat, .. }: &Entry) -> bool {
        let secrets = self.secrets.get_or_init(|| {
            let mut all = HashMap::new();
            self.last.each(|_, old| {
                if old.left_out == Some(Why::Secret) {
                    all.insert(old.stat.number, old.stat);
                }
            });
            all
        });
        secrets.get(&stat.number).is_some_and(|old| {
            (old.born != 0 && old.born == stat.born)
                || old.modified == stat.modified
                || files::is_on_an_overlay(path)
        })
    }
}
