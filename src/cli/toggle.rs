//! `enable` and `disable`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::out::{self, BOLD, WARN, paint};
use super::project;
use crate::agents;
use crate::config::Env;
use crate::hooks::inventory::{self, Item};
use crate::hooks::{Access, Layout, Tree, is_off_name};
use crate::problem::Problem;

#[derive(clap::Args)]
pub struct Args {
    /// The event and the script's name; or just the name, or its path in the tree
    #[arg(value_names = ["EVENT", "NAME"], num_args = 1..=2, required = true)]
    words: Vec<String>,
    /// Look in your own tree only
    #[arg(long)]
    user: bool,
}

pub fn run(env: &Env, args: &Args, enable: bool) -> Result<()> {
    let (tree, item) = find(env, args, enable)?;
    let state = if enable { "on" } else { "off" };
    if item.enabled == enable {
        say!("{} is already {state}.", paint(BOLD, project::shown(env, &item.script.path)));
        return Ok(());
    }
    let from = item.script.path.strip_prefix(&tree.dir)?;
    let to = renamed(from, enable)?;
    let target = tree.dir.join(&to);
    project::check_inside(&tree, target.parent().unwrap_or(&target))?;
    if target.symlink_metadata().is_ok() {
        return Err(Problem::new(
            format!("{} is in the way", target.display()),
            "rename or remove one of the two",
        )
        .into());
    }
    // Renaming a script that was never approved approves nothing.
    let approved = project::approved_version(&tree)?.filter(|_| *tree.access() != Access::Untrusted);
    std::fs::rename(&item.script.path, &target)
        .with_context(|| format!("cannot rename {}", item.script.path.display()))?;
    if let Some(mut version) = approved {
        version.rename(from, &to);
        tree.trust()?.pin(&version)?;
    }
    say!("{} is {state}.", paint(BOLD, project::shown(env, &target)));
    let now = project::trees(env)?.into_iter().find(|other| other.dir == tree.dir);
    now.and_then(|tree| tree.obstacle(env)).iter().for_each(|problem| out::finding("", WARN, problem));
    Ok(())
}

fn renamed(path: &Path, enable: bool) -> Result<PathBuf, Problem> {
    if let Some(folder) = path.ancestors().skip(1).find(|folder| folder.file_name().is_some_and(is_off_name))
    {
        return Err(Problem::new(
            format!("its folder {} is off", folder.display()),
            "take the `_` off the folder's name",
        ));
    }
    let name = path.file_name().unwrap_or_default();
    let mut off = OsString::from("_");
    off.push(name);
    Ok(path.with_file_name(if enable { name.to_string_lossy().trim_start_matches('_').into() } else { off }))
}

fn find(env: &Env, args: &Args, enable: bool) -> Result<(Tree, Item)> {
    let (name, event) = args.words.split_last().map_or(("", None), |(name, rest)| (name, rest.first()));
    let mut found = Vec::new();
    for tree in project::trees(env)?.into_iter().filter(|tree| !args.user || tree.layout == Layout::User) {
        let in_event = |item: &Item| {
            event.is_none_or(|event| {
                item.script.path.starts_with(tree.dir.join(event)) || item.event == *event
            })
        };
        let items = inventory::take(env, &tree, &agents::names())
            .into_iter()
            .filter(|item| in_event(item) && item.script.answers_to(name));
        found.extend(items.map(|item| (tree.clone(), item)));
    }
    if found.iter().any(|(_, item)| item.enabled != enable) {
        found.retain(|(_, item)| item.enabled != enable);
    }
    if found.len() > 1 {
        let paths: Vec<String> =
            found.iter().map(|(_, item)| project::shown(env, &item.script.path)).collect();
        return Err(Problem::new(
            format!("{name:?} fits {}", paths.join(" and ")),
            "name the event too, or give the path",
        )
        .into());
    }
    Ok(found.pop().ok_or_else(|| {
        Problem::new(format!("no script is called {:?}", args.words.join("/")), "`tenter list` shows them")
    })?)
}
