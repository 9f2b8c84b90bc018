//! Which hook trees apply to a folder, and which version of each may run.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{Env, Repository};
use crate::problem::Problem;
use crate::trust::{Approval, Snapshot, Trust};
use crate::{files, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    User,
    Tenter,
    Scorpiox,
}

impl Layout {
    /// The folder in a project that holds `hooks/` and `sessions/`.
    pub fn folder(self) -> Option<&'static str> {
        match self {
            Self::User => None,
            Self::Tenter => Some(".tenter"),
            Self::Scorpiox => Some(".scorpiox"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    /// The user's own tree needs no approval.
    Own,
    Live,
    /// The folder holds an approved version.
    Pinned,
    /// The folder matches no approved version, so this copy of the last one runs.
    Changed(PathBuf),
    Untrusted,
    /// The approvals cannot be read.
    Unknown(Problem),
}

impl Access {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Own => "user",
            Self::Live => "live",
            Self::Pinned => "pinned",
            Self::Changed(_) => "changed",
            Self::Untrusted => "untrusted",
            Self::Unknown(_) => "unknown",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Tree {
    pub layout: Layout,
    /// The `hooks` folder.
    pub dir: PathBuf,
    /// Where its scripts run.
    pub workdir: PathBuf,
    /// Its path in the repository's main worktree.
    identity: PathBuf,
    trust: Result<Trust, Problem>,
    approval: Result<Option<Approval>, Problem>,
    access: OnceCell<Access>,
}

impl Tree {
    /// The user's tree, whether or not it exists.
    pub fn user(env: &Env, workdir: &Path) -> Result<Self, Problem> {
        let dir = env.config_dir()?.join("hooks");
        Ok(Self {
            layout: Layout::User,
            identity: dir.clone(),
            dir,
            workdir: workdir.to_owned(),
            trust: Err(Problem::new("the user tree needs no approval", "")),
            approval: Ok(None),
            access: Access::Own.into(),
        })
    }

    /// The project tree that `holder` holds or would hold. `holder` must be a real path.
    pub fn project(env: &Env, holder: &Path, layout: Layout, repository: Option<&Repository>) -> Self {
        let inside = Path::new(layout.folder().unwrap_or_default()).join("hooks");
        let in_main =
            repository.and_then(|repo| Some(repo.identity.join(holder.strip_prefix(&repo.root).ok()?)));
        let identity = in_main.as_deref().unwrap_or(holder).join(&inside);
        let trust = Trust::of(env, &identity);
        let approval = trust.as_ref().map_err(Clone::clone).and_then(Trust::approval);
        Self {
            layout,
            dir: holder.join(inside),
            workdir: holder.to_owned(),
            identity,
            trust,
            approval,
            access: OnceCell::new(),
        }
    }

    /// In running order: the user's, then the projects' from the outermost.
    pub fn find(env: &Env, cwd: &Path, start: &Path) -> Vec<Self> {
        Self::find_with_project(env, cwd, start).0
    }

    /// Also gives the root of `cwd`'s repository, else `cwd`.
    pub(super) fn find_with_project(env: &Env, cwd: &Path, start: &Path) -> (Vec<Self>, PathBuf) {
        let real_cwd = files::resolve(cwd);
        let repository = Repository::containing(&real_cwd);
        let mut trees = Self::above(env, &real_cwd, repository.as_ref());
        if start != cwd {
            let start = files::resolve(start);
            for tree in Self::above(env, &start, Repository::containing(&start).as_ref()) {
                // Of two worktrees the event's own wins, if it has the tree at all.
                match trees.iter_mut().find(|own| own.identity == tree.identity) {
                    Some(own) if own.dir != tree.dir && !own.dir.exists() => *own = tree,
                    Some(_) => {}
                    None => trees.push(tree),
                }
            }
        }
        trees.sort_by_key(|tree| tree.identity.components().count());
        let project = repository.map_or(real_cwd, |repository| repository.root);
        (Self::user(env, &project).into_iter().filter(Self::exists).chain(trees).collect(), project)
    }

    fn above(env: &Env, folder: &Path, repository: Option<&Repository>) -> Vec<Self> {
        let top = repository.map_or(folder, |repository| &repository.root);
        let holders = folder.ancestors().take_while(|holder| holder.starts_with(top));
        let candidates = holders.flat_map(|holder| {
            [Layout::Tenter, Layout::Scorpiox].map(|layout| Self::project(env, holder, layout, repository))
        });
        // Deleting a pinned tree is a change like any other: it switches nothing off.
        candidates.filter(|tree| tree.last_copy().is_some() || tree.exists()).collect()
    }

    /// A folder that cannot be looked into counts, as it may hold gates.
    pub fn exists(&self) -> bool {
        self.dir.metadata().map_or_else(|error| !files::is_missing(&error), |metadata| metadata.is_dir())
    }

    pub fn trust(&self) -> Result<&Trust, Problem> {
        self.trust.as_ref().map_err(Clone::clone)
    }

    /// The copy of the last approved version, if the tree is pinned.
    pub fn last_copy(&self) -> Option<PathBuf> {
        match (&self.trust, &self.approval) {
            (Ok(trust), Ok(Some(Approval::Pinned { versions }))) => Some(trust.copy(versions.last()?)),
            _ => None,
        }
    }

    pub fn access(&self) -> &Access {
        self.access.get_or_init(|| match (&self.approval, self.last_copy()) {
            (Err(problem), _) => Access::Unknown(problem.clone()),
            (Ok(Some(Approval::Live)), _) => Access::Live,
            (Ok(Some(Approval::Pinned { versions })), Some(copy)) => {
                if Snapshot::read(&self.dir).is_ok_and(|snapshot| versions.contains(&snapshot.version())) {
                    Access::Pinned
                } else if copy.is_dir() {
                    Access::Changed(copy)
                } else {
                    Access::Unknown(Problem::new(
                        "the tree has changed and its approved copy is gone",
                        "run `tenter trust`",
                    ))
                }
            }
            _ => Access::Untrusted,
        })
    }

    /// The folder whose scripts run.
    pub fn running_dir(&self) -> &Path {
        match self.access() {
            Access::Changed(copy) => copy,
            _ => &self.dir,
        }
    }

    /// False only if no version that could run has scripts for `event`.
    pub(super) fn may_serve(&self, event: &str) -> bool {
        let absent = |path: PathBuf| path.symlink_metadata().is_err_and(|error| files::is_missing(&error));
        let serves = |dir: &Path| !absent(dir.join(event)) || !absent(dir.join("all"));
        serves(&self.dir) || self.last_copy().is_some_and(|copy| serves(&copy))
    }

    /// Why the folder's scripts do not run as they stand.
    pub fn obstacle(&self, env: &Env) -> Option<Problem> {
        let name = |path| text::one_line(&env.pretty(path), 300);
        let mend = || format!("review and approve it with `tenter trust` in {}", name(&self.workdir));
        match self.access() {
            Access::Untrusted if super::inventory::has_scripts(&self.dir) => Some(Problem::new(
                format!("{} is not trusted, so its scripts do not run", name(&self.dir)),
                mend(),
            )),
            Access::Changed(_) => Some(Problem::new(
                format!("{} has changed, so its last approved version runs", name(&self.dir)),
                mend(),
            )),
            Access::Unknown(problem) => Some(problem.clone()),
            _ => None,
        }
    }

    pub(super) fn notice(&self, env: &Env) -> Option<String> {
        self.obstacle(env).map(|problem| format!("Tenter: {}.", problem.sentence()))
    }
}
