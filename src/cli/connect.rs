use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::out::{self, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use super::project;
use crate::agents::connection::Change;
use crate::agents::{self, Agent, Site};
use crate::config::{Env, Repository};
use crate::problem::Problem;

/// Add Tenter to your agents' config
///
/// It only appends its own entry, and a second run changes nothing. `disconnect` takes it out again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter connect claude codex")]
pub struct Args {
    /// [default: every agent that is installed]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Write this project's own files instead, and keep them out of git
    #[arg(long)]
    local: bool,
    /// Show the changes and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn named(words: &[String]) -> Result<Vec<&'static Agent>, Problem> {
    let mut named = words.iter().map(|name| agents::find(name)).collect::<Result<Vec<_>, _>>()?;
    named.dedup_by_key(|agent| agent.name);
    Ok(named)
}

pub fn local_project(env: &Env, local: bool) -> Result<Option<PathBuf>> {
    Ok(if local { Some(Repository::root_of(&env.cwd()?)) } else { None })
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let mut chosen = named(&args.agents)?;
    if chosen.is_empty() {
        chosen = agents::ALL.iter().copied().filter(|agent| agent.is_installed(env)).collect();
    }
    if chosen.is_empty() {
        return Err(Problem::new(
            "no agent was found on PATH",
            format!("install one, or name it: {}", agents::names().join(", ")),
        )
        .into());
    }
    let (binary, project) = (env.binary()?, local_project(env, args.local)?);
    let mut all_fine = true;
    for agent in chosen {
        let site = Site::new(env, agent, &binary, project.as_deref());
        if let Err(error) = connect(&site, args.dry_run) {
            out::error(&Problem::of(&error.context(format!("{} was not connected", agent.title)), ""));
            all_fine = false;
        }
    }
    Ok(super::exit_code(all_fine))
}

fn connect(site: &Site, dry_run: bool) -> Result<()> {
    let (env, agent) = (site.env, site.agent);
    let changes = site.plan_connect()?;
    if dry_run {
        print_diffs(site, &changes);
        return Ok(());
    }
    changes.iter().try_for_each(|change| change.apply(env))?;
    let obstacles = (agent.obstacles)(site, &env.cwd().unwrap_or_default());
    let is_idle = changes.iter().all(Change::is_idle);
    let word = if is_idle { "already connected" } else { "connected" };
    let state =
        if obstacles.is_empty() { paint(GOOD, word) } else { paint(WARN, format!("{word}, but not active")) };
    say!("{}: {state}", paint(BOLD, agent.title));
    print_files(env, &changes);
    for problem in &obstacles {
        out::finding("  ", WARN, problem);
    }
    if !agent.is_installed(env) {
        say!("  {}", paint(DIM, format!("`{}` is not on PATH yet.", agent.name)));
    } else if !is_idle {
        say!("  {}", paint(DIM, "Restart its running sessions."));
    }
    Ok(())
}

pub fn print_files(env: &Env, changes: &[Change]) {
    for change in changes.iter().filter(|change| !change.is_idle()) {
        say!(
            "  {} {}",
            if change.after.is_some() { "wrote" } else { "removed" },
            paint(PLAIN, project::shown(env, &change.path))
        );
        change.warning.iter().for_each(|warning| out::finding("  ", WARN, &Problem::new(warning, "")));
    }
}

pub fn print_diffs(site: &Site, changes: &[Change]) {
    if changes.iter().all(Change::is_idle) {
        say!("{}: nothing to change", paint(BOLD, site.agent.title));
    }
    for change in changes.iter().filter(|change| !change.is_idle()) {
        let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
        let name = change.path.to_string_lossy();
        out::diff(
            &similar::TextDiff::from_lines(before, after).unified_diff().header(&name, &name).to_string(),
        );
        change.warning.iter().for_each(out::warning);
    }
}
