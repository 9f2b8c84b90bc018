//! Updates the copies of Tenter's own recipes. A copy has no mark: it is known by its hash if a release had
//! it, and else by the base that was kept when it was added.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::origin::Mark;
use super::update::{Update, clean, conflict, copy_of, merge, switched_off};
use super::{Bundle, NewFile};
use crate::config::Env;
use crate::hooks::tree::Tree;
use crate::hooks::tree::recipes::{self, Recipe};
use crate::hooks::tree::trust::Snapshot;
use crate::os::{files, paths};
use crate::problem::Problem;
use crate::text;

/// How many trees' bases are kept.
const MAX_KEPT: usize = 200;

/// A script as an earlier release had it.
struct Released {
    release: &'static str,
    path: &'static str,
    hash: &'static str,
}

fn released(recipe: &Recipe) -> Vec<Released> {
    let lines =
        include_str!("../../../recipes/released.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = lines.filter_map(|line| line.split(' ').collect_tuple());
    let own = rows.filter(|(_, name, _, _)| *name == recipe.name);
    own.map(|(release, _, path, hash)| Released { release, path, hash }).collect()
}

/// The same however an editor or git has saved the script.
fn hash(script: &[u8]) -> String {
    text::digest(clean(script).as_bytes(), 16)
}

fn bases_of(env: &Env, tree: &Tree) -> Result<PathBuf> {
    Ok(env.state_dir()?.join("recipe-bases").join(text::digest(&paths::key(&tree.dir), 16)))
}

/// Keeps `scripts` as the bases of their copies in `tree`.
pub fn remember(env: &Env, tree: &Tree, scripts: &[(&str, &str)]) -> Result<()> {
    let folder = bases_of(env, tree)?;
    for (path, script) in scripts {
        if std::fs::read(folder.join(path)).ok().is_none_or(|kept| kept != script.as_bytes()) {
            files::write_private(&folder.join(path), script.as_bytes())?;
        }
    }
    let all = files::newest_first(folder.parent().unwrap_or(&folder));
    let mut oldest = all.into_iter().skip(MAX_KEPT).filter(|(_, old)| *old != folder);
    Ok(oldest.try_for_each(|(_, old)| std::fs::remove_dir_all(old))?)
}

pub fn kept_bases(env: &Env, tree: &Tree) -> Snapshot {
    bases_of(env, tree).ok().and_then(|folder| Snapshot::read(&folder).ok()).unwrap_or_default()
}

/// `None` if the tree has no copy of the recipe.
pub fn update(
    tree: &Tree,
    copies: &Snapshot,
    bases: &Snapshot,
    recipe: &'static Recipe,
) -> Option<Update> {
    let released = released(recipe);
    let copy_at = |path: &str| {
        copy_of(copies, Path::new(path)).filter(|(_, copy)| Mark::split(copy).is_none())
    };
    let is_copied =
        |old: &&Released| copy_at(old.path).is_some_and(|(_, copy)| hash(copy) == old.hash);
    let unedited: Vec<&Released> = released.iter().filter(is_copied).collect();
    let is_unedited = |path: &str| unedited.iter().any(|old| old.path == path);
    let has_base = |path: &str| bases.get(Path::new(path)).is_some();
    let main_path = recipe.scripts[0].0;
    let (first_copy, _) = copy_at(main_path).or_else(|| {
        let with_base = recipe.files().into_iter().filter(|path| has_base(path));
        unedited.iter().map(|old| old.path).chain(with_base).find_map(copy_at)
    })?;
    let is_off = first_copy.file_name().is_some_and(|name| name.to_string_lossy().starts_with('_'));
    // A script that the copied version had, and the tree has not, was removed by the user.
    let is_new = |path: &str| {
        let lacks_it =
            |release| released.iter().all(|old| old.release != release || old.path != path);
        !has_base(path) && (has_base(main_path) || unedited.iter().any(|old| lacks_it(old.release)))
    };

    let mut update = Update::new(tree, Bundle::named(recipe.name));
    let mut unsettled = BTreeSet::new();
    for (path, script) in recipe.scripts {
        let new_file = |inside, content| NewFile { inside, content, is_executable: true };
        let Some((inside, copy)) = copy_at(path) else {
            if is_new(path) && copy_of(copies, Path::new(path)).is_none() {
                let inside = if is_off { switched_off(Path::new(path)) } else { path.into() };
                update.bundle.files.push(new_file(inside, (*script).into()));
            } else if unsettled.contains(main_path) {
                unsettled.insert(*path);
            }
            continue;
        };
        let script = script.as_bytes();
        let never_changed =
            || released.iter().all(|old| old.path != *path || old.hash == hash(script));
        let base = if is_unedited(path) { Some(copy) } else { bases.get(Path::new(path)) };
        let base = base.or_else(|| never_changed().then_some(script));
        if let Some(merged) = merge(base, copy, script) {
            update.bundle.files.extend((merged != copy).then(|| new_file(inside, merged)));
            continue;
        }
        unsettled.insert(*path);
        if base.is_some() {
            update.left.push(conflict(tree, &inside, recipe.name));
        } else {
            update.left.push(without_base(tree, &inside, recipe));
            update.differences += &difference(&inside, copy, script);
        }
    }
    update.bundle.bases =
        recipe.scripts.iter().copied().filter(|(path, _)| !unsettled.contains(path)).collect();

    for (path, is_unedited) in dropped(&released, copies) {
        // Its job may have moved into a script that could not be updated.
        if is_unedited && unsettled.is_empty() {
            update.dropped.push(path.into());
        } else {
            let cause = format!("{} no longer has {}", recipe.name, tree.dir.join(path).display());
            update
                .left
                .push(Problem::new(cause, "remove your copy, or rename it to make it your own"));
        }
    }
    Some(update)
}

/// The copies of scripts that no recipe has any more, unless they are switched off, and whether each is unedited.
fn dropped(released: &[Released], copies: &Snapshot) -> Vec<(&'static str, bool)> {
    let is_shipped = |path: &&str| recipes::ALL.iter().any(|recipe| recipe.files().contains(path));
    let judge = |path: &'static str| {
        let hash = hash(copies.get(Path::new(path))?);
        Some((path, released.iter().any(|old| old.path == path && old.hash == hash)))
    };
    released
        .iter()
        .map(|old| old.path)
        .unique()
        .filter(|path| !is_shipped(path))
        .filter_map(judge)
        .collect()
}

fn difference(inside: &Path, copy: &[u8], script: &[u8]) -> String {
    let [old, new] = [copy, script].map(|content| {
        let mut one = Snapshot::default();
        one.insert(inside, clean(content).into_bytes(), true);
        one
    });
    new.diff_from(&old)
}

fn without_base(tree: &Tree, inside: &Path, recipe: &Recipe) -> Problem {
    Problem::new(
        format!(
            "{} was edited, and the version that it was copied from is not known, so it stays as it was",
            tree.dir.join(inside).display()
        ),
        format!(
            "take what you want of the difference above, or save your edits and run `tenter recipe add --force {}`",
            recipe.name
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_that_no_recipe_has_any_more_is_found_with_whether_it_was_edited() {
        let (hash, shipped) = (&*hash(b"old\n").leak(), recipes::ALL[0].scripts[0].0);
        let released = ["a/same.sh", "a/edited.sh", "a/off.sh", shipped].map(|path| Released {
            release: "1",
            path,
            hash,
        });
        let mut copies = Snapshot::default();
        for (path, text) in [
            ("a/same.sh", "old\r\n"),
            ("a/edited.sh", "mine"),
            ("a/_off.sh", "old"),
            (shipped, "old"),
        ] {
            copies.insert(Path::new(path), text.into(), true);
        }
        assert_eq!(dropped(&released, &copies), [("a/same.sh", true), ("a/edited.sh", false)]);
    }
}
