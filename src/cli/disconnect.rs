use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;

use super::connect::{print_diffs, print_files};
use super::out::{self, BOLD, PLAIN, paint};
use crate::agents;
use crate::config::Env;
use crate::connect::binary::private_copy;
use crate::connect::{Change, Site};
use crate::os::files;
use crate::service::setup::connections::{self, local_project, named};
use crate::service::setup::purge::{self, Leftovers};
use crate::service::setup::{shell, skill};

/// Take Tenter out of your agents' config
///
/// A file that was not edited since `connect` is then byte for byte what it was.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter disconnect --purge")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    /// [default: every agent, your shell and the skill]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Take it out of this project's own files instead
    #[arg(long)]
    local: bool,
    /// Only take the line of `connect --shell` out of your shell's startup file
    #[arg(long, conflicts_with_all = ["agents", "local", "purge"])]
    shell: bool,
    /// Disconnect all agents and projects, and also remove Tenter's state: approvals, history,
    /// checkpoints and logs
    #[arg(long, conflicts_with_all = ["agents", "local"])]
    purge: bool,
    /// Show the changes and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let chosen = if args.agents.is_empty() { agents::ALL.to_vec() } else { named(&args.agents)? };
    let projects = if args.purge {
        connections::all_sites(env)
    } else {
        [local_project(env, args.local)?].into()
    };
    let binary = env.binary()?;
    let (mut all_fine, mut applied) = (true, Vec::new());
    let of_agents = projects.iter().cartesian_product(chosen.iter().rev()).filter(|_| !args.shell);
    let sites = of_agents.map(|(project, agent)| agent.site(env, &binary, project.as_deref()));
    let startup = (args.agents.is_empty() && !args.local).then(|| shell::site(env, &binary, false));
    let skill = (startup.is_some() && !args.shell).then(|| skill::site(env, &binary));
    for site in sites.chain(startup).chain(skill) {
        let changes = disconnect(&site, args);
        let changes = out::or_error(changes, format!("{} was not disconnected", site.title));
        all_fine &= changes.is_some();
        applied.extend(changes.unwrap_or_default());
    }
    if all_fine && args.agents.is_empty() && applied.iter().all(Change::changes_nothing) {
        let what = if args.shell { "shell" } else { "agent" };
        say!("No {what} was connected{}.", if args.local { " in this project" } else { "" });
    }
    if !args.dry_run {
        // Twice, since one file's folders may contain another's.
        applied.iter().chain(&applied).for_each(Change::tidy);
    }
    if chosen.iter().any(|agent| agent.name == "claude")
        && !args.shell
        && !applied.iter().all(Change::changes_nothing)
    {
        out::findings(connections::stranded_imports(env));
    }
    if args.purge && all_fine {
        purge(env, args.dry_run)?;
    } else if args.purge {
        out::warning("the state was kept, since it is needed to restore those files");
    }
    Ok(super::exit_code(all_fine))
}

fn disconnect(site: &Site, args: &Args) -> Result<Vec<Change>> {
    let changes = site.plan_disconnect()?;
    let changes_nothing = changes.iter().all(Change::changes_nothing);
    if !args.dry_run {
        changes.iter().try_for_each(|change| change.apply(site.env))?;
    }
    if changes_nothing && args.agents.is_empty() {
        return Ok(changes);
    }
    if args.dry_run {
        print_diffs(site, &changes);
    } else {
        let state = if changes_nothing { "was not connected" } else { "disconnected" };
        say!("{}: {state}", paint(BOLD, site.title));
        print_files(site.env, &changes);
    }
    Ok(changes)
}

fn purge(env: &Env, dry_run: bool) -> Result<()> {
    let (folders, program, copy) = (purge::folders(env)?, env.binary()?, private_copy::path(env)?);
    let (has_copy, is_the_copy) =
        (copy.exists(), files::resolve(&program) == files::resolve(&copy));
    let Leftovers { unreached, running } =
        if dry_run { Leftovers::default() } else { purge::purge(env)? };
    let folders = folders.iter().map(|folder| env.pretty(folder)).join(", ");
    say!("{} {}", if dry_run { "Would remove" } else { "Removed" }, paint(PLAIN, folders));
    if has_copy && running.is_empty() {
        say!("  with the copy of tenter that agents called");
    }
    let row =
        |path: &Path, what: &str| vec![(PLAIN, env.pretty(path)), (out::DIM, what.to_owned())];
    let config = env.config_dir().ok().filter(|folder| folder.exists());
    let in_use = "the copy that agents called, which is still running; delete it later";
    let connected = "still has Tenter's entry; run this again with the variables that were set \
        when you connected";
    let mut left = Vec::from_iter((!is_the_copy).then(|| row(&program, "this program")));
    left.extend(running.iter().map(|copy| row(copy, in_use)));
    left.push(row(Path::new(".tenter/"), "each project's scripts"));
    left.extend(config.map(|folder| row(folder, "your own scripts and settings")));
    left.extend(unreached.iter().map(|file| row(file, connected)));
    say!("Left in place:");
    out::table("  ", left);
    Ok(())
}
