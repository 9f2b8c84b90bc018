//! How many gates are in force. One on trial stops nothing, and does not count.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::script::{self, Narrowing, Script};
use super::trust::TOKEN_FILE;
use super::{Access, Tree, shown};
use crate::adapter::Agent;
use crate::agents;
use crate::config::{Env, Repository};
use crate::event::{CATALOG, Mode};
use crate::os::changes::Changes;
use crate::os::files;
use crate::problem::Problem;

/// The gates of all agents, each by its path in its tree.
#[derive(Default)]
pub struct Gates(Vec<PathBuf>);

impl Gates {
    /// Those of the user's tree, which are the same in every folder.
    pub fn own(env: &Env) -> Self {
        Tree::user(env, Path::new("")).map(|tree| Self::of([&tree])).unwrap_or_default()
    }

    pub fn of_projects(env: &Env, cwd: &Path) -> Self {
        let cwd = files::resolve(&files::respell(cwd));
        let trees = Tree::above(env, &cwd, Repository::containing(&cwd).as_ref());
        Self::of(trees.iter().filter(|tree| tree.has_a_version()))
    }

    /// Those of the projects of `cwd`, or else the user's own. `None` unless `changes` will tell
    /// when they are others.
    pub fn followed(
        env: &Env,
        cwd: Option<&Path>,
        key: &str,
        changes: &mut Changes,
    ) -> Option<Self> {
        let has_scripts = |folder: &Path| !folder.ends_with("hooks/logs");
        let Some(cwd) = cwd else {
            changes.follow(key, &env.config_dir().ok()?.join("hooks"), has_scripts)?;
            return Some(Self::own(env));
        };
        for base in cwd.ancestors() {
            for sign in ["HEAD", TOKEN_FILE] {
                changes.follow_name(key, &base.join(".git").join(sign))?;
            }
        }
        let repository = Repository::containing(cwd);
        for tree in Tree::candidates(env, cwd, repository.as_ref()) {
            changes.follow(key, &tree.dir, has_scripts)?;
            changes.follow(key, &tree.identity, has_scripts)?;
            changes.follow(key, tree.trust().ok()?.folder(), |_| false)?;
        }
        // They are read only now, so that no change falls in between.
        let trees = Tree::above(env, cwd, repository.as_ref());
        let mut versions = trees.iter().flat_map(Tree::after_the_main_worktrees);
        // A checkout that is under way may end without another change to the tree.
        versions
            .all(|tree| !matches!(tree.access(), Access::Changed(_) | Access::Unknown(_)))
            .then(|| Self::of(trees.iter().filter(|tree| tree.has_a_version())))
    }

    /// Those that may run.
    pub fn of<'a>(trees: impl IntoIterator<Item = &'a Tree>) -> Self {
        let trees = trees.into_iter().filter(|tree| tree.may_run());
        Self(trees.flat_map(|tree| Self::once_trusted(tree).0).collect())
    }

    fn once_trusted(tree: &Tree) -> Self {
        let narrowing = Narrowing { names: [None; 3], any_kind: true, any_agent: true };
        let find = |version: &Tree| -> Vec<_> {
            let root = version.running_dir();
            let counts = version.may_run() || version.dir == tree.dir;
            let entries = files::entries(root).filter(|_| counts);
            let names: Vec<_> =
                entries.map(|entry| entry.file_name().to_ascii_lowercase()).collect();
            let events = CATALOG.iter().filter(|event| names.iter().any(|name| name == event.name));
            let found =
                events.flat_map(|event| script::find(version, root, event.name, &narrowing));
            found.flatten().collect()
        };
        let mut inherited = tree.in_the_main_worktree().map(find).unwrap_or_default();
        tree.keep_inherited(&mut inherited, |script| script);
        let counts = |gate: &Script| {
            gate.mode == Mode::Sync && !gate.is_windows_only() && !gate.options().on_trial
        };
        let gates = find(tree).into_iter().chain(inherited).filter(counts);
        Self(gates.map(|gate| gate.inside().to_owned()).collect())
    }

    /// How many of them see one of `events` under `agent`.
    pub fn count(&self, agent: &Agent, events: &[&str]) -> usize {
        let is_anothers =
            |name: &OsStr| agents::ALL.iter().any(|it| name == it.name && name != agent.name);
        let applies = |gate: &&PathBuf| {
            let mut folders = gate.parent().into_iter().flatten();
            folders.next().is_some_and(|event| events.iter().any(|it| event == *it))
                && !folders.any(is_anothers)
        };
        self.0.iter().filter(applies).count()
    }
}

/// How many gates apply to `agent` in `cwd`.
pub fn gates_in(env: &Env, agent: &Agent, cwd: &Path) -> usize {
    let all = (!env.is_off()).then(|| [Gates::own(env), Gates::of_projects(env, cwd)]);
    all.iter().flatten().map(|gates| gates.count(agent, &agent.events())).sum()
}

/// The first of `trees` that has gates, and that the user has neither approved nor declined.
pub fn awaiting_trust(env: &Env, trees: &[Tree], agent: &Agent) -> Option<Problem> {
    let tree = trees.iter().find(|tree| {
        matches!(tree.approval, Ok(None))
            && tree.trust.as_ref().is_ok_and(|trust| !trust.is_declined())
            && Gates::once_trusted(tree).count(agent, &agent.events()) > 0
    })?;
    let cause = format!("{} is not trusted, so its gates do not run", shown(env, &tree.dir));
    let hint = "approve them with `tenter trust`, or work without them after `tenter untrust`";
    Some(Problem::new(cause, hint))
}
