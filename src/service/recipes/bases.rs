//! What the copies in a tree were made from, which an update needs to tell the user's edits.
//!
//! A copy from elsewhere says so in its mark. One of a built-in recipe has no mark: it is known by
//! its hash if a release had it, and else by what was kept when it was added.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::origin::Origin;
use super::update::{clean, copy_of};
use super::{Change, Mark, Recipe, built_in};
use crate::config::Env;
use crate::hooks::tree::Tree;
use crate::hooks::tree::trust::Snapshot;
use crate::os::{files, paths};
use crate::text;

const MAX_FETCHED: usize = 100;
const MAX_TREES: usize = 200;

/// Each file that the recipe had when it was copied, with its content then, if that is known.
pub type Bases = BTreeMap<PathBuf, Option<Vec<u8>>>;

fn folder_of_mark(env: &Env, mark: &Mark) -> Result<PathBuf> {
    Ok(env.state_dir()?.join("recipes").join(&mark.content))
}

fn folder_of_tree(env: &Env, tree: &Tree) -> Result<PathBuf> {
    Ok(env.state_dir()?.join("recipe-bases").join(text::digest(&paths::key(&tree.dir), 16)))
}

/// Keeps the recipe as the base of the copies that `change` has brought up to date.
pub fn keep(env: &Env, change: &Change) -> Result<()> {
    let mut bases = change.recipe.files.clone();
    let (folder, most) = if let Some(mark) = &change.recipe.mark {
        (folder_of_mark(env, mark)?, MAX_FETCHED)
    } else {
        bases.retain(|path| !change.behind.iter().any(|behind| behind == path));
        (folder_of_tree(env, &change.tree)?, MAX_TREES)
    };
    for (path, ..) in bases.files() {
        files::remove(&folder.join(path))?;
    }
    bases.write(&folder, true)?;
    let all = files::newest_first(folder.parent().unwrap_or(&folder));
    let mut oldest = all.into_iter().skip(most).filter(|(_, old)| *old != folder);
    Ok(oldest.try_for_each(|(_, old)| fs::remove_dir_all(old))?)
}

/// From this machine's own copy of each version that the marks name, else from its commit.
pub fn of_marked(env: &Env, origin: &Origin, marked: &[(PathBuf, Mark)]) -> Bases {
    let original = |mark: &Mark| {
        let is_it = |files: &Snapshot| files.version().starts_with(&mark.content);
        let kept = Snapshot::read(&folder_of_mark(env, mark).ok()?).ok().filter(is_it);
        kept.or_else(|| Some(origin.fetch(mark.commit.as_deref()).ok()?.files).filter(is_it))
    };
    let (mut versions, mut bases) = (BTreeMap::new(), Bases::new());
    for (path, mark) in marked {
        let version = versions.entry(&mark.content).or_insert_with(|| original(mark));
        bases.insert(path.clone(), version.as_ref().and_then(|it| Some(it.get(path)?.to_vec())));
    }
    // Data has no mark, and neither has a file that the user has removed.
    for (path, base, _) in versions.values().flatten().flat_map(Snapshot::files) {
        bases.entry(path.to_owned()).or_insert_with(|| Some(base.to_vec()));
    }
    bases
}

pub fn kept_for(env: &Env, tree: &Tree) -> Snapshot {
    folder_of_tree(env, tree).ok().and_then(|it| Snapshot::read(&it).ok()).unwrap_or_default()
}

/// The same however an editor or git has saved the script.
fn hash(script: &[u8]) -> String {
    text::digest(clean(script).as_bytes(), 16)
}

/// For a built-in recipe. `None` if the tree has no copy of it.
pub fn of_unmarked(recipe: &Recipe, copies: &Snapshot, kept: &Snapshot) -> Option<Bases> {
    let released: Vec<_> = built_in::released()
        .filter(|[_, name, ..]| *name == recipe.name)
        .map(|[release, _, path, hash]| (release, Path::new(path), hash))
        .collect();
    let copy_at = |path: &Path| copy_of(copies, path).map(|(_, copy)| copy);
    let is_copy = |path, known| copy_at(path).is_some_and(|copy| hash(copy) == known);
    let unedited: Vec<_> = released.iter().filter(|(_, path, it)| is_copy(*path, *it)).collect();
    let (main, _) = recipe.main()?;
    let with_base = recipe.files.files().map(|(path, ..)| path).filter(|it| kept.get(it).is_some());
    let mut signs = unedited.iter().map(|(_, path, _)| *path).chain(with_base).chain([main]);
    signs.find_map(copy_at)?;

    let is_new = |path: &Path| {
        let had_it = |release| released.iter().any(|old| (old.0, old.1) == (release, path));
        let was_lacking = kept.get(main).is_some() || unedited.iter().any(|old| !had_it(old.0));
        was_lacking && kept.get(path).is_none() && copy_at(path).is_none()
    };
    let base = |path| {
        let mut versions = released.iter().filter(|old| old.1 == path);
        let never_changed = |script: &&[u8]| versions.all(|old| old.2 == hash(script));
        let as_released = copy_at(path).filter(|_| unedited.iter().any(|old| old.1 == path));
        as_released.or(kept.get(path)).or(recipe.files.get(path).filter(never_changed))
    };
    // A script that has moved to another recipe is that one's to update.
    let is_gone = |path: &&Path| built_in::ALL.iter().all(|any| any.files.get(path).is_none());
    let current = recipe.files.files().map(|(path, ..)| path).filter(|path| !is_new(path));
    let paths = current.chain(released.iter().map(|old| old.1).filter(is_gone));
    Some(paths.map(|path| (path.to_owned(), base(path).map(<[u8]>::to_vec))).collect())
}
