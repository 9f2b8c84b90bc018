//! The gates that a user names for a replay.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::config::Env;
use crate::event::Mode;
use crate::hooks::tree::inventory::Item;
use crate::hooks::tree::script::Script;
use crate::hooks::tree::{Tree, edit};
use crate::os::files;
use crate::problem::Problem;
use crate::service::recipes::{Recipe, built_in};
use crate::service::scripts;

const EVENT: &str = "tool_use";

/// Each with the sub-folders that narrow it. A name is that of a script in a tree, on or off, of a
/// recipe, added or not, or of any file.
pub fn choose(
    env: &Env,
    names: &[String],
    project: &Path,
    scratch: &Path,
) -> Result<Vec<(Script, Vec<String>)>> {
    let trees = edit::trees(env)?;
    let with_items = |tree| scripts::items(env, tree).into_iter().map(move |item| (tree, item));
    let items: Vec<(&Tree, Item)> = trees.iter().flat_map(with_items).collect();
    let is_gate = |item: &Item| {
        item.event == EVENT && item.script.name().trim_start_matches('_').starts_with("sync-")
    };
    let loose = |root: &Path, path: PathBuf| {
        Ok::<_, Problem>(Script::new(&Tree::user(env, project)?, root, EVENT, path))
    };
    let mut chosen = Vec::new();
    for name in names {
        let (file, recipe) = (files::resolve(&env.cwd()?.join(name)), built_in::find(name).ok());
        let mut parts = recipe.iter().flat_map(Recipe::paths).collect_vec();
        parts.retain(|path| path.starts_with(EVENT));
        let is_named = |Item { script, .. }: &Item| {
            script.goes_by(name)
                || parts.iter().any(|path| script.answers_to(path))
                || files::resolve(&script.path) == file
        };
        let found = items.iter().filter(|(_, item)| is_named(item)).collect_vec();
        let gates = found.iter().filter(|(_, item)| is_gate(item)).collect_vec();
        if let Some(problem) = gates.iter().find_map(|(tree, _)| tree.obstacle(env)) {
            bail!(problem);
        } else if !gates.is_empty() {
            chosen
                .extend(gates.iter().map(|(_, item)| (item.script.clone(), item.narrowed.clone())));
        } else if found.is_empty() && file.is_file() {
            chosen.push((loose(file.parent().unwrap_or(project), file.clone())?, Vec::new()));
        } else if let Some(recipe) = recipe.as_ref().filter(|_| !parts.is_empty()) {
            // With its helpers. A name may be given twice.
            let root = scratch.join(name).join("hooks");
            if !root.exists() {
                recipe.files.write(&root, false)?;
            }
            for inside in parts {
                let mut folders = inside.split('/').skip(1).map(str::to_owned).collect_vec();
                folders.pop();
                chosen.push((loose(&root, root.join(&inside))?, folders));
            }
        } else if found.is_empty() && recipe.is_none() {
            let hint = "`tenter list` shows the scripts, and `tenter recipe list` the recipes";
            bail!(Problem::new(format!("no script, recipe or file is called {name:?}"), hint));
        } else {
            let cause = format!("{name:?} is not a gate for `tool_use`");
            bail!(Problem::new(cause, "only gates for `tool_use` can be replayed"));
        }
    }
    for (script, _) in &mut chosen {
        script.mode = Mode::Sync;
    }
    Ok(chosen.into_iter().unique_by(|(script, _)| script.path.clone()).collect())
}
