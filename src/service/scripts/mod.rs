//! The scripts that apply here, and what keeps one from working under the connected agents.

pub mod add;
pub mod examples;
pub mod payload;
pub mod rehearsal;
pub mod rule;
pub mod secrets;
pub mod switch;
pub mod trust;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::recipes::built_in;
use super::setup::connections::connected_agents;
use crate::adapter::{Agent, Support};
use crate::agents;
use crate::config::Env;
use crate::event::{self, Mode};
use crate::hooks::tree::inventory::{self, Item};
use crate::hooks::tree::{Access, Layout, Tree, edit};
use crate::problem::Problem;

pub(super) fn items(env: &Env, tree: &Tree) -> Vec<Item> {
    inventory::take(env, tree, &agents::names())
}

/// What would keep these scripts, which were just added, from working.
pub fn problems_of(env: &Env, scripts: &[PathBuf]) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for Survey { tree, items, .. } in trees(env)? {
        let added: Vec<&Item> =
            items.iter().filter(|item| scripts.contains(&item.script.path)).collect();
        problems.extend(added.iter().flat_map(|item| item.named_problems()));
        problems.extend(tree.obstacle(env).filter(|_| !added.is_empty()));
    }
    Ok(problems)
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
        let mut items = items(env, &tree);
        for item in items.iter_mut().filter(|item| item.enabled) {
            inventory::check_syntax(env, item);
            let problems: Vec<Problem> =
                connected.iter().filter_map(|agent| not_honoured(item, agent)).collect();
            item.problems.extend(problems);
        }
        let problems =
            tree.obstacle(env).into_iter().chain(inventory::problems(env, &tree)).collect();
        Survey { tree, problems, items }
    };
    let mut surveys = Vec::new();
    for tree in edit::trees(env)? {
        let main = tree.in_the_main_worktree().filter(|main| *main.access() != Access::Untrusted);
        let inherited = main.cloned().map(examine).map(|mut survey| {
            tree.keep_inherited(&mut survey.items, |item| &item.script);
            survey
        });
        surveys.push(examine(tree));
        surveys.extend(inherited.filter(|survey| !survey.items.is_empty()));
    }
    Ok(surveys)
}

/// Why the user's own tree cannot even be looked for.
pub fn homeless(env: &Env) -> Option<Problem> {
    let Problem { cause, hint, .. } = env.config_dir().err()?;
    Some(Problem::new(format!("your own hooks do not run, since {cause}"), hint))
}

fn not_honoured(item: &Item, agent: &Agent) -> Option<Problem> {
    let for_another =
        item.narrowed.iter().any(|folder| folder != agent.name && agents::find(folder).is_ok());
    let info =
        event::info(&item.event).filter(|_| !for_another && item.script.mode == Mode::Sync)?;
    let (title, timeout) = (agent.title, agent.abilities.timeout(info.name));
    let (event, time_limit) = (info.name, item.script.time_limit());
    let cause = match agent.abilities.support(event) {
        Support::Absent if info.gate.is_none() => return None,
        Support::Absent => format!("{title} has no {event}, so this gate never runs there"),
        _ if item.script.options().on_trial => return None,
        Support::Observes if info.gate.is_some() => {
            format!("{title} cannot be stopped at {event}, so there this gate only warns")
        }
        _ if time_limit > timeout => {
            let [waits, takes] = [timeout, time_limit].map(|time| time.as_secs());
            let cause = format!(
                "{title} waits only {waits} s at {event}, not the {takes} s that this gate may take"
            );
            return Some(Problem::new(cause, "give it a shorter `timeout`, or make it async"));
        }
        _ => return None,
    };
    let see = format!("see `tenter events --agent {}`", agent.name);
    Some(Problem::new(
        cause,
        format!("move it into a sub-folder for each agent that supports it; {see}"),
    ))
}

/// The scripts to be switched to `enable`. `words` name one, by event and name or by name alone, or
/// all of a recipe's.
pub fn find(
    env: &Env,
    words: &[String],
    user_only: bool,
    enable: bool,
) -> Result<Vec<(Tree, Item)>> {
    let (name, event) = words.split_last().map_or(("", None), |(name, rest)| (name, rest.first()));
    let parts = built_in::find(name).map(|recipe| recipe.paths()).unwrap_or_default();
    let is_part = |item: &Item| parts.iter().any(|path| item.script.answers_to(path));
    let is_named = |item: &Item| is_part(item) || item.script.goes_by(name);
    let mut found = Vec::new();
    for tree in
        edit::trees(env)?.into_iter().filter(|tree| !user_only || tree.layout == Layout::User)
    {
        let in_event = |item: &Item| {
            event.is_none_or(|event| {
                item.script.path.starts_with(tree.dir.join(event)) || item.event == *event
            })
        };
        let main = tree.in_the_main_worktree().filter(|_| !enable);
        let mut inherited = main.map(|main| items(env, main)).unwrap_or_default();
        tree.keep_inherited(&mut inherited, |item| &item.script);
        let items = items(env, &tree).into_iter().chain(inherited);
        let items = items.filter(|item| in_event(item) && is_named(item));
        found.extend(items.map(|item| (tree.clone(), item)));
    }
    if found.iter().any(|(_, item)| item.enabled != enable) {
        found.retain(|(_, item)| item.enabled != enable);
    }
    if found.iter().any(|(_, item)| !is_part(item) && item.script.answers_to(name)) {
        found.retain(|(_, item)| item.script.answers_to(name));
    }
    if found.len() > 1 && !found.iter().all(|(_, item)| is_part(item)) {
        let paths = found.iter().map(|(_, item)| env.relative(&item.script.path)).join(" and ");
        bail!(Problem::new(
            format!("{name:?} matches {paths}"),
            "name the event too, or give the path"
        ));
    }
    let cause = format!("no script is called {:?}", words.join("/"));
    ensure!(!found.is_empty(), Problem::new(cause, "`tenter list` shows them"));
    Ok(found)
}
