//! Finds a folder's git repository by reading files. Running git would obey the project's own
//! config.

use std::fs;
use std::path::{Path, PathBuf};

use super::Env;
use crate::os::files;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// The top of this working tree.
    pub root: PathBuf,
    /// The same for every real worktree of one repository: the top of the main one.
    pub identity: PathBuf,
    /// The folder that all worktrees share, where it is known to be this repository's.
    pub common_dir: Option<PathBuf>,
}

impl Repository {
    /// `folder` must be a real path, without links.
    pub fn containing(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|root| {
            let kind = fs::symlink_metadata(root.join(".git")).ok()?.file_type();
            // Sandboxes leave empty ones behind, which git passes over too.
            let is_empty = kind.is_dir()
                && !root.join(".git/HEAD").exists()
                && fs::read_dir(root.join(".git")).is_ok_and(|mut all| all.next().is_none());
            (!is_empty).then_some(())?;
            let (identity, common_dir) = match kind.is_file().then(|| worktree_owner(root)) {
                Some(Some(common)) => {
                    let main = common.parent().filter(|_| common.ends_with(".git"));
                    (main.unwrap_or(&common).to_owned(), Some(common))
                }
                _ => (root.to_owned(), kind.is_dir().then(|| root.join(".git"))),
            };
            Some(Self { root: root.to_owned(), identity, common_dir })
        })
    }

    /// The same, but for one that contains the whole home folder, as a repository of dotfiles does.
    pub fn of_project(env: &Env, folder: &Path) -> Option<Self> {
        Self::containing(folder).filter(|repository| repository.is_a_project(env))
    }

    pub fn is_a_project(&self, env: &Env) -> bool {
        let Ok(home) = env.home() else { return true };
        // The home folder's real path costs a system call for each part, so its name is tried
        // first.
        let may_be_linked = || home.file_name() == self.root.file_name() || home.is_symlink();
        !(home.starts_with(&self.root)
            || (may_be_linked() && files::resolve(home).starts_with(&self.root)))
    }

    /// The top of the project that `folder` is in, else the folder itself.
    pub fn project_of(env: &Env, folder: &Path) -> PathBuf {
        Self::of_project(env, folder).map_or_else(|| folder.to_owned(), |found| found.root)
    }

    /// The same for all worktrees of the project that `folder` is in.
    pub fn identity_of(env: &Env, folder: &Path) -> PathBuf {
        Self::of_project(env, folder).map_or_else(|| folder.to_owned(), |found| found.identity)
    }

    /// The top of the project, with its branch.
    pub fn root_and_branch(env: &Env, folder: &Path) -> (PathBuf, Option<String>) {
        let repository = Self::of_project(env, folder).filter(|_| folder.is_absolute());
        let branch = repository.as_ref().and_then(Self::branch);
        (repository.map_or_else(|| folder.to_owned(), |repository| repository.root), branch)
    }

    /// Where this working tree's index is.
    pub fn git_dir(&self) -> PathBuf {
        let own = self.root.join(".git");
        let is_main = self.common_dir.as_ref() == Some(&own);
        if is_main { own } else { git_dir(&self.root).unwrap_or(own) }
    }

    /// The top of `folder`'s repository, else the folder itself.
    pub fn root_of(folder: &Path) -> PathBuf {
        Self::containing(folder).map_or_else(|| folder.to_owned(), |repository| repository.root)
    }

    /// The branch, or the start of the commit's id on a detached head.
    pub fn branch(&self) -> Option<String> {
        let git_dir = self.git_dir();
        let mut head = first_line(&git_dir.join("HEAD"))?;
        if head == "ref: refs/heads/.invalid" {
            head = super::reftable::head(&git_dir)?;
        }
        let branch = head.strip_prefix("ref: refs/heads/");
        Some(branch.map_or_else(|| head.chars().take(8).collect(), str::to_owned))
    }
}

fn first_line(path: &Path) -> Option<String> {
    let bytes = files::read_regular(path, 8192).ok()?;
    String::from_utf8_lossy(&bytes).lines().next().map(str::to_owned)
}

fn git_dir(root: &Path) -> Option<PathBuf> {
    files::real_path(&root.join(first_line(&root.join(".git"))?.strip_prefix("gitdir: ")?)).ok()
}

/// Anyone can write a `.git` file that points at a repository. It is a worktree only if that
/// repository points back.
fn worktree_owner(root: &Path) -> Option<PathBuf> {
    let git_dir = git_dir(root)?;
    let worktrees = git_dir.parent().filter(|parent| parent.ends_with("worktrees"))?;
    let back = files::real_path(&git_dir.join(first_line(&git_dir.join("gitdir"))?)).ok()?;
    // A folder that a project ships inside itself vouches for nothing.
    let common = worktrees.parent().filter(|common| !common.starts_with(root))?;
    (common.join("HEAD").is_file() && back == root.join(".git")).then(|| common.to_owned())
}
