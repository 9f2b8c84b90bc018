//! Whose change to a live tree is it? The user's own runs, and any other waits.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::git::{Change, Git, Position};
use super::survey::{Stamped, Survey};
use super::work::Span;
use super::{Snapshot, Trust};
use crate::hooks::tree::script::any_path;
use crate::os::{files, paths};
use crate::{stored, text};

/// Beyond this, the files and versions that ran longest ago are forgotten.
const MAX_KNOWN: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Agent,
    Git,
    Replaced,
}

impl Cause {
    pub fn words(self) -> &'static str {
        match self {
            Self::Agent => "while an agent was at work",
            Self::Git => "by git",
            Self::Replaced => "with its whole folder",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Waiting {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    /// The digest of the file, unless it was deleted.
    content: Option<String>,
    pub cause: Cause,
}

fn digest(bytes: &[u8]) -> String {
    text::digest(bytes, 32)
}

/// What has run, in any worktree.
#[derive(Default, Serialize, Deserialize)]
pub struct Known {
    v: u32,
    /// The latest version.
    pub last: Option<String>,
    /// Of whole versions, and of single files with their paths. The latest last.
    digests: Vec<String>,
}

impl Known {
    fn digest_of(path: &Path, bytes: &[u8]) -> String {
        digest(&[&paths::key(path), &[0][..], bytes].concat())
    }

    pub fn has_file(&self, path: &Path, bytes: &[u8]) -> bool {
        self.digests.contains(&Self::digest_of(path, bytes))
    }
}

impl Trust {
    /// If it is lost, more has to wait.
    pub(super) fn known(&self) -> Known {
        stored::read(&self.folder.join("known.json")).unwrap_or_default()
    }

    pub(super) fn learn(&self, snapshot: &Snapshot) -> Result<()> {
        let (mut digests, version) = (self.known().digests, snapshot.version());
        // A tree starts empty, which must not let git take all its gates away.
        let whole = (!snapshot.is_empty()).then(|| version.clone());
        let new: HashSet<String> = snapshot
            .files()
            .map(|(path, bytes, _)| Known::digest_of(path, bytes))
            .chain(whole)
            .collect();
        digests.retain(|digest| !new.contains(digest));
        digests.extend(new);
        digests.drain(..digests.len().saturating_sub(MAX_KNOWN));
        let known = Known { v: stored::VERSION, last: Some(version), digests };
        files::write_private(&self.folder.join("known.json"), &serde_json::to_vec(&known)?)
    }
}

/// All that is known of a tree's changes.
pub struct Case<'a> {
    pub survey: &'a Survey,
    /// This and the next two are from the last look.
    pub stamps: &'a [Stamped],
    pub waiting: &'a [Waiting],
    pub position: &'a Position,
    pub known: &'a Known,
    pub git: Option<&'a Git>,
    /// When agents were at work in the project.
    pub work: &'a [Span],
    pub is_replaced: bool,
}

impl Case<'_> {
    /// Takes into `running` what may run. Returns what waits and, if git was asked, where it
    /// stands. Nothing can be told while git is still writing.
    pub fn judge(&self, running: &mut Snapshot) -> Option<(Vec<Waiting>, Option<Position>)> {
        let folder = &self.survey.files;
        let (mut waiting, mut open) = (Vec::new(), Vec::new());
        for path in folder.differences(running) {
            let (bytes, times) = (folder.get(&path), self.survey.times_of(&path, self.stamps));
            let content = bytes.map(digest);
            let is_agents = self.work.iter().any(|span| span.covers(&times));
            match self.waiting.iter().find(|old| old.path == path && old.content == content) {
                Some(old) => waiting.push(old.clone()),
                None if is_agents => waiting.push(Waiting { path, content, cause: Cause::Agent }),
                None => {
                    let file = bytes.map(|bytes| (bytes, self.is_moved(&path, bytes, running)));
                    open.push(Change {
                        time: times.first().copied().unwrap_or_default(),
                        path,
                        file,
                    });
                }
            }
        }
        if open.is_empty() {
            return Some((waiting, None));
        }
        let has_run = |path: &Path, bytes: &[u8]| {
            running.get(path) == Some(bytes) || self.known.has_file(path, bytes)
        };
        let (by_git, position) = match self.git {
            Some(git) => {
                git.made(&open, self.position, &has_run).map(|(made, now)| (made, Some(now)))?
            }
            None => (vec![false; open.len()], None),
        };
        if waiting.iter().all(|old| old.cause != Cause::Agent)
            && self.known.digests.contains(&folder.version())
        {
            running.clone_from(folder);
            return Some((Vec::new(), position));
        }
        for (Change { path, file, .. }, is_by_git) in open.into_iter().zip(by_git) {
            let content = file.map(|(bytes, _)| digest(bytes));
            // A file that waits is not approved by being edited, renamed or copied.
            let is_its_origin = |old: &&Waiting| {
                old.content.is_some()
                    && file.is_some()
                    && (old.path == path || old.content == content)
            };
            let cause = (self.waiting.iter().find(is_its_origin).map(|old| old.cause))
                .or(is_by_git.then_some(Cause::Git))
                .or(self.is_replaced.then_some(Cause::Replaced))
                .filter(|_| !file.is_some_and(|(bytes, _)| self.known.has_file(&path, bytes)));
            match cause {
                Some(cause) => waiting.push(Waiting { path, content, cause }),
                None => running.take_over(&path, folder),
            }
        }
        Some((waiting, position))
    }

    /// Whether it is only a file that runs already, under a new name or mode, or an empty new one.
    fn is_moved(&self, path: &Path, bytes: &[u8], running: &Snapshot) -> bool {
        let is_elsewhere =
            || bytes.is_empty() || running.files().any(|(_, other, _)| other == bytes);
        !self.stamps.is_empty() && running.get(path).map_or_else(is_elsewhere, |old| old == bytes)
    }
}
