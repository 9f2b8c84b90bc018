//! Which agents are connected and where.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::adapter::Agent;
use crate::agents;
use crate::config::{Env, Repository};
use crate::connect::Receipt;
use crate::hooks::tree::{edit, inventory};
use crate::problem::Problem;

/// Those connected for this folder.
pub fn connected_agents(env: &Env) -> Result<Vec<&'static Agent>> {
    connected_agents_at(env, Some(&Repository::root_of(&env.cwd()?)))
}

/// Those connected for the user, or for `project` alone.
pub fn connected_agents_at(env: &Env, project: Option<&Path>) -> Result<Vec<&'static Agent>> {
    let binary = env.binary()?;
    let is_connected = |agent: &&'static Agent| {
        [None, project]
            .into_iter()
            .any(|project| matches!(agent.site(env, &binary, project).connected_to(), Ok(Some(_))))
    };
    Ok(agents::ALL.iter().copied().filter(is_connected).collect())
}

pub fn named(words: &[String]) -> Result<Vec<&'static Agent>, Problem> {
    let mut named = words.iter().map(|name| agents::find(name)).collect::<Result<Vec<_>, _>>()?;
    named.dedup_by_key(|agent| agent.name);
    Ok(named)
}

pub fn named_or_installed(env: &Env, words: &[String]) -> Result<Vec<&'static Agent>, Problem> {
    if !words.is_empty() {
        return named(words);
    }
    let installed: Vec<_> = agents::ALL.iter().copied().filter(|it| it.is_installed(env)).collect();
    if installed.is_empty() {
        let hint = format!("install one, or name it: {}", agents::names().join(", "));
        return Err(Problem::new("no agent was found on PATH", hint));
    }
    Ok(installed)
}

pub fn local_project(env: &Env, local: bool) -> Result<Option<PathBuf>> {
    Ok(if local { Some(Repository::root_of(&env.cwd()?)) } else { None })
}

/// The projects that have a connection of their own, and `None` for the user's.
pub fn all_sites(env: &Env) -> BTreeSet<Option<PathBuf>> {
    let projects = Receipt::all(env).into_iter().flat_map(|receipt| receipt.sites);
    projects.filter(|project| project.as_deref().is_some_and(Path::exists)).chain([None]).collect()
}

/// The hooks that `import` has taken out of Claude Code's settings, which run only through Tenter.
pub fn stranded_imports(env: &Env) -> Option<Problem> {
    let scripts =
        edit::trees(env).ok()?.into_iter().flat_map(|tree| inventory::take(env, &tree, &[]));
    let stubs: Vec<_> = scripts
        .filter(|item| item.enabled && item.script.may_use(&["# Imported from Claude"]))
        .collect();
    let cause = format!(
        "Claude Code no longer runs the {} that you imported into {}",
        crate::text::count(stubs.len(), "hook"),
        env.relative(&stubs.first()?.script.source)
    );
    let hint = "put the last line of each back into its settings, or run `tenter connect claude`";
    Some(Problem::new(cause, hint))
}
