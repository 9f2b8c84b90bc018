//! Which version of a project's tree may run. Approvals are kept in the state folder.

mod git;
mod judge;
mod live;
mod names;
mod project;
mod snapshot;
mod survey;
mod work;
mod working_copy;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::config::{Env, Repository};
use crate::os::{files, paths};
use crate::problem::Problem;
use crate::stored::{self, Unreadable};
use crate::text;
use project::{Project, Signs};

pub use git::LONGEST_CHECKOUT;
pub use live::{Ledger, Site};
pub use project::TOKEN_FILE;
pub use snapshot::{Snapshot, is_leftover};
pub use work::Work;
pub use working_copy::{Seen, remove_copies};

/// Beyond this, the oldest approved versions are forgotten.
const MAX_VERSIONS: usize = 200;
const FOLDER: &str = "trust";
const DECLINED: &str = "declined.json";
/// The version of a tree without files.
const EMPTY: &str = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum Approval {
    /// The user's own edits run at once. A ledger in each worktree says what runs there.
    Live,
    /// These versions run. A copy of the last one is kept.
    Pinned { versions: Vec<String> },
}

#[derive(Serialize, Deserialize)]
struct Stored {
    v: u32,
    tree: String,
    /// Absent in what was approved before 0.2.0.
    #[serde(default)]
    project: Option<Signs>,
    #[serde(flatten)]
    approval: Approval,
}

#[derive(Serialize, Deserialize)]
struct Declined {
    v: u32,
    project: Signs,
}

/// The place in the trust store of one tree, in all worktrees of its repository.
#[derive(Debug, Clone)]
pub struct Trust {
    identity: PathBuf,
    folder: PathBuf,
    project: Project,
    work: Work,
}

impl Trust {
    /// `identity` is the path in the repository's main worktree of the tree in `base`.
    pub fn of(
        env: &Env,
        identity: &Path,
        base: &Path,
        repository: Option<&Repository>,
    ) -> Result<Self, Problem> {
        let state = env.state_dir()?;
        let folder = state.join(FOLDER).join(text::digest(&paths::key(identity), 32));
        let (project, work) = (Project::of(base, repository), Work::in_state(state));
        Ok(Self { identity: identity.to_owned(), folder, project, work })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether no project at all has been approved, so that no project's script may run.
    pub fn is_unused(env: &Env) -> bool {
        env.state_dir().is_ok_and(|state| !state.join(FOLDER).exists())
    }

    /// That of the project which `folder` is in: whether the user's scripts may run its tools. It
    /// has no files.
    pub fn of_project(env: &Env, folder: &Path) -> Result<Self, Problem> {
        let repository = Repository::of_project(env, folder);
        let top = repository.as_ref().map_or(folder, |repository| &repository.identity);
        Self::of(env, top, top, repository.as_ref())
    }

    pub fn approve_project(&self) -> Result<()> {
        let _lock = self.lock_to_approve()?;
        self.store(Approval::Pinned { versions: Vec::new() })
    }

    pub fn is_approved(&self) -> bool {
        matches!(self.approval(), Ok(Some(_)))
    }

    fn file(&self) -> PathBuf {
        self.folder.join("approval.json")
    }

    /// A file about the tree `dir` of one worktree.
    fn file_about(&self, dir: &Path, prefix: &str) -> PathBuf {
        self.folder.join(format!("{prefix}{}.json", text::digest(&paths::key(dir), 12)))
    }

    /// None, if it was given to another project that had this path.
    pub fn approval(&self) -> Result<Option<Approval>, Problem> {
        let Some(Stored { project, approval, .. }) = self.stored()? else { return Ok(None) };
        if project.is_none() {
            // Where this fails, a live tree has no ledger, and that is reported.
            let _ = self.migrate();
        }
        Ok(project.is_none_or(|signs| self.project.has(&signs)).then_some(approval))
    }

    /// Ties an approval of an earlier release to the project that is there. What a live tree
    /// contains ran until now.
    fn migrate(&self) -> Result<()> {
        let _lock = self.lock()?;
        match self.stored()?.filter(|stored| stored.project.is_none()).map(|stored| stored.approval)
        {
            Some(Approval::Live) => {
                let repository = self.identity.ancestors().nth(2).and_then(Repository::containing);
                let site = Site { dir: &self.identity, repository: repository.as_ref() };
                self.start_live(site, &survey::Survey::take(site.dir)?.files)
            }
            pinned => pinned.map_or(Ok(()), |approval| self.store(approval)),
        }
    }

    fn stored(&self) -> Result<Option<Stored>, Problem> {
        let path = self.file();
        let unreadable = |cause: String| {
            let cause = format!("cannot read the approval {}: {cause}", path.display());
            Problem::new(cause, "run `tenter trust` in the project")
        };
        let Some(bytes) =
            files::if_present(fs::read(&path)).map_err(|error| unreadable(error.to_string()))?
        else {
            return Ok(None);
        };
        stored::parse(&bytes).map(Some).map_err(|error| match error {
            Unreadable::Newer(_) => self.is_newer(&error),
            Unreadable::Damaged(_) => unreadable(error.to_string()),
        })
    }

    fn is_newer(&self, newer: &Unreadable) -> Problem {
        let cause = format!("cannot use the approval {}: {newer}", self.file().display());
        Problem::new(cause, stored::UPDATE)
    }

    /// Fails for an approval that a newer Tenter wrote. A damaged one may be replaced.
    pub fn check_version(&self) -> Result<(), Problem> {
        stored::check(&fs::read(self.file()).unwrap_or_default())
            .map_err(|newer| self.is_newer(&newer))
    }

    /// The copy of the last approved version.
    pub fn last_copy(&self, versions: &[String]) -> Option<PathBuf> {
        // The first release stored no copy of an empty tree, which was then most often approved by
        // mistake.
        let is_lost = |version: &&String| **version == EMPTY && !self.copy(version).is_dir();
        let last = versions.iter().rfind(|version| !is_lost(version)).or(versions.last())?;
        Some(self.copy(last))
    }

    /// Where the copy of an approved version is kept.
    pub fn copy(&self, version: &str) -> PathBuf {
        self.folder.join(text::safe_name(version).as_ref())
    }

    /// Approves `snapshot` of the tree `dir`, beside the versions approved before.
    pub fn pin(&self, dir: &Path, snapshot: &Snapshot) -> Result<()> {
        let _lock = self.lock_to_approve()?;
        let version = self.keep_copy(snapshot)?;
        let mut versions = match self.stored() {
            Ok(Some(Stored { approval: Approval::Pinned { versions }, .. })) => versions,
            _ => Vec::new(),
        };
        versions.retain(|known| *known != version);
        versions.push(version);
        versions.drain(..versions.len().saturating_sub(MAX_VERSIONS));
        // The copy before this one may still have scripts running from it.
        let kept = versions[versions.len().saturating_sub(2)..].to_vec();
        self.store(Approval::Pinned { versions })?;
        self.note_names(dir, snapshot)?;
        self.ledger_files().try_for_each(fs::remove_file)?;
        self.drop_copies_but(&kept)
    }

    /// Returns its version.
    fn keep_copy(&self, snapshot: &Snapshot) -> Result<String> {
        let version = snapshot.version();
        let copy = self.copy(&version);
        if !copy.is_dir() || !Snapshot::read(&copy).is_ok_and(|it| it.version() == version) {
            let fresh = tempfile::Builder::new().prefix("new-").tempdir_in(&self.folder)?;
            files::set_mode(fresh.path(), 0o700)?;
            snapshot
                .write(fresh.path(), true)
                .with_context(|| format!("cannot store a copy in {}", self.folder.display()))?;
            files::if_present(fs::remove_dir_all(&copy))?;
            fs::rename(fresh.keep(), &copy)?;
        }
        Ok(version)
    }

    fn drop_copies_but(&self, kept: &[String]) -> Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten().filter(|entry| entry.path().is_dir()) {
            if kept.iter().all(|version| self.copy(version) != entry.path()) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    }

    /// Returns whether there was anything to forget.
    pub fn forget(&self) -> Result<bool> {
        self.check_version()?;
        let known = files::if_present(fs::remove_file(self.file()))?.is_some();
        files::if_present(fs::remove_dir_all(&self.folder))?;
        Ok(known)
    }

    /// Records that the user works without the tree. An approval overrules it.
    pub fn decline(&self) -> Result<()> {
        let declined = Declined { v: stored::VERSION, project: self.project.signs() };
        files::write_private(&self.folder.join(DECLINED), &serde_json::to_vec(&declined)?)
    }

    pub fn is_declined(&self) -> bool {
        let declined: Option<Declined> = stored::read(&self.folder.join(DECLINED));
        declined.is_some_and(|declined| self.project.has(&declined.project))
    }

    fn lock(&self) -> Result<fs::File> {
        self.check_version()?;
        files::lock(&self.folder.join("lock"))
            .with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    /// What was approved for another project at this path is forgotten first.
    fn lock_to_approve(&self) -> Result<fs::File> {
        let signs = self.stored().ok().flatten().and_then(|stored| stored.project);
        if signs.is_some_and(|signs| !self.project.has(&signs)) {
            self.forget()?;
        }
        self.lock()
    }

    fn store(&self, approval: Approval) -> Result<()> {
        let (tree, project) =
            (self.identity.to_string_lossy().into_owned(), Some(self.project.signs()));
        let stored = Stored { v: stored::VERSION, tree, project, approval };
        files::write_atomic(&self.file(), &serde_json::to_vec(&stored)?)
            .with_context(|| format!("cannot write {}", self.file().display()))
    }
}
