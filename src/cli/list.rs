use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::out::{self, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use super::project;
use crate::agents::{self, Agent, Site, Support};
use crate::config::{Env, Repository};
use crate::event;
use crate::event::Mode;
use crate::hooks::Tree;
use crate::hooks::inventory::{self, Item};
use crate::problem::Problem;

/// List the scripts that apply here, in running order, with anything that keeps one from working
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter list --event tool_use")]
pub struct Args {
    /// Only this event's scripts
    #[arg(long)]
    event: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there is any problem
    #[arg(long)]
    check: bool,
}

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
    for (tree, items) in survey(env)? {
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

/// Each tree with its scripts, whose problems include what a connected agent cannot honour.
pub fn survey(env: &Env) -> Result<Vec<(Tree, Vec<Item>)>> {
    let connected = connected_agents(env)?;
    let examine = |tree: Tree| {
        let mut items = inventory::take(env, &tree, &agents::names());
        for item in items.iter_mut().filter(|item| item.enabled) {
            let problems: Vec<Problem> =
                connected.iter().filter_map(|agent| not_honoured(item, agent)).collect();
            item.problems.extend(problems);
        }
        (tree, items)
    };
    Ok(project::trees(env)?.into_iter().map(examine).collect())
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

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let mut trees = survey(env)?;
    if let Some(event) = &args.event {
        if event != "all" {
            event::check_name(event)?;
        }
        for (_, items) in &mut trees {
            items.retain(|item| item.event == *event || item.event == "all");
        }
        if let Some(meant) = inventory::meant_event(event) {
            out::warning(format!("no agent fires `{event}`; did you mean `{meant}`?"));
        }
    }
    let is_sound = |(tree, items): &(Tree, Vec<Item>)| {
        tree.obstacle(env).is_none() && items.iter().all(|item| item.problems.is_empty())
    };
    let code = super::exit_code(!args.check || trees.iter().all(is_sound));
    if args.json {
        out::json(
            &trees
                .iter()
                .flat_map(|(tree, items)| items.iter().map(move |item| as_json(env, tree, item)))
                .collect::<Vec<_>>(),
        );
        return Ok(code);
    }
    if env.is_off() {
        out::finding("", WARN, &Problem::new("Tenter is off, so no script runs", "run `tenter on`"));
    }
    if trees.is_empty() {
        say!("No hooks here. `tenter init` makes a folder for them.");
    }
    for (index, (tree, items)) in trees.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        say!(
            "{gap}{} {}",
            paint(BOLD, project::shown(env, &tree.dir)),
            paint(DIM, format!("({})", tree.access().word()))
        );
        tree.obstacle(env).iter().for_each(|problem| out::finding("  ", WARN, problem));
        print_items(items);
    }
    Ok(code)
}

fn print_items(items: &[Item]) {
    if items.is_empty() {
        say!("  {}", paint(DIM, "no scripts"));
    }
    let row = |item: &Item| {
        let (style, kind) = match item.script.mode {
            _ if !item.enabled => (DIM, "off"),
            _ if item.script.is_windows_only() => (DIM, "skipped"),
            Mode::Sync => (GOOD, "gate"),
            Mode::Async | Mode::All => (PLAIN, "async"),
        };
        let note = if item.script.is_windows_only() {
            "Windows-only".to_owned()
        } else {
            item.options.written.join(" ")
        };
        vec![
            (style, kind.to_owned()),
            (if item.enabled { PLAIN } else { DIM }, item.script.label()),
            (DIM, note),
        ]
    };
    for (line, item) in out::columns(&items.iter().map(row).collect::<Vec<_>>()).iter().zip(items) {
        say!("  {line}");
        item.problems.iter().for_each(|problem| out::finding("    ", WARN, problem));
    }
}

fn as_json(env: &Env, tree: &Tree, item: &Item) -> Value {
    json!({
        "event": item.event,
        "name": item.script.name(),
        "path": item.script.path.to_string_lossy(),
        "tree": tree.dir.to_string_lossy(),
        "trust": tree.access().word(),
        "sync": item.script.mode == Mode::Sync,
        "enabled": item.enabled && !item.script.is_windows_only(),
        "only": item.narrowed,
        "timeout": item.timeout().as_secs_f64(),
        "options": item.options.written,
        "problems": tree.obstacle(env).iter().chain(&item.problems).collect::<Vec<_>>(),
    })
}
