//! Which hook trees apply to a folder, and which version of each may run.

mod access;
mod count;
pub mod edit;
pub mod interpreter;
pub mod inventory;
pub mod launcher;
pub mod options;
pub mod script;
mod syntax;
pub mod trust;
pub mod windows_programs;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{Env, Repository};
use crate::os::files;
use crate::problem::Problem;
use trust::{Approval, Ledger, Seen, Trust};

pub use access::{Access, shown};
pub use count::{Gates, awaiting_trust, gates_in};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    User,
    Tenter,
    Scorpiox,
}

impl Layout {
    /// The folder in a project that contains `hooks/` and `sessions/`.
    pub fn folder(self) -> Option<&'static str> {
        match self {
            Self::User => None,
            Self::Tenter => Some(".tenter"),
            Self::Scorpiox => Some(".scorpiox"),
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
    /// The worktree that `dir` is in.
    repository: Option<Repository>,
    /// Its path in the repository's main worktree.
    identity: PathBuf,
    presence: Presence,
    trust: Result<Trust, Problem>,
    approval: Result<Option<Approval>, Problem>,
    looked: Looked,
}

/// What is found out about a tree when it is first needed.
#[derive(Debug, Default, Clone)]
struct Looked {
    access: OnceCell<Access>,
    /// What a pinned tree's folder contains, once it has been looked at.
    seen: OnceCell<Seen>,
    working_copy: OnceCell<PathBuf>,
    /// A live tree's ledger, before and after its folder has been looked at.
    last_ledger: OnceCell<Option<Ledger>>,
    ledger: OnceCell<Ledger>,
    ledger_file: OnceCell<PathBuf>,
    main: OnceCell<Option<Box<Tree>>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Presence {
    /// A folder that cannot be looked into counts, as it may contain gates.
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
fn has_only_logs(dir: &Path) -> bool {
    files::entries(dir).map(|entry| entry.file_name()).eq(["logs"])
}

impl Tree {
    /// The user's tree, whether or not it exists.
    pub fn user(env: &Env, workdir: &Path) -> Result<Self, Problem> {
        let dir = env.config_dir()?.join("hooks");
        let trust = Err(Problem::new("the user tree needs no approval", ""));
        let tree =
            Self::new(Layout::User, [dir.clone(), dir, workdir.to_owned()], None, trust, Ok(None));
        Ok(Self { looked: Looked { access: Access::Own.into(), ..Looked::default() }, ..tree })
    }

    fn new(
        layout: Layout,
        [dir, identity, workdir]: [PathBuf; 3],
        repository: Option<Repository>,
        trust: Result<Trust, Problem>,
        approval: Result<Option<Approval>, Problem>,
    ) -> Self {
        let presence = Presence::of(&dir, if layout == Layout::User { 3 } else { 2 });
        let looked = Looked::default();
        Self { layout, dir, workdir, repository, identity, presence, trust, approval, looked }
    }

    /// The project tree that `base` has or would have. `base` must be a real path.
    pub fn project(
        env: &Env,
        base: &Path,
        layout: Layout,
        repository: Option<&Repository>,
    ) -> Self {
        let inside = Path::new(layout.folder().unwrap_or_default()).join("hooks");
        let in_main = repository
            .and_then(|repo| Some(repo.identity.join(base.strip_prefix(&repo.root).ok()?)));
        let identity = in_main.as_deref().unwrap_or(base).join(&inside);
        let trust = Trust::of(env, &identity, in_main.as_deref().unwrap_or(base), repository);
        let approval = trust.as_ref().map_err(Clone::clone).and_then(Trust::approval);
        let paths = [base.join(inside), identity, base.to_owned()];
        Self::new(layout, paths, repository.cloned(), trust, approval)
    }

    /// The same tree as it is now. Adding a script changes what is approved.
    pub fn anew(&self, env: &Env) -> Result<Self, Problem> {
        let Some(base) = self.dir.ancestors().nth(2).filter(|_| self.layout != Layout::User) else {
            return Self::user(env, &self.workdir);
        };
        Ok(Self::project(env, base, self.layout, Repository::containing(base).as_ref()))
    }

    /// The same tree, with its folder still to be looked at.
    pub fn unseen(&self) -> Self {
        if self.is_live() { self.at(&self.dir, self.repository.clone()) } else { self.clone() }
    }

    fn at(&self, dir: &Path, repository: Option<Repository>) -> Self {
        let paths = [dir.to_owned(), self.identity.clone(), self.workdir.clone()];
        Self::new(self.layout, paths, repository, self.trust.clone(), self.approval.clone())
    }

    /// For a tree in a linked worktree: that of the main one, with its scripts running here.
    pub fn in_the_main_worktree(&self) -> Option<&Self> {
        let find = || {
            let own = self.repository.as_ref().filter(|_| self.dir != self.identity)?;
            let main = self
                .at(&self.identity, Some(Repository { root: own.identity.clone(), ..own.clone() }));
            (main.presence != Presence::Absent || main.has_a_waiting_change())
                .then(|| Box::new(main))
        };
        self.looked.main.get_or_init(find).as_deref()
    }

    pub fn after_the_main_worktrees(&self) -> impl Iterator<Item = &Self> {
        self.in_the_main_worktree().into_iter().chain([self])
    }

    /// Whether it is live, has been looked at in this worktree, and has a change that waits.
    fn has_a_waiting_change(&self) -> bool {
        self.last_ledger().is_some() && matches!(self.access(), Access::Changed(_))
    }

    /// In a worktree whose branch does not have the tree, the main worktree's applies.
    fn or_the_main_worktrees(self) -> Self {
        let is_lacking = || self.presence == Presence::Absent || has_only_logs(&self.dir);
        if self.dir == self.identity || !is_lacking() || self.has_a_waiting_change() {
            return self;
        }
        self.in_the_main_worktree().cloned().unwrap_or(self)
    }

    /// In running order: the user's, then the projects' from the outermost.
    pub fn find(env: &Env, cwd: &Path, start: &Path) -> Vec<Self> {
        let mut trees = Self::find_with_project(env, cwd, start).0;
        trees.retain(Self::has_a_version);
        trees
    }

    fn has_a_version(&self) -> bool {
        self.presence != Presence::Absent || self.last_copy().is_some()
    }

    /// Returns the live trees that apply, once their changes have been judged.
    pub fn judge_live(env: &Env, cwd: &Path, start: &Path) -> Vec<PathBuf> {
        let trees = Self::find_with_project(env, cwd, start).0;
        let all = trees.iter().flat_map(Self::after_the_main_worktrees);
        all.filter(|tree| tree.is_live()).map(|tree| (tree.access(), tree.dir.clone()).1).collect()
    }

    /// Also gives the project, and the live trees whose folder is not there.
    pub fn find_with_project(env: &Env, cwd: &Path, start: &Path) -> (Vec<Self>, PathBuf) {
        let real_cwd = files::resolve(&files::respell(cwd));
        let repository = Repository::containing(&real_cwd);
        let mut trees = Self::above(env, &real_cwd, repository.as_ref());
        let root = |repository: Option<Repository>| {
            repository.filter(|it| it.is_a_project(env)).map(|it| it.root)
        };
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
        let user =
            Self::user(env, &project).into_iter().filter(|tree| tree.presence != Presence::Absent);
        (user.chain(trees).collect(), project)
    }

    /// Each tree that could apply to `folder`.
    fn candidates<'a>(
        env: &'a Env,
        folder: &'a Path,
        repository: Option<&'a Repository>,
    ) -> impl Iterator<Item = Self> + use<'a> {
        let top = repository.map_or(folder, |repository| &repository.root);
        let holders = folder.ancestors().take_while(move |base| base.starts_with(top));
        holders.flat_map(move |base| {
            [Layout::Tenter, Layout::Scorpiox].map(|it| Self::project(env, base, it, repository))
        })
    }

    fn above(env: &Env, folder: &Path, repository: Option<&Repository>) -> Vec<Self> {
        let candidates = Self::candidates(env, folder, repository).map(Self::or_the_main_worktrees);
        // Deleting a tree is a change like any other.
        candidates
            .filter(|tree| {
                tree.presence != Presence::Absent || matches!(tree.approval, Ok(Some(_)))
            })
            .collect()
    }

    pub fn exists(&self) -> bool {
        Presence::of(&self.dir, 1) == Presence::There
    }

    fn is_in_its_own_worktree(&self) -> bool {
        (self.presence != Presence::Absent || self.has_a_waiting_change())
            && self.dir.parent().and_then(Path::parent) == Some(&self.workdir)
    }

    /// Where git locks the index, if scripts have been taken from a live tree's own folder.
    pub fn git_dir(&self) -> Option<PathBuf> {
        self.repository
            .as_ref()
            .filter(|_| self.looked.access.get() == Some(&Access::Live))
            .map(Repository::git_dir)
    }
}
