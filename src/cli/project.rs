//! What the commands that look at or change hook trees share.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::{Env, Repository};
use crate::files;
use crate::hooks::{Access, Layout, Tree};
use crate::problem::Problem;
use crate::trust::Snapshot;

/// The trees that apply in the working folder, in running order.
pub fn trees(env: &Env) -> Result<Vec<Tree>> {
    let cwd = env.cwd()?;
    Ok(Tree::find(env, &cwd, &cwd))
}

pub fn project_trees(env: &Env) -> Result<Vec<Tree>> {
    Ok(trees(env)?.into_iter().filter(|tree| tree.layout != Layout::User).collect())
}

/// The tree that `holder` holds or would hold.
pub fn tree_in(env: &Env, holder: &Path) -> Tree {
    Tree::project(env, holder, Layout::Tenter, Repository::containing(holder).as_ref())
}

/// Where a new script goes: the user's tree, the nearest project tree, or a new one at the repository's root.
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
    Err(Problem::new(
        format!("{} leads out of the project through a link", path.display()),
        "remove the link, or accept it with `tenter trust --live`",
    ))
}

/// Makes the tree's folder. One that Tenter makes holds only what the user puts there, so it is live.
/// Returns whether it is new.
pub fn create(tree: &Tree) -> Result<bool> {
    check_inside(tree, &tree.dir)?;
    let is_new = !tree.exists() && tree.last_copy().is_none();
    if is_new && tree.layout != Layout::User {
        tree.trust()?.make_live()?;
    }
    fs::create_dir_all(&tree.dir).with_context(|| format!("cannot create {}", tree.dir.display()))?;
    Ok(is_new)
}

/// The version that a change by Tenter is applied to and then approved, so that nothing else is
/// approved with it. `None` if the tree needs no approval.
pub fn approved_version(tree: &Tree) -> Result<Option<Snapshot>> {
    Ok(match tree.access() {
        Access::Own | Access::Live => None,
        Access::Pinned | Access::Changed(_) => Some(Snapshot::read(tree.running_dir())?),
        Access::Untrusted => Some(Snapshot::default()),
        Access::Unknown(problem) => return Err(problem.clone().into()),
    })
}

/// Fails where [`add_script`] would refuse. Returns the script's path.
pub fn check_script(tree: &Tree, inside: &Path, content: &[u8], overwrite: bool) -> Result<PathBuf> {
    let path = tree.dir.join(inside);
    check_inside(tree, &path)?;
    if !overwrite && files::if_present(fs::read(&path))?.is_some_and(|old| old != content) {
        return Err(Problem::new(
            format!("{} exists and differs", path.display()),
            "add --force to replace it",
        )
        .into());
    }
    Ok(path)
}

/// Writes an executable script to `inside` the tree, and approves just that. Returns its path.
pub fn add_script(tree: &Tree, inside: &Path, content: &[u8], overwrite: bool) -> Result<PathBuf> {
    add_script_with_mode(tree, inside, content, overwrite, 0o755)
}

pub fn add_script_with_mode(
    tree: &Tree,
    inside: &Path,
    content: &[u8],
    overwrite: bool,
    mode: u32,
) -> Result<PathBuf> {
    let path = check_script(tree, inside, content, overwrite)?;
    let approved = if tree.exists() || tree.last_copy().is_some() { approved_version(tree)? } else { None };
    create(tree)?;
    fs::create_dir_all(path.parent().unwrap_or(&tree.dir))
        .and_then(|()| files::write_atomic(&path, content))
        .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(mode)))
        .with_context(|| format!("cannot write {}", path.display()))?;
    if let Some(mut version) = approved {
        version.insert(inside, content.to_vec(), true);
        tree.trust()?.pin(&version)?;
    }
    Ok(path)
}

/// A path as seen from the working folder, where that is shorter.
pub fn shown(env: &Env, path: &Path) -> String {
    let near = env
        .cwd()
        .ok()
        .filter(|cwd| cwd.parent().is_some())
        .and_then(|cwd| path.strip_prefix(cwd).ok().map(Path::to_owned));
    let near = near.filter(|rest| !rest.as_os_str().is_empty()).map(|rest| rest.display().to_string());
    crate::text::one_line(&near.unwrap_or_else(|| env.pretty(path)), 4096)
}
