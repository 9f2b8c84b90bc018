//! Works out how the hooks in Claude Code's settings move into a tree.

mod entry;
mod exposure;
mod plan;
mod settings;
mod stub;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::connect::Site;
use crate::os::files;
use crate::problem::Problem;
use entry::ImportedHook;

pub use entry::ListedHook;
pub use plan::{Import, other_readers};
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
            bail!(Problem::new(cause, "put the file itself there"));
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
        for entry in sources.iter_mut().flat_map(|source| &mut source.entries) {
            if entry.hook.as_ref().is_ok_and(|hook| other.hooks().any(|twin| twin.is_same_as(hook)))
            {
                let file = env.pretty(&other.path);
                entry.hook = Err(format!(
                    "it is also in {file} and would fire twice; remove one, and import again"
                ));
            }
        }
    }
    keep_back_rivals(&mut sources);
    Ok(sources)
}

/// One stub cannot stand for two entries of which only one blocks when it fails.
fn keep_back_rivals(sources: &mut [SettingsFile]) {
    let all: Vec<ImportedHook> = sources.iter().flat_map(SettingsFile::hooks).cloned().collect();
    let has_rival = |hook: &ImportedHook| {
        all.iter().any(|twin| twin.is_same_as(hook) && twin.fails_closed != hook.fails_closed)
    };
    for entry in sources.iter_mut().flat_map(|source| &mut source.entries) {
        if entry.hook.as_ref().is_ok_and(has_rival) {
            entry.hook =
                Err("it is there with and without `onFailure`; make them alike, and import again"
                    .to_owned());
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
