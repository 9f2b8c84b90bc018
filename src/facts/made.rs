//! The folders and files that tools keep for themselves.

use std::path::Path;

use crate::text::{Names, lists};

const VERSION_CONTROL: Names = ".git .hg .jj .svn .bzr .pijul .sl _darcs .fslckout _FOSSIL_";
/// What is in them was fetched or built, wherever they are.
const FOLDERS: Names = "node_modules site-packages __pycache__ .venv .tox .mypy_cache \
    .pytest_cache .ruff_cache .gradle .terraform .next .cache Pods";
/// Each marks the folder that holds it as a cache or a virtual environment.
const MARKERS: Names = "CACHEDIR.TAG pyvenv.cfg";
/// These are a tool's only where the project ignores them.
const IGNORED_FOLDERS: Names = "target build dist out coverage htmlcov obj .build .turbo \
    DerivedData _build .nuxt .output .svelte-kit .astro .nyc_output .dart_tool .eggs .zig-cache \
    zig-out bower_components test-results playwright-report storybook-static";
const IGNORED_ENDINGS: Names = ".pyc .o .class .log .tmp .pid .lock .swp ~ .DS_Store .coverage \
    .tsbuildinfo .eslintcache -wal -shm .so .dylib .dll .exe .js.map";

pub fn is_version_control(name: &str) -> bool {
    lists(VERSION_CONTROL, name)
}

pub fn is_made_folder(name: &str) -> bool {
    lists(FOLDERS, name)
}

/// Whether a folder of this name is a tool's, at least where the project ignores it.
pub fn is_usually_made(name: &str) -> bool {
    is_made_folder(name)
        || lists(IGNORED_FOLDERS, name)
        || name.ends_with("cache")
        || name.ends_with(".egg-info")
}

pub fn is_marker(name: &str) -> bool {
    lists(MARKERS, name)
}

/// Whether a tool can make this folder again.
pub fn can_be_rebuilt(folder: &Path, is_ignored: bool) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    is_made_folder(&name)
        || (is_ignored && is_usually_made(&name))
        || MARKERS.split(' ').any(|marker| folder.join(marker).exists())
}

/// Whether an ignored file of this name holds nothing that anyone would miss.
pub fn is_scrap(name: &[u8]) -> bool {
    IGNORED_ENDINGS.split_whitespace().any(|ending| name.ends_with(ending.as_bytes()))
}
