//! Works out how the hooks in Claude Code's settings move into a tree.

mod entry;
mod exposure;
mod settings;
mod stub;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::setup::connections;
use crate::adapter::Agent;
use crate::config::{Env, Repository};
use crate::connect::formats::{Leftovers, line};
use crate::connect::{Change, Site};
use crate::hooks::tree::{Tree, edit};
use crate::os::files;
use crate::problem::Problem;
use crate::{agents, text};
use entry::ImportedHook;

pub use entry::ListedHook;
pub use settings::SettingsFile;

const SHARED: &str = ".claude/settings.json";
const PERSONAL: &str = ".claude/settings.local.json";
/// Of the stubs that are kept out of git, as their settings are.
const PERSONAL_ENDING: &str = ".local.sh";

pub struct Stub {
    /// Inside the tree.
    pub path: PathBuf,
    pub script: String,
    pub command: String,
    pub mode: u32,
}

impl Stub {
    pub fn is_personal(&self) -> bool {
        self.path.to_string_lossy().ends_with(PERSONAL_ENDING)
    }
}

/// All that an import will change, worked out before anything is.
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
        let folder = project_folder(&cwd, &root);
        let sources = read(&site, folder)?;
        let tree = if user { Tree::user(env, &cwd)? } else { edit::tree_in(env, folder) };
        let stubs = stubs(&sources, &tree.dir);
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
        return Err(Problem::new(cause, "replace the link with the file itself"));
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

/// The nearest folder up to `root` that has settings, else `root`.
fn project_folder<'a>(cwd: &'a Path, root: &'a Path) -> &'a Path {
    let mut folders = cwd.ancestors().take_while(|folder| folder.starts_with(root));
    folders
        .find(|folder| [SHARED, PERSONAL].iter().any(|file| folder.join(file).exists()))
        .unwrap_or(root)
}

/// The settings in `project`, or the user's if that is where `site` is.
fn read(site: &Site, project: &Path) -> Result<Vec<SettingsFile>> {
    let env = site.env;
    let users = vec![env.folder("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json")];
    let projects = vec![project.join(SHARED), project.join(PERSONAL)];
    let are_the_same = files::resolve(&users[0]) == files::resolve(&projects[0]);
    let (paths, others) = match site.project {
        Some(_) if are_the_same => {
            bail!(Problem::usage("these are your own settings, not a project's", "add --user"));
        }
        Some(_) => (projects, users),
        None => (users, if are_the_same { Vec::new() } else { projects }),
    };
    let mut sources = Vec::new();
    for path in paths {
        if site.project.is_some_and(|root| !files::resolve(&path).starts_with(root)) {
            let cause = format!("{} leads out of the project through a link", env.pretty(&path));
            bail!(Problem::new(cause, "replace the link with the file itself"));
        }
        sources.extend(SettingsFile::read(site, &path)?);
    }
    // The last file has the last word.
    if let Some((source, true)) =
        sources.iter().rev().find_map(|source| Some((source, source.disabled?)))
    {
        let cause = format!("`disableAllHooks` is set in {}", env.pretty(&source.path));
        bail!(Problem::new(cause, "remove it first: importing would switch those hooks on"));
    }
    for other in others.iter().filter_map(|path| SettingsFile::read(site, path).ok()?) {
        let file = env.pretty(&other.path);
        let why =
            format!("it is also in {file} and would fire twice; remove one, and import again");
        keep_back(&mut sources, &why, |hook| other.hooks().any(|twin| twin.is_same_as(hook)));
    }
    // One stub cannot stand for two entries of which only one blocks when it fails.
    let all: Vec<ImportedHook> = sources.iter().flat_map(SettingsFile::hooks).cloned().collect();
    let why = "it is there with and without `onFailure`; make them alike, and import again";
    keep_back(&mut sources, why, |hook| {
        all.iter().any(|twin| twin.is_same_as(hook) && twin.fails_closed != hook.fails_closed)
    });
    Ok(sources)
}

fn keep_back(sources: &mut [SettingsFile], why: &str, must_stay: impl Fn(&ImportedHook) -> bool) {
    for entry in sources.iter_mut().flat_map(|source| &mut source.entries) {
        if entry.hook.as_ref().is_ok_and(&must_stay) {
            entry.hook = Err(why.to_owned());
        }
    }
}

/// The stubs for the hooks of `sources`, under names that are free in `tree`.
fn stubs(sources: &[SettingsFile], tree: &Path) -> Vec<Stub> {
    let mut stubs: Vec<Stub> = Vec::new();
    for (hook, source) in distinct_hooks(sources) {
        let is_personal = source.ends_with(PERSONAL) || exposure::is_kept_from_git(source, tree);
        let (ending, mode) =
            (if is_personal { PERSONAL_ENDING } else { ".sh" }, exposure::mode(source, tree));
        for folder in hook.folders() {
            let script = hook.script(folder);
            let candidate = |number: usize| {
                let suffix = if number == 1 { String::new() } else { format!("-{number}") };
                Path::new(folder).join(format!("{}{suffix}{ending}", hook.stem()))
            };
            // The stub of an earlier import is not made twice.
            let is_free = |path: &PathBuf| {
                let there = tree.join(path);
                let is_same = || {
                    there.is_file() && fs::read(&there).is_ok_and(|old| old == script.as_bytes())
                };
                stubs.iter().all(|stub| stub.path != *path)
                    && (there.symlink_metadata().is_err() || is_same())
            };
            let path = (1..usize::MAX).map(candidate).find(is_free).unwrap_or_default();
            stubs.push(Stub { path, script, command: hook.command.clone(), mode });
        }
    }
    stubs
}

/// Each with its settings file. Claude Code runs a command once for an event, however many entries
/// name it, so such entries become one.
fn distinct_hooks(sources: &[SettingsFile]) -> Vec<(ImportedHook, &Path)> {
    let mut hooks: Vec<(ImportedHook, &Path)> = Vec::new();
    for source in sources {
        for hook in source.hooks() {
            match hooks.iter_mut().find(|(known, _)| known.is_same_as(hook)) {
                Some((known, _)) => {
                    known.matchers.extend(hook.matchers.iter().cloned());
                    known.is_async &= hook.is_async;
                    known.timeout = Some(known.time_limit().max(hook.time_limit()));
                }
                None => hooks.push((hook.clone(), &source.path)),
            }
        }
    }
    hooks
}
