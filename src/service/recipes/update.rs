//! Works out how the copies of recipes would change, keeping the user's edits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::bases::{self, Bases};
use super::origin::Origin;
use super::{Change, Mark, Recipe, built_in, script_name};
use crate::config::Env;
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::{Access, Tree, edit};
use crate::problem::Problem;
use crate::text;

/// Those of the recipes here that go by `name`, or of all.
pub fn updates(env: &Env, name: Option<&str>) -> Result<Vec<Result<Change>>> {
    let mut updates = Vec::new();
    for tree in edit::trees(env)? {
        let mut found = updates_in(env, &tree, name)?;
        // What is merged gets approved, and so must contain nothing that awaits approval.
        let is_pinned = !matches!(tree.access(), Access::Own | Access::Live);
        match tree.obstacle(env).filter(|_| is_pinned && !found.is_empty()) {
            Some(problem) => updates.push(Err(problem.into())),
            None => updates.append(&mut found),
        }
    }
    if let Some(name) = name.filter(|_| updates.is_empty()) {
        let hint = "name a recipe, its origin or one of its scripts, or none for all";
        bail!(Problem::new(format!("no recipe here is called {name:?}"), hint));
    }
    Ok(updates)
}

fn updates_in(env: &Env, tree: &Tree, name: Option<&str>) -> Result<Vec<Result<Change>>> {
    let copies =
        Snapshot::read(&tree.dir).with_context(|| format!("cannot read {}", tree.dir.display()))?;
    let mut unmarked = copies.clone();
    let mut origins: BTreeMap<String, Vec<(PathBuf, Mark)>> = BTreeMap::new();
    for (path, copy, _) in copies.files() {
        if let Some((mark, _)) = Mark::split(copy) {
            unmarked.retain(|other| other != path);
            origins.entry(mark.origin.clone()).or_default().push((switched_on(path), mark));
        }
    }
    let (kept, mut found) = (bases::kept_for(env, tree), Vec::new());
    for recipe in built_in::ALL.iter().filter(|it| name.is_none_or(|name| name == it.name)) {
        let bases = bases::of_unmarked(recipe, &unmarked, &kept);
        found.extend(bases.map(|bases| Ok(update(tree, recipe, &copies, &bases))));
    }
    origins.retain(|origin, marked| name.is_none_or(|name| is_called(env, origin, marked, name)));
    found.extend(origins.iter().map(|(word, marked)| {
        let origin = Origin::named(env, word)?;
        let origin = origin.with_context(|| format!("{word:?} is not a folder or a git URL"))?;
        Ok(update(tree, &origin.fetch(None)?, &copies, &bases::of_marked(env, &origin, marked)))
    }));
    Ok(found)
}

fn is_called(env: &Env, origin: &str, marked: &[(PathBuf, Mark)], name: &str) -> bool {
    let is_named =
        |path: &Path| path.ends_with(name) || script_name(path) == script_name(Path::new(name));
    let url = origin.rsplit_once('@').map(|(url, _)| url).filter(|url| url.contains('/'));
    Origin::named(env, name).is_ok_and(|named| named.is_some_and(|named| named.public() == origin))
        || is_named(Path::new(url.unwrap_or(origin)))
        || marked.iter().any(|(path, _)| is_named(path))
}

fn update(tree: &Tree, recipe: &Recipe, copies: &Snapshot, bases: &Bases) -> Change {
    let mut change = Change::empty(tree, recipe);
    let main = recipe.main().map(|(path, _)| path);
    let is_off = |path: &Path| Some(copy_of(copies, path)?.0 != path);
    let recipe_is_off = main.and_then(is_off).unwrap_or_else(|| {
        bases.keys().filter(|path| is_hook(path)).filter_map(|path| is_off(path)).min()
            == Some(true)
    });
    let mut removed = Vec::new();
    for (path, theirs, is_executable) in recipe.files.files() {
        let Some((inside, copy)) = copy_of(copies, path) else {
            if bases.contains_key(path) {
                removed.push(path.to_owned());
            } else if recipe_is_off && is_hook(path) {
                change.copy(&switched_off(path), theirs, is_executable);
            } else {
                change.copy(path, theirs, is_executable);
            }
            continue;
        };
        let ours = match Mark::split(copy) {
            // A script from elsewhere has taken the place of a built-in one.
            Some(_) if recipe.mark.is_none() => continue,
            Some((_, ours)) => ours,
            None => copy.to_vec(),
        };
        let base = bases.get(path).and_then(Option::as_deref);
        let needs_new_mark = recipe.mark.is_some() && base.is_some_and(|base| base != theirs);
        match merge(base, &ours, theirs) {
            Some(merged) if merged == ours && !needs_new_mark => {}
            Some(merged) => change.copy(&inside, &merged, is_executable),
            None => {
                change.behind.push(path.to_owned());
                change.left.push(unmerged(&tree.dir.join(&inside), &recipe.name, base.is_some()));
                if base.is_none() {
                    change.differences += &difference(&inside, &ours, theirs);
                }
            }
        }
    }
    // While it is not known what was copied, a missing script may be new, and not removed.
    if change.behind.iter().any(|path| Some(&**path) == main) {
        change.behind.append(&mut removed);
    }
    drop_the_rest(&mut change, copies, bases);
    change
}

/// Deals with the copies of files that the recipe no longer has.
fn drop_the_rest(change: &mut Change, copies: &Snapshot, bases: &Bases) {
    let Change { recipe, tree, behind, dropped, left, .. } = change;
    for (path, base) in bases.iter().filter(|(path, _)| recipe.files.get(path).is_none()) {
        let Some(copy) = copies.get(path) else { continue };
        let ours = match Mark::split(copy) {
            Some((_, ours)) => ours,
            None if recipe.mark.is_none() => copy.to_vec(),
            // Without its mark it is the user's own.
            None => continue,
        };
        let is_unedited = base.as_ref().is_some_and(|base| clean(base) == clean(&ours));
        // Its job may have moved into a script that could not be updated.
        if is_unedited && behind.is_empty() && is_hook(path) {
            dropped.push(path.clone());
            continue;
        }
        let cause = format!("{} no longer has {}", recipe.name, tree.dir.join(path).display());
        let or_else = if recipe.mark.is_some() { "delete its last line" } else { "rename it" };
        let hint = format!("remove your copy, or {or_else} to make it your own");
        left.push(Problem::new(cause, hint));
    }
}

/// Not in `_lib` or `_programs`.
fn is_hook(path: &Path) -> bool {
    !path.to_string_lossy().starts_with('_')
}

fn switched_off(path: &Path) -> PathBuf {
    path.with_file_name(format!("_{}", path.file_name().unwrap_or_default().display()))
}

fn switched_on(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(name.strip_prefix('_').filter(|_| is_hook(path)).unwrap_or(&name))
}

/// The copy of the file at `path`, which may be switched off.
pub(super) fn copy_of<'a>(copies: &'a Snapshot, path: &Path) -> Option<(PathBuf, &'a [u8])> {
    [path.to_owned(), switched_off(path)]
        .into_iter()
        .find_map(|path| copies.get(&path).map(|copy| (path, copy)))
}

/// A script's text, without what editors and git change as they save it.
pub(super) fn clean(script: &[u8]) -> String {
    text::decode_script(script).replace("\r\n", "\n").trim_end().to_owned() + "\n"
}

/// `None` for a conflict.
fn merge(base: Option<&[u8]>, ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    match base.map(clean) {
        _ if clean(ours) == clean(theirs) => Some(ours.to_vec()),
        Some(base) if base == clean(theirs) => Some(ours.to_vec()),
        Some(base) if base == clean(ours) => Some(theirs.to_vec()),
        base => diffy::merge(
            &base.filter(|_| str::from_utf8(theirs).is_ok())?,
            &clean(ours),
            &clean(theirs),
        )
        .ok()
        .map(String::into_bytes),
    }
}

fn unmerged(copy: &Path, recipe: &str, has_base: bool) -> Problem {
    let (copy, recipe) = (copy.display(), text::shell_word(recipe));
    let (why, choice) = if has_base {
        (format!("your edits to {copy} conflict with the new version"), "keep it")
    } else {
        let why =
            format!("{copy} was edited, and the version that it was copied from is not known");
        (why, "copy what you want from the difference above")
    };
    let hint = format!("{choice}, or save your edits and run `tenter recipe add --force {recipe}`");
    Problem::new(format!("{why}, so it stays as it was"), hint)
}

fn difference(inside: &Path, copy: &[u8], script: &[u8]) -> String {
    let [old, new] = [copy, script].map(|content| {
        let mut one = Snapshot::default();
        one.insert(inside, clean(content).into_bytes(), true);
        one
    });
    new.diff_from(&old)
}
