//! Which agents are connected and where.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::adapter::Agent;
use crate::agents;
use crate::config::{Env, Repository};
use crate::connect::Receipt;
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

pub fn local_project(env: &Env, local: bool) -> Result<Option<PathBuf>> {
    Ok(if local { Some(Repository::root_of(&env.cwd()?)) } else { None })
}

/// The projects that have a connection of their own, and `None` for the user's.
pub fn all_sites(env: &Env) -> BTreeSet<Option<PathBuf>> {
    let projects = Receipt::all(env).into_iter().flat_map(|receipt| receipt.sites);
    projects.filter(|project| project.as_deref().is_some_and(Path::exists)).chain([None]).collect()
}
