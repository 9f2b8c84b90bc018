//! Tells the places that last from those that a package manager or the system clears.

use std::fs;
use std::path::{Path, PathBuf};

use super::file_name;
use crate::config::Env;
use crate::connect::Version;
use crate::os::files;
use crate::text::Names;

const CACHE_VARIABLES: Names =
    "XDG_CACHE_HOME UV_CACHE_DIR npm_config_cache NPM_CONFIG_CACHE BUN_INSTALL_CACHE_DIR";
const CACHE_NAMES: [&str; 4] = ["_npx", ".cache", "Caches", "npm-cache"];

/// Why a path may not last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Risk {
    #[strum(to_string = "a cache, which may be cleared")]
    Cache,
    #[strum(to_string = "a temporary folder, which may be cleared")]
    Temporary,
    #[strum(to_string = "a build folder, which may be cleared")]
    Build,
    #[strum(to_string = "a folder of dependencies, which an install may replace")]
    Dependencies,
    #[strum(to_string = "the folder of one version, which an upgrade may remove")]
    Versioned,
}

pub fn risk_of(env: &Env, binary: &Path) -> Option<Risk> {
    let real = files::resolve(binary);
    let (named, behind) = (folders_above(env, binary), folders_above(env, &real));
    let cleared = |folders: &[&Path]| folders.iter().find_map(|folder| clearing(env, folder));
    let versioned = |folders: &[&Path]| {
        folders.iter().any(|folder| is_versioned(folder)).then_some(Risk::Versioned)
    };
    // Whoever made a link to a build or to one version keeps it up to date. Nobody does so for a
    // cache.
    let cleared_behind =
        || cleared(&behind).filter(|_| !behind.iter().any(|folder| is_cargos(folder)));
    // npm's global folder belongs to one version of Node, even where a link hides that.
    let node_behind =
        || versioned(&behind).filter(|_| behind.iter().any(|folder| is_npms_global(folder)));
    let dependencies = || named.iter().any(|folder| is_for_dependencies(env, folder));
    cleared(&named)
        .or_else(cleared_behind)
        .or_else(|| dependencies().then_some(Risk::Dependencies))
        .or_else(|| versioned(&named))
        .or_else(node_behind)
}

/// Another path to the same program, in a place that lasts: Homebrew's `opt`, or a link on `PATH`.
pub fn lasting_name_of(env: &Env, binary: &Path) -> Option<PathBuf> {
    let real = binary.canonicalize().ok()?;
    let homebrew = real.ancestors().find(|folder| is_named(folder, "Cellar")).and_then(|cellar| {
        let formula = real.strip_prefix(cellar).ok()?.iter().next()?;
        Some(cellar.with_file_name("opt").join(formula).join("bin"))
    });
    let path = env.var_os("PATH").unwrap_or_default();
    let folders = homebrew.into_iter().chain(std::env::split_paths(&path));
    let mut names = folders.filter(|it| it.is_absolute()).map(|folder| folder.join(file_name()));
    names
        .find(|name| name.canonicalize().is_ok_and(|it| it == real) && risk_of(env, name).is_none())
}

/// Leaves out those that contain the state folder too: a copy there would last no longer.
fn folders_above<'a>(env: &Env, path: &'a Path) -> Vec<&'a Path> {
    let state =
        env.state_dir().map(|state| [state.to_owned(), files::resolve(state)]).unwrap_or_default();
    let is_above_state = |folder: &Path| state.iter().any(|state| state.starts_with(folder));
    path.ancestors().skip(1).filter(|folder| !is_above_state(folder)).collect()
}

fn clearing(env: &Env, folder: &Path) -> Option<Risk> {
    let real = files::resolve(folder);
    let is = |other: &Path| other.is_absolute() && files::resolve(other) == real;
    // uv tags every venv as a cache, those of `uv tool install` included.
    let is_tagged = folder.join("CACHEDIR.TAG").exists() && !is_venv(folder);
    let mut caches = CACHE_VARIABLES.split(' ').filter_map(|name| env.var_os(name));
    if is_cargos(folder) {
        Some(Risk::Build)
    } else if is_tagged
        || CACHE_NAMES.iter().any(|name| is_named(folder, name))
        || caches.any(|cache| is(cache.as_ref()))
    {
        Some(Risk::Cache)
    } else {
        (is(&std::env::temp_dir()) || is("/tmp".as_ref())).then_some(Risk::Temporary)
    }
}

/// Cargo tags its target folder only if it has made that folder itself.
fn is_cargos(folder: &Path) -> bool {
    let tag = files::read_regular(&folder.join("CACHEDIR.TAG"), 1024).unwrap_or_default();
    String::from_utf8_lossy(&tag).contains("created by cargo")
        || folder.join(".cargo-lock").exists()
}

/// A project's own, and the stores of pnpm, Yarn and Bun.
fn is_for_dependencies(env: &Env, folder: &Path) -> bool {
    let is_project = |parent: &Path| {
        env.home().ok() != Some(parent)
            && [".git", "pyproject.toml"].iter().any(|mark| parent.join(mark).exists())
    };
    (is_named(folder, "node_modules") && !folder.ancestors().any(is_npms_global))
        || (is_venv(folder) && folder.parent().is_some_and(is_project))
}

/// `PREFIX/lib/node_modules`, or on Windows `PREFIX/node_modules`, where `PREFIX` has the command.
fn is_npms_global(folder: &Path) -> bool {
    let Some(parent) = folder.parent().filter(|_| is_named(folder, "node_modules")) else {
        return false;
    };
    let command = if is_named(parent, "lib") {
        parent.with_file_name("bin").join("tenter")
    } else {
        parent.join("tenter.cmd")
    };
    fs::symlink_metadata(command).is_ok()
}

/// As in Homebrew's Cellar, the Nix store, nvm and pyenv. mise and asdf also allow `22` and
/// `latest`. A release's unpacked archive has no version in its name.
fn is_versioned(folder: &Path) -> bool {
    let manages =
        |parent: &Path| ["mise", "asdf", ".asdf"].iter().any(|name| is_named(parent, name));
    folder.file_name().is_some_and(|name| Version::find_in(&name.to_string_lossy()).is_some())
        || (is_named(folder, "installs") && folder.parent().is_some_and(manages))
        || (folder.join("THIRD-PARTY-NOTICES").is_file() && folder.join(file_name()).is_file())
}

fn is_venv(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists()
}

fn is_named(folder: &Path, name: &str) -> bool {
    folder.file_name() == Some(name.as_ref())
}
