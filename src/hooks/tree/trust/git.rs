//! Which changes to a tree came by git.
//!
//! Two things tell. A command that moves `HEAD` leaves a line in the reflog. And whatever git
//! writes was an object of the repository before, whereas the user's edit becomes one only
//! afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use super::live::Site;
use crate::event::Time;
use crate::os::scratch::Scratch;
use crate::os::{files, git, paths};
use crate::text;

/// The user's settings must not change what `git log` prints.
const SETTINGS: [&str; 6] =
    ["-c", "log.follow=false", "-c", "log.showRoot=true", "-c", "diff.relative=false"];
/// An older lock is that of a commit whose message is being written, or of a crash.
pub const LONGEST_CHECKOUT: Duration = Duration::from_secs(3);
/// How long git may take from one step of a command to the next.
const STEP: Duration = Duration::from_millis(100);
/// How many files git is given at once.
const MAX_OPEN: usize = 100;
/// The ways in which a user records work of their own.
const OWN_MOVES: [&str; 3] = ["commit:", "commit (amend):", "commit (initial):"];

/// Where `HEAD` stood.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    commit: Option<String>,
    /// The length of its reflog.
    moves: usize,
}

pub struct Change<'a> {
    pub path: PathBuf,
    /// Unless it was deleted: its content, and whether that is nothing new to the tree.
    pub file: Option<(&'a [u8], bool)>,
    pub time: Time,
}

pub struct Git {
    dir: PathBuf,
    common_dir: PathBuf,
    /// The tree's folder, and its path in the repository.
    tree: PathBuf,
    inside: String,
}

fn modified(path: &Path) -> Option<Time> {
    let age = files::modified(path)?.duration_since(UNIX_EPOCH).ok()?;
    Some(Time::default().plus(age))
}

impl Git {
    pub fn of(site: Site) -> Option<Self> {
        let repository = site.repository?;
        let (dir, inside) =
            (repository.git_dir(), paths::text(site.dir.strip_prefix(&repository.root).ok()?));
        let common_dir = repository.common_dir.clone().unwrap_or_else(|| dir.clone());
        let tree = site.dir.to_owned();
        dir.join("HEAD").exists().then_some(Self { dir, common_dir, tree, inside })
    }

    fn ask(&self, args: &[&str], input: &str) -> Option<Vec<u8>> {
        let mut git = git::in_project(Path::new("/")).ok()?;
        git.env("GIT_DIR", &self.dir).env("GIT_LITERAL_PATHSPECS", "1");
        git::run(git.args(SETTINGS).args(args), input.as_bytes()).ok()
    }

    fn lines(&self, args: &[&str], input: &str) -> Option<Vec<String>> {
        Some(text::decode(&self.ask(args, input)?).lines().map(str::to_owned).collect())
    }

    /// Each commit that `HEAD` was moved to, and whether the user made it then. The latest first.
    fn reflog(&self) -> (Vec<(String, bool)>, Position) {
        let lines = self
            .lines(&["log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"], "")
            .unwrap_or_default();
        let moves: Vec<(String, bool)> = (lines.iter().filter_map(|line| line.split_once(' ')))
            .map(|(commit, how)| {
                (commit.to_owned(), OWN_MOVES.iter().any(|own| how.starts_with(own)))
            })
            .collect();
        let commit =
            self.lines(&["rev-parse", "--verify", "HEAD"], "").and_then(|mut lines| lines.pop());
        let position = Position { commit, moves: moves.len() };
        (moves, position)
    }

    pub fn position(&self) -> Position {
        self.reflog().1
    }

    fn path_in_tree(&self, path: &[u8]) -> Option<PathBuf> {
        Some(files::path_of(path).strip_prefix(&self.inside).ok()?.to_owned())
    }

    /// The ids of the tree's files in a commit.
    fn files_in(&self, commit: &str) -> Option<BTreeMap<PathBuf, String>> {
        let listing =
            self.ask(&["ls-tree", "-r", "-z", "--full-tree", commit, "--", &self.inside], "")?;
        let file = |line: &[u8]| {
            let (about, path) = line.splitn(2, |byte| *byte == b'\t').collect_tuple()?;
            Some((self.path_in_tree(path)?, text::decode(about).rsplit(' ').next()?.to_owned()))
        };
        Some(listing.split(|byte| *byte == 0).filter_map(file).collect())
    }

    /// All that the tree ever had on this branch.
    pub fn paths_ever(&self) -> BTreeSet<PathBuf> {
        let args =
            ["log", "--format=", "--name-only", "--no-renames", "-z", "HEAD", "--", &self.inside];
        let names = self.ask(&args, "").unwrap_or_default();
        names.split(|byte| *byte == 0).filter_map(|path| self.path_in_tree(path)).collect()
    }

    /// For each change, whether git may have made it, and where `HEAD` now stands. `None` while git
    /// is at work.
    pub fn made(
        &self,
        changes: &[Change],
        since: &Position,
        has_run: &dyn Fn(&Path, &[u8]) -> bool,
    ) -> Option<(Vec<bool>, Position)> {
        let lock = modified(&self.dir.join("index.lock"));
        if lock.is_some_and(|time| Time::now().since(time) < LONGEST_CHECKOUT) {
            return None;
        }
        // Git moves `HEAD` only after it has written the index.
        if let Some(time) = modified(&self.dir.join("index")) {
            std::thread::sleep(STEP.saturating_sub(Time::now().since(time)));
        }
        let (moves, position) = self.reflog();
        let brought = self.brought(&moves, since, &position);
        let is_foreign = |path: &Path, blob: &String| {
            let content = self.ask(&["cat-file", "blob", blob], "");
            content.is_none_or(|bytes| !has_run(path, &bytes) && !has_run(path, &with_crlf(&bytes)))
        };
        let is_by_a_move = |Change { path, file, .. }: &Change| {
            brought.iter().filter(|(own, _)| own == path).any(|(_, blob)| match blob {
                // The user may have edited it since, which approves nothing that git brought.
                Some(blob) => is_foreign(path, blob),
                None => file.is_none(),
            })
        };
        let Some(were_objects) = self.were_objects(changes) else {
            return Some((vec![true; changes.len()], position));
        };
        let mut made: Vec<bool> = (changes.iter().zip(were_objects))
            .map(|(change, was_object)| {
                let is_known = change.file.is_some_and(|(bytes, _)| has_run(&change.path, bytes));
                !is_known
                    && (was_object
                        || lock.is_some_and(|time| time <= change.time)
                        || is_by_a_move(change))
            })
            .collect();
        // A deletion leaves nothing to look at, so it goes with what happened around it.
        let wrote_some = made.contains(&true);
        let signs = ["SQUASH_MSG", "logs/refs/stash"];
        for (change, is_made) in changes.iter().zip(&mut made).filter(|(it, _)| it.file.is_none()) {
            *is_made |= wrote_some || self.was_written_near(&signs, change.time, STEP * 10);
        }
        Some((made, position))
    }

    /// The files that commands other than `commit` have changed since, each with its new id, if it
    /// still has one.
    fn brought(
        &self,
        moves: &[(String, bool)],
        since: &Position,
        now: &Position,
    ) -> Vec<(PathBuf, Option<String>)> {
        let is_then =
            |index: &usize| moves.get(*index).map(|(commit, _)| commit) == since.commit.as_ref();
        let mut steps = Vec::new();
        match moves.len().checked_sub(since.moves).filter(is_then) {
            Some(count) if moves.first().map(|(commit, _)| commit) == now.commit.as_ref() => {
                let foreign =
                    moves[..count].iter().positions(|(_, is_own)| !is_own).minmax().into_option();
                if let Some((last, first)) = foreign {
                    let before = moves.get(first + 1).map(|(commit, _)| commit.as_str());
                    steps.push((before, moves[last].0.as_str()));
                }
            }
            // The reflog is off, or was cut.
            _ => {
                steps.extend(now.commit.as_deref().map(|commit| (since.commit.as_deref(), commit)));
            }
        }
        // The result of a merge that has not been committed, with its conflicts.
        steps.push((Some("HEAD"), "AUTO_MERGE"));
        let mut brought = Vec::new();
        for (from, to) in steps {
            let Some(after) = self.files_in(to) else { continue };
            let before = from.and_then(|commit| self.files_in(commit)).unwrap_or_default();
            let paths = before.keys().merge(after.keys()).dedup();
            let paths = paths.filter(|path| before.get(*path) != after.get(*path));
            brought.extend(paths.map(|path| (path.clone(), after.get(path).cloned())));
        }
        brought
    }

    /// For each change, whether the repository had its content before the file did. `None` if git
    /// fails.
    fn were_objects(&self, changes: &[Change]) -> Option<Vec<bool>> {
        let new = changes.iter().enumerate().filter_map(|(index, change)| match change.file {
            // A checkout may have changed its line ends.
            Some((bytes, false)) => Some([(index, bytes.to_vec()), (index, with_lf(bytes))]),
            _ => None,
        });
        let mut were_objects = vec![false; changes.len()];
        for batch in &new.flatten().dedup().chunks(MAX_OPEN) {
            let (mut asked, mut list) = (Vec::new(), String::new());
            for (index, content) in batch {
                let mut file = Scratch::new().ok()?;
                file.write_all(&content).ok()?;
                list.extend([&paths::text(file.path()), "\n"]);
                asked.push((index, file));
            }
            let ids = self.ask(&["hash-object", "--no-filters", "--stdin-paths"], &list)?;
            let found =
                self.lines(&["cat-file", "--batch-check=%(objectname)"], &text::decode(&ids))?;
            for ((index, _), id) in
                asked.into_iter().zip(found).filter(|(_, id)| !id.ends_with(" missing"))
            {
                were_objects[index] |=
                    !self.was_added_after(&id, &self.tree.join(&changes[index].path));
            }
        }
        Some(were_objects)
    }

    fn was_added_after(&self, id: &str, file: &Path) -> bool {
        let Some((folder, name)) = id.split_at_checked(2) else { return false };
        let folder = self.common_dir.join("objects").join(folder);
        // Adding an object again renews its time, but not its folder's.
        match (modified(&folder.join(name)).min(modified(&folder)), modified(file)) {
            // A merge makes an object and its file within one tick of the clock.
            (Some(added), Some(written)) if added == written => {
                !self.was_written_near(&["ORIG_HEAD", "AUTO_MERGE"], written, STEP / 2)
            }
            (Some(added), Some(written)) => added > written,
            _ => false,
        }
    }

    fn was_written_near(&self, names: &[&str], time: Time, within: Duration) -> bool {
        let files = iproduct!([&self.dir, &self.common_dir], names).map(|(dir, it)| dir.join(it));
        let span = time.minus(within)..=time.plus(within);
        files.filter_map(|file| modified(&file)).any(|own| span.contains(&own))
    }
}

fn with_lf(bytes: &[u8]) -> Vec<u8> {
    let is_kept =
        |(index, byte): &(usize, &u8)| **byte != b'\r' || bytes.get(index + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, byte)| *byte).collect()
}

fn with_crlf(bytes: &[u8]) -> Vec<u8> {
    bytes.split(|byte| *byte == b'\n').collect_vec().join(&b"\r\n"[..])
}
