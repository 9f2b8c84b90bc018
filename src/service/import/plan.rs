//! All that an import will change, worked out before anything is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{PERSONAL_ENDING, SettingsFile, Stub};
use crate::adapter::Agent;
use crate::config::{Env, Repository};
use crate::connect::Change;
use crate::connect::formats::{Leftovers, line};
use crate::hooks::tree::{Tree, edit};
use crate::os::files;
use crate::problem::Problem;
use crate::service::setup::connections;
use crate::{agents, text};

pub struct Import {
    pub tree: Tree,
    pub sources: Vec<SettingsFile>,
    pub stubs: Vec<Stub>,
    /// What connects Claude Code, if it is not yet.
    pub connection: Option<Vec<Change>>,
    /// Needed if some stubs are to stay out of git.
    ignore_file: Option<PathBuf>,
}

impl Import {
    /// Of the project's hooks, or the `user`'s own. A new connection would call `binary`.
    pub fn plan(env: &Env, binary: &Path, user: bool) -> Result<Self> {
        let cwd = env.cwd()?;
        let root = Repository::project_of(env, &cwd);
        let site = agents::find("claude")?.site(env, binary, (!user).then_some(&root));
        let folder = super::project_folder(&cwd, &root);
        let sources = super::read(&site, folder)?;
        let tree = if user { Tree::user(env, &cwd)? } else { edit::tree_in(env, folder) };
        let stubs = super::stubs(&sources, &tree.dir);
        for stub in &stubs {
            edit::check_script(&tree, &stub.path, stub.script.as_bytes(), false)?;
        }
        let connected = connections::connected_agents_at(env, site.project)?;
        let must_connect = !stubs.is_empty() && connected.iter().all(|it| it.name != site.name);
        let connection = must_connect.then(|| site.plan_connect()).transpose()?;
        let ignore_file = stubs.iter().any(Stub::is_personal).then(|| ignore_file(&tree.dir));
        Ok(Self { ignore_file: ignore_file.transpose()?, tree, sources, stubs, connection })
    }

    /// The settings that lose hooks.
    pub fn changed(&self) -> impl Iterator<Item = &SettingsFile> {
        self.sources.iter().filter(|source| source.hooks().next().is_some())
    }

    /// Makes the hooks run through Tenter, and returns the stubs' paths. Only then may they be
    /// stripped from the settings, so that a failure leaves no hook switched off.
    pub fn add(&self, env: &Env) -> Result<Vec<PathBuf>> {
        self.ignore_file.as_deref().map(keep_out_of_git).transpose()?;
        let add = |Stub { path, script, mode, .. }: &Stub| {
            edit::add_script(&self.tree.anew(env)?, path, script.as_bytes(), false, *mode)
        };
        let paths = self.stubs.iter().map(add).collect::<Result<_>>()?;
        self.connection.iter().flatten().try_for_each(|change| change.apply(env))?;
        Ok(paths)
    }
}

/// Some agents run the hooks in Claude's settings too, and would lose them.
pub fn other_readers(env: &Env) -> Result<Vec<Problem>> {
    let connected = connections::connected_agents(env)?;
    let loses_them = |agent: &&Agent| {
        let has_folder = |home: &Path| home.join(format!(".{}", agent.name)).is_dir();
        text::lists(agent.borrows.0, "claude")
            && (agent.is_installed(env) || env.home().is_ok_and(has_folder))
            && connected.iter().all(|other| other.name != agent.name)
    };
    let warn = |Agent { name, title, .. }: &Agent| {
        let cause = format!(
            "{title} also runs the hooks in Claude Code's settings, and may lose those that are \
             imported"
        );
        Problem::new(cause, format!("run `tenter connect {name}` to keep them"))
    };
    Ok(agents::ALL.iter().copied().filter(loses_them).map(warn).collect())
}

fn ignore_file(tree: &Path) -> Result<PathBuf, Problem> {
    let path = tree.with_file_name(".gitignore");
    if path.is_symlink() {
        let cause = format!("{} is a link", path.display());
        return Err(Problem::new(cause, "put the file itself there"));
    }
    Ok(path)
}

fn keep_out_of_git(ignore_file: &Path) -> Result<()> {
    let old = files::if_present(fs::read_to_string(ignore_file))?.unwrap_or_default();
    let new = line::add(&old, &format!("*{PERSONAL_ENDING}"), &mut Leftovers::new());
    fs::create_dir_all(ignore_file.parent().unwrap_or(ignore_file))
        .and_then(|()| fs::write(ignore_file, new))
        .with_context(|| format!("cannot write {}", ignore_file.display()))
}
