//! The scripts that apply here, and what keeps one from working under the connected agents.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::out::{self, WARN};
use super::project;
use crate::agents::{self, Agent, Site, Support};
use crate::config::{Env, Repository};
use crate::event::{self, Mode};
use crate::hooks::Tree;
use crate::hooks::inventory::{self, Item};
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
            .any(|project| matches!(Site::new(env, agent, &binary, project).connected_to(), Ok(Some(_))))
    };
    Ok(agents::ALL.iter().copied().filter(is_connected).collect())
}

/// What would keep these scripts, which were just added, from working.
pub fn print_problems_of(env: &Env, scripts: &[PathBuf]) -> Result<()> {
    for Survey { tree, items, .. } in trees(env)? {
        let added: Vec<&Item> = items.iter().filter(|item| scripts.contains(&item.script.path)).collect();
        for item in &added {
            for Problem { cause, mend, .. } in &item.problems {
                out::finding("", WARN, &Problem::new(format!("{}: {cause}", item.script.label()), mend));
            }
        }
        if let Some(problem) = tree.obstacle(env).filter(|_| !added.is_empty()) {
            out::finding("", WARN, &problem);
        }
    }
    Ok(())
}

pub struct Survey {
    pub tree: Tree,
    /// Those of the tree as a whole.
    pub problems: Vec<Problem>,
    pub items: Vec<Item>,
}

/// Each tree with its scripts, whose problems include what a connected agent cannot honour.
pub fn trees(env: &Env) -> Result<Vec<Survey>> {
    let connected = connected_agents(env)?;
    let examine = |tree: Tree| {
        let mut items = inventory::take(env, &tree, &agents::names());
        for item in items.iter_mut().filter(|item| item.enabled) {
            inventory::check_syntax(env, item);
            let problems: Vec<Problem> =
                connected.iter().filter_map(|agent| not_honoured(item, agent)).collect();
            item.problems.extend(problems);
        }
        let problems = tree.obstacle(env).into_iter().chain(inventory::problems(env, &tree)).collect();
        Survey { tree, problems, items }
    };
    Ok(project::trees(env)?.into_iter().map(examine).collect())
}

/// Why the user's own tree cannot even be looked for.
pub fn homeless(env: &Env) -> Option<Problem> {
    let Problem { cause, mend, .. } = env.config_dir().err()?;
    Some(Problem::new(format!("your own hooks do not run, since {cause}"), mend))
}

fn not_honoured(item: &Item, agent: &Agent) -> Option<Problem> {
    let for_another = item.narrowed.iter().any(|folder| folder != agent.name && agents::find(folder).is_ok());
    let info = event::info(&item.event).filter(|_| !for_another && item.script.mode == Mode::Sync)?;
    let (title, patience) = (agent.title, agent.abilities.patience(info.name));
    let elsewhere = || {
        format!(
            "move it into a sub-folder for each agent that can; see `tenter events --agent {}`",
            agent.name
        )
    };
    match agent.abilities.support(info.name) {
        Support::Absent => Some(Problem::new(
            format!("{title} has no {}, so this gate never runs there", info.name),
            elsewhere(),
        )),
        _ if item.options.on_trial => None,
        Support::Observes if info.gate.is_some() => Some(Problem::new(
            format!("{title} cannot be stopped at {}, so there this gate only warns", info.name),
            elsewhere(),
        )),
        _ if item.timeout() > patience => Some(Problem::new(
            format!(
                "{title} waits only {} s at {}, not the {} s that this gate may take",
                patience.as_secs(),
                info.name,
                item.timeout().as_secs()
            ),
            "give it a shorter `timeout`, or make it async",
        )),
        _ => None,
    }
}
