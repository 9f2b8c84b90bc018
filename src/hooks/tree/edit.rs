//! Adds scripts to trees and switches them, and keeps the approvals true.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::script::is_off_name;
use super::trust::{self, Snapshot, Trust};
use super::{Access, Layout, Tree};
use crate::config::{Env, Repository};
use crate::os::files;
use crate::problem::Problem;

/// The trees that apply in the working folder, in running order.
pub fn trees(env: &Env) -> Result<Vec<Tree>> {
    let cwd = env.cwd()?;
    Ok(Tree::find(env, &cwd, &cwd))
}

pub fn project_trees(env: &Env) -> Result<Vec<Tree>> {
    Ok(trees(env)?.into_iter().filter(|tree| tree.layout != Layout::User).collect())
}

/// The tree that `base` has or would have.
pub fn tree_in(env: &Env, base: &Path) -> Tree {
    Tree::project(env, base, Layout::Tenter, Repository::containing(base).as_ref())
}

/// Where a new script goes: the user's tree, the nearest project tree, or a new one at the
/// repository's root.
pub fn destination(env: &Env, user: bool) -> Result<Tree> {
    let cwd = env.cwd()?;
    if user {
        return Ok(Tree::user(env, &cwd)?);
    }
    let nearest = project_trees(env)?
        .into_iter()
        .max_by_key(|tree| (tree.workdir.clone(), tree.layout == Layout::Tenter));
    Ok(nearest.unwrap_or_else(|| tree_in(env, &Repository::project_of(env, &cwd))))
}

/// A project that is not trusted must not lead a write outside itself.
pub fn check_inside(tree: &Tree, path: &Path) -> Result<(), Problem> {
    let trusted = matches!(tree.access(), Access::Own | Access::Live);
    let dangles = path
        .ancestors()
        .take_while(|part| *part != tree.workdir)
        .any(|part| part.is_symlink() && !part.exists());
    if trusted || (!dangles && files::resolve(path).starts_with(&tree.workdir)) {
        return Ok(());
    }
    let cause = format!("{} leads out of the project through a link", path.display());
    Err(Problem::new(cause, "remove the link, or accept it with `tenter trust --live`"))
}

/// Makes the tree's folder. One that Tenter makes contains only what the user puts there, so it is
/// live. Returns whether it is new.
pub fn create(tree: &Tree) -> Result<bool> {
    check_inside(tree, &tree.dir)?;
    let is_new = !tree.exists() && tree.last_copy().is_none();
    if is_new && tree.layout != Layout::User {
        tree.trust()?.make_live(tree.site(), &Snapshot::default())?;
    }
    fs::create_dir_all(&tree.dir)
        .with_context(|| format!("cannot create {}", tree.dir.display()))?;
    Ok(is_new)
}

/// Lets `write` change the tree's folder. `change` does the same to the version that runs, so that
/// nothing else is approved with it.
fn amend(
    tree: &Tree,
    write: impl FnOnce() -> Result<()>,
    change: impl FnOnce(&mut Snapshot),
) -> Result<()> {
    let is_new = create(tree)?;
    let mut version = match tree.access() {
        Access::Own => return write(),
        Access::Unknown(problem) if !is_new => return Err(problem.clone().into()),
        _ if is_new || tree.is_live() => return tree.trust()?.amend(tree.site(), write, change),
        Access::Untrusted => Snapshot::default(),
        _ => Snapshot::read(tree.running_dir())?,
    };
    write()?;
    change(&mut version);
    // Renaming a script that was never approved approves nothing.
    if version.is_empty() && *tree.access() == Access::Untrusted {
        return Ok(());
    }
    tree.trust()?.pin(&tree.dir, &version)
}

/// Fails where [`add_script`] would refuse. Returns the script's path.
pub fn check_script(
    tree: &Tree,
    inside: &Path,
    content: &[u8],
    overwrite: bool,
) -> Result<PathBuf> {
    let path = tree.dir.join(inside);
    check_inside(tree, &path)?;
    if !overwrite && files::if_present(fs::read(&path))?.is_some_and(|old| old != content) {
        let cause = format!("{} exists and differs", path.display());
        bail!(Problem::new(cause, "add --force to replace it"));
    }
    Ok(path)
}

/// Writes a script to `inside` the tree, and approves just that. Returns its path.
pub fn add_script(
    tree: &Tree,
    inside: &Path,
    content: &[u8],
    overwrite: bool,
    mode: u32,
) -> Result<PathBuf> {
    let path = check_script(tree, inside, content, overwrite)?;
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(&tree.dir))
            .and_then(|()| files::write_atomic(&path, content))
            .and_then(|()| files::set_mode(&path, mode))
            .with_context(|| format!("cannot write {}", path.display()))
    };
    amend(tree, write, |version| version.insert(inside, content.to_vec(), mode & 0o100 != 0))?;
    Ok(path)
}

/// Switches a script on or off by its name. Returns its new path.
pub fn switch(tree: &Tree, script: &Path, enable: bool) -> Result<PathBuf> {
    let inherited = tree
        .in_the_main_worktree()
        .and_then(|main| Some((main, script.strip_prefix(&main.dir).ok()?)));
    // One that runs here from the main worktree is switched off here alone, by a copy that is off.
    if let Some((main, inside)) = inherited {
        let content = fs::read(main.running_dir().join(inside))
            .ok()
            .filter(|_| *main.access() != Access::Untrusted);
        let content = content.with_context(|| {
            format!("{} was never approved, and does not run", script.display())
        })?;
        return add_script(tree, &renamed(inside, false)?, &content, false, 0o755);
    }
    let from = script.strip_prefix(&tree.dir)?;
    let to = renamed(from, enable)?;
    let target = tree.dir.join(&to);
    check_inside(tree, target.parent().unwrap_or(&target))?;
    if target.symlink_metadata().is_ok() {
        let cause = format!("{} is in the way", target.display());
        bail!(Problem::new(cause, "rename or remove one of the two"));
    }
    let write = || {
        fs::rename(script, &target).with_context(|| format!("cannot rename {}", script.display()))
    };
    amend(tree, write, |version| version.rename(from, &to))?;
    Ok(target)
}

fn renamed(path: &Path, enable: bool) -> Result<PathBuf, Problem> {
    if let Some(folder) =
        path.ancestors().skip(1).find(|folder| folder.file_name().is_some_and(is_off_name))
    {
        let cause = format!("its folder {} is switched off", folder.display());
        return Err(Problem::new(cause, "take the `_` off the folder's name"));
    }
    let name = path.file_name().unwrap_or_default();
    let mut off = OsString::from("_");
    off.push(name);
    Ok(path.with_file_name(if enable {
        name.to_string_lossy().trim_start_matches('_').into()
    } else {
        off
    }))
}

/// Forgets every approval here, and declines the trees. Returns the folders that had an approval:
/// those of trees, else the project's.
pub fn untrust(env: &Env) -> Result<Vec<PathBuf>> {
    let cwd = env.cwd()?;
    let mut trees = project_trees(env)?;
    // A live tree's approval outlasts its folder.
    trees.extend([tree_in(env, &cwd), tree_in(env, &Repository::root_of(&cwd))]);
    let mut forgotten = Vec::new();
    for tree in trees {
        if tree.trust()?.forget()? {
            trust::remove_copies(&tree.dir, |_| true);
            forgotten.push(tree.dir);
        }
    }
    for tree in project_trees(env)? {
        tree.trust()?.decline()?;
    }
    if Trust::of_project(env, &cwd)?.forget()? && forgotten.is_empty() {
        forgotten.push(Repository::project_of(env, &cwd));
    }
    Ok(forgotten)
}
