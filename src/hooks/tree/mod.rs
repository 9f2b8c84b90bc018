//! Which hook trees apply to a folder, and which version of each may run.

pub mod edit;
pub mod filters;
pub mod interpreter;
pub mod inventory;
pub mod launcher;
pub mod options;
pub mod pattern;
pub mod recipes;
pub mod script;
mod syntax;
pub mod trust;
pub mod windows_programs;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{Env, Repository};
use crate::event::Mode;
use crate::os::files;
use crate::problem::Problem;
use crate::text;
use script::Narrowing;
use trust::{Approval, Seen, Trust};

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

#[derive(Debug, Clone, PartialEq, Eq, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum Access {
    /// The user's own tree needs no approval.
    #[strum(serialize = "user")]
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

#[derive(Debug, Clone)]
pub struct Tree {
    pub layout: Layout,
    /// The `hooks` folder.
    pub dir: PathBuf,
    /// Where its scripts run.
    pub workdir: PathBuf,
    /// Where git locks the index of the worktree that `dir` is in.
    pub git_dir: Option<PathBuf>,
    /// Its path in the repository's main worktree.
    identity: PathBuf,
    presence: Presence,
    trust: Result<Trust, Problem>,
    approval: Result<Option<Approval>, Problem>,
    access: OnceCell<Access>,
    /// What a pinned tree's folder holds, once it has been looked at.
    seen: OnceCell<Seen>,
    working_copy: OnceCell<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Presence {
    /// A folder that cannot be looked into counts, as it may hold gates.
    There,
    Absent,
    /// This part of its path is a link to nothing.
    Dangling(PathBuf),
    NoFolder,
}

impl Presence {
    /// Looks at the last `levels` parts of `dir`, from the outermost.
    fn of(dir: &Path, levels: usize) -> Self {
        for part in dir.ancestors().take(levels).collect::<Vec<_>>().into_iter().rev() {
            let found = match files::if_present(part.symlink_metadata()) {
                Ok(Some(link)) if link.is_symlink() => match files::if_present(part.metadata()) {
                    Ok(None) => return Self::Dangling(part.to_owned()),
                    target => target,
                },
                found => found,
            };
            match found {
                Ok(Some(file)) if !file.is_dir() && part == dir => return Self::NoFolder,
                Ok(Some(_)) => {}
                Ok(None) => return Self::Absent,
                Err(_) => break,
            }
        }
        Self::There
    }
}

/// A checkout of a branch without the tree leaves its logs behind.
fn holds_only_logs(dir: &Path) -> bool {
    let names =
        std::fs::read_dir(dir).map(|entries| entries.flatten().take(2).map(|entry| entry.file_name()));
    names.is_ok_and(|names| names.eq(["logs"]))
}

impl Tree {
    /// The user's tree, whether or not it exists.
    pub fn user(env: &Env, workdir: &Path) -> Result<Self, Problem> {
        let dir = env.config_dir()?.join("hooks");
        Ok(Self {
            layout: Layout::User,
            git_dir: None,
            identity: dir.clone(),
            presence: Presence::of(&dir, 3),
            dir,
            workdir: workdir.to_owned(),
            trust: Err(Problem::new("the user tree needs no approval", "")),
            approval: Ok(None),
            access: Access::Own.into(),
            seen: OnceCell::new(),
            working_copy: OnceCell::new(),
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
        let dir = holder.join(inside);
        let is_live = matches!(approval, Ok(Some(Approval::Live)));
        Self {
            layout,
            presence: Presence::of(&dir, 2),
            dir,
            workdir: holder.to_owned(),
            git_dir: repository.filter(|_| is_live).map(Repository::git_dir),
            identity,
            trust,
            approval,
            access: OnceCell::new(),
            seen: OnceCell::new(),
            working_copy: OnceCell::new(),
        }
    }

    /// The same tree as it is now. Adding a script changes what is approved.
    pub fn anew(&self, env: &Env) -> Result<Self, Problem> {
        let Some(holder) = self.dir.ancestors().nth(2).filter(|_| self.layout != Layout::User) else {
            return Self::user(env, &self.workdir);
        };
        Ok(Self::project(env, holder, self.layout, Repository::containing(holder).as_ref()))
    }

    /// In a worktree whose branch does not have the tree, the main worktree's applies.
    fn or_the_main_worktrees(self, repository: Option<&Repository>) -> Self {
        let is_lacking = || self.presence == Presence::Absent || holds_only_logs(&self.dir);
        if self.dir == self.identity || !is_lacking() {
            return self;
        }
        match Presence::of(&self.identity, 2) {
            Presence::Absent => self,
            presence => {
                let git_dir =
                    self.git_dir.and(repository.and_then(|repository| repository.common_dir.clone()));
                Self { dir: self.identity.clone(), presence, git_dir, ..self }
            }
        }
    }

    /// In running order: the user's, then the projects' from the outermost.
    pub fn find(env: &Env, cwd: &Path, start: &Path) -> Vec<Self> {
        let mut trees = Self::find_with_project(env, cwd, start).0;
        trees.retain(|tree| tree.presence != Presence::Absent || tree.last_copy().is_some());
        trees
    }

    /// Also gives the project, and the live trees whose folder is not there.
    pub fn find_with_project(env: &Env, cwd: &Path, start: &Path) -> (Vec<Self>, PathBuf) {
        let real_cwd = files::resolve(&files::respell(cwd));
        let repository = Repository::containing(&real_cwd);
        let mut trees = Self::above(env, &real_cwd, repository.as_ref());
        let root =
            |repository: Option<Repository>| repository.filter(|it| it.is_a_project(env)).map(|it| it.root);
        let mut project = root(repository);
        if start != cwd {
            let start = files::resolve(&files::respell(start));
            let repository = Repository::containing(&start);
            for tree in Self::above(env, &start, repository.as_ref()) {
                // Of two worktrees the event's own wins, if it has the tree at all.
                match trees.iter_mut().find(|own| own.identity == tree.identity) {
                    Some(own)
                        if !own.is_in_its_own_worktree()
                            && tree.is_in_its_own_worktree()
                            && own.dir != tree.dir =>
                    {
                        *own = tree;
                    }
                    Some(_) => {}
                    None => trees.push(tree),
                }
            }
            project = project.or_else(|| root(repository)).or(Some(start));
        }
        trees.sort_by_key(|tree| tree.identity.components().count());
        let project = project.unwrap_or(real_cwd);
        let user = Self::user(env, &project).into_iter().filter(|tree| tree.presence != Presence::Absent);
        (user.chain(trees).collect(), project)
    }

    fn above(env: &Env, folder: &Path, repository: Option<&Repository>) -> Vec<Self> {
        let top = repository.map_or(folder, |repository| &repository.root);
        let holders = folder.ancestors().take_while(|holder| holder.starts_with(top));
        let candidates = holders.flat_map(|holder| {
            [Layout::Tenter, Layout::Scorpiox].map(|layout| {
                Self::project(env, holder, layout, repository).or_the_main_worktrees(repository)
            })
        });
        // Deleting a pinned tree is a change like any other: it switches nothing off.
        candidates
            .filter(|tree| tree.presence != Presence::Absent || matches!(tree.approval, Ok(Some(_))))
            .collect()
    }

    pub fn exists(&self) -> bool {
        Presence::of(&self.dir, 1) == Presence::There
    }

    fn is_in_its_own_worktree(&self) -> bool {
        self.presence != Presence::Absent && self.dir.parent().and_then(Path::parent) == Some(&self.workdir)
    }

    pub fn is_live(&self) -> bool {
        matches!(self.approval, Ok(Some(Approval::Live)))
    }

    pub fn trust(&self) -> Result<&Trust, Problem> {
        self.trust.as_ref().map_err(Clone::clone)
    }

    /// The copy of the last approved version, if the tree is pinned.
    pub fn last_copy(&self) -> Option<PathBuf> {
        match (&self.trust, &self.approval) {
            (Ok(trust), Ok(Some(Approval::Pinned { versions }))) => trust.last_copy(versions),
            _ => None,
        }
    }

    pub fn access(&self) -> &Access {
        self.access.get_or_init(|| match (&self.approval, self.last_copy()) {
            (Err(problem), _) => Access::Unknown(problem.clone()),
            (Ok(Some(Approval::Live)), _) => Access::Live,
            (Ok(Some(Approval::Pinned { versions })), Some(copy)) => {
                let seen = self.trust.as_ref().ok().and_then(|trust| trust.version_in(&self.dir).ok());
                // A folder that is gone is not the empty tree that was once approved, unless that was the last.
                let is_current =
                    |seen: &Seen| self.presence == Presence::There || copy.ends_with(&seen.version);
                if let Some(seen) = seen.filter(|seen| versions.contains(&seen.version) && is_current(seen)) {
                    self.seen.get_or_init(|| seen);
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

    /// The folder that scripts are started from: for a pinned tree, a copy that no checkout touches.
    pub fn steady_dir(&self) -> &Path {
        let (Access::Pinned, Some(seen), Ok(trust)) = (self.access(), self.seen.get(), &self.trust) else {
            return self.running_dir();
        };
        self.working_copy.get_or_init(|| {
            // Where the project cannot be written to, a copy in the state folder will do.
            let stored = || {
                [Some(trust.copy(&seen.version)), self.last_copy()]
                    .into_iter()
                    .flatten()
                    .find(|copy| copy.is_dir())
            };
            trust.working_copy(&self.dir, seen).ok().or_else(stored).unwrap_or_else(|| self.dir.clone())
        })
    }

    /// The folder that holds the version which runs.
    pub fn running_dir(&self) -> &Path {
        match self.access() {
            Access::Changed(copy) => copy,
            _ => &self.dir,
        }
    }

    /// False only if no version that could run has scripts for `event`.
    pub fn may_serve(&self, event: &str) -> bool {
        let absent = |path: PathBuf| path.symlink_metadata().is_err_and(|error| files::is_missing(&error));
        let serves = |dir: &Path| !absent(dir.join(event)) || !absent(dir.join("all"));
        matches!(self.presence, Presence::Dangling(_) | Presence::NoFolder)
            || serves(&self.dir)
            || self.last_copy().is_some_and(|copy| serves(&copy))
    }

    /// Why it has no folder, though there is something in its place or it is trusted.
    pub fn flaw(&self, env: &Env) -> Option<Problem> {
        let name = |path| text::one_line(&env.pretty(path), 300);
        let (cause, mend) = match &self.presence {
            Presence::Dangling(link) => {
                (format!("{} is a link to nothing", name(link)), "mend or remove the link")
            }
            Presence::NoFolder => {
                (format!("{} is not a folder", name(&self.dir)), "put the folder in its place")
            }
            Presence::Absent if self.is_live() => (
                format!("{} is trusted but is not there", name(&self.dir)),
                "bring it back, or forget it with `tenter untrust`",
            ),
            Presence::There | Presence::Absent => return None,
        };
        let effect = if self.last_copy().is_some() {
            "its last approved version runs"
        } else {
            "none of its scripts runs"
        };
        Some(Problem::new(format!("{cause}, so {effect}"), mend))
    }

    /// How many gates of `events` can run from here under `agent`. One on trial stops nothing.
    pub fn count_gates(&self, agent: &str, events: &[&str]) -> usize {
        if matches!(self.access(), Access::Untrusted | Access::Unknown(_)) {
            return 0;
        }
        let narrowing = Narrowing::for_agent(agent);
        let find = |event: &&str| script::find(self, self.running_dir(), event, &narrowing);
        let gates = events.iter().flat_map(find).flatten().filter(|script| script.mode == Mode::Sync);
        gates.filter(|gate| !gate.is_windows_only() && !gate.options().on_trial).count()
    }

    /// Why the folder's scripts do not run as they stand.
    pub fn obstacle(&self, env: &Env) -> Option<Problem> {
        let name = |path| text::one_line(&env.pretty(path), 300);
        let mend = || format!("review and approve it with `tenter trust` in {}", name(&self.workdir));
        match self.access() {
            _ if matches!(self.presence, Presence::Dangling(_) | Presence::NoFolder) => self.flaw(env),
            Access::Untrusted if inventory::has_scripts(&self.dir) => Some(Problem::new(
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

    pub fn notice(&self, env: &Env) -> Option<String> {
        self.obstacle(env)
            .or_else(|| self.flaw(env))
            .map(|problem| format!("Tenter: {}.", problem.sentence()))
    }
}
