//! Where a path lies: in the project, in scratch space, or elsewhere.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::made;
use crate::config::{Env, Repository};
use crate::os::real_paths::RealPaths;
use crate::text::{Names, lists};

const TEMPORARY: Names =
    "/tmp /var/tmp /private/tmp /private/var/tmp /private/var/folders /dev/shm";
/// Package managers and build tools fill these again. On a Mac, `/var` is in `/private`.
const SYSTEM_CACHES: Names =
    "/var/cache /var/lib/apt/lists /private/var/cache /private/var/lib/apt/lists";
const HOME_CACHES: Names = ".npm .m2/repository .gradle/caches .cargo/registry .cargo/git \
    go/pkg/mod .bun/install/cache .pnpm-store .local/share/pnpm/store .nuget/packages \
    Library/Caches Library/Developer/Xcode/DerivedData AppData/Local/Temp";

/// Its methods take real paths, which `real` gives.
pub struct Places<'a> {
    pub env: &'a Env,
    pub project: PathBuf,
    /// Each agent's globs for its credentials, and for its hook settings.
    pub agents: Vec<[Names; 2]>,
    pub real: RealPaths,
    home: OnceCell<Option<PathBuf>>,
    /// Whether each folder that was asked about is in another worktree of the project.
    in_a_worktree: RefCell<HashMap<PathBuf, bool>>,
}

impl<'a> Places<'a> {
    pub fn new(env: &'a Env, project: PathBuf, agents: Vec<[Names; 2]>) -> Self {
        let (real, home, in_a_worktree) = Default::default();
        Self { env, project, agents, real, home, in_a_worktree }
    }

    fn home(&self) -> Option<&Path> {
        self.home.get_or_init(|| Some(self.real.of(self.env.home().ok()?))).as_deref()
    }

    /// The repository's other worktrees count. The home folder is no project.
    pub fn is_in_the_project(&self, path: &Path) -> bool {
        if path.starts_with(&self.project) {
            return !self.home().is_some_and(|home| home.starts_with(&self.project));
        }
        let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(path);
        *self.in_a_worktree.borrow_mut().entry(folder.to_owned()).or_insert_with(|| {
            Repository::of_project(self.env, folder)
                .is_some_and(|it| it.identity == Repository::identity_of(self.env, &self.project))
        })
    }

    /// Whether it is inside the project, and is neither its history nor a glob for all of it.
    pub fn is_among_the_contents(&self, path: &Path) -> bool {
        let top = path.strip_prefix(&self.project).ok().and_then(|rest| rest.iter().next());
        top.is_some_and(|top| !lists(".git * .* **", &top.to_string_lossy().to_lowercase()))
            && self.is_in_the_project(path)
    }

    /// Whether it is outside the project, in a temporary folder or a cache.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let in_home = self.home().and_then(|home| path.strip_prefix(home).ok());
        let holds_home = |folder: &Path| self.home().is_some_and(|home| home.starts_with(folder));
        let is_in = |folder: &Path| {
            path.strip_prefix(folder).is_ok_and(|rest| rest != "" && rest != "*")
                && !(holds_home(folder) && (in_home.is_some() || holds_home(path)))
        };
        let own = ["TMPDIR", "TEMP"].into_iter().filter_map(|name| self.env.var(name));
        let mut own = own.map(|folder| self.real.of(folder.as_ref())).filter(|it| it.has_root());
        let is_among = |names: Names, path: &Path| names.split(' ').any(|it| path.starts_with(it));
        let is_scratch = TEMPORARY.split(' ').any(|folder| is_in(folder.as_ref()))
            || own.any(|folder| is_in(&folder))
            || is_among(SYSTEM_CACHES, path)
            || in_home.is_some_and(|rest| is_among(HOME_CACHES, rest))
            || in_home.unwrap_or(path).iter().any(|it| made::is_made_folder(&it.to_string_lossy()));
        is_scratch
            && !self.project.starts_with(path)
            && !self.is_in_the_project(path)
            && !self.holds_settings(path)
    }

    /// A variable may have moved an agent's settings, or Tenter's, into a temporary folder.
    fn holds_settings(&self, path: &Path) -> bool {
        let globs = self.agents.iter().flatten().flat_map(|globs| globs.split_whitespace());
        let names = globs.filter_map(|glob| Some(glob.strip_prefix('$')?.split_once('/')?.0));
        let own =
            [self.env.config_dir(), self.env.state_dir()].into_iter().flatten().map(Path::to_owned);
        let folders = names.filter_map(|name| self.env.var_os(name)).map(PathBuf::from).chain(own);
        folders.map(|it| self.real.of(&it)).any(|it| path.starts_with(&it) || it.starts_with(path))
    }
}
