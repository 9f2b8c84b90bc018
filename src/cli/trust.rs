use std::process::ExitCode;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::input;
use super::out::{self, BOLD, PLAIN, paint};
use crate::agents;
use crate::config::{Env, Repository};
use crate::hooks::tree::trust::{Snapshot, Trust};
use crate::hooks::tree::{Access, Tree, edit, inventory};
use crate::problem::Problem;

/// Review this project's scripts and let them run
///
/// It shows what is new since your last approval and stores a copy. After a later change, that copy
/// runs until you approve again. It also lets your own scripts run the project's tools. It asks only on a terminal.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter trust")]
pub struct Args {
    /// From now on, run your own edits at once; what git or an agent changes still waits
    #[arg(long)]
    live: bool,
    /// From now on, let every change wait, your own too
    #[arg(long, conflicts_with = "live")]
    pin: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let (trees, cwd) = (edit::project_trees(env)?, env.cwd()?);
    let project = Trust::of_project(env, &cwd)?;
    let mut all_approved = true;
    for tree in &trees {
        all_approved &= approve(env, tree, args)?;
    }
    let own = inventory::take(env, &Tree::user(env, &cwd)?, &agents::names());
    let runners = own.iter().filter(|item| item.enabled && item.script.options().needs_trust);
    let runners = runners.map(|item| item.script.name()).unique().join(", ");
    if trees.is_empty() && runners.is_empty() {
        bail!(Problem::new(
            "there is no .tenter/hooks here to trust",
            "`cd` into the project, or make one with `tenter init`",
        ));
    }
    if !all_approved {
        return Ok(ExitCode::FAILURE);
    }
    if !runners.is_empty() {
        let (name, runners) =
            (paint(BOLD, env.pretty(&Repository::project_of(env, &cwd))), paint(PLAIN, runners));
        let question = format!("Let {runners} run the code of {name} as you?");
        if !project.is_approved() && !args.yes && !input::confirm(&question)? {
            say!("Not approved.");
            return Ok(ExitCode::FAILURE);
        }
        say!("{runners} may run the code of {name}.");
    }
    project.approve_project()?;
    Ok(ExitCode::SUCCESS)
}

fn approve(env: &Env, tree: &Tree, args: &Args) -> Result<bool> {
    let (name, trust) = (paint(BOLD, env.relative(&tree.dir)), tree.trust()?);
    trust.check_version()?;
    if let Some(problem) = tree.flaw(env) {
        return Err(problem.into());
    }
    let snapshot = Snapshot::read(&tree.dir).map_err(|error| {
        Problem::new(
            format!("cannot read {}: {error}", tree.dir.display()),
            "mend or remove that file",
        )
    })?;
    let is_live = args.live || (tree.is_live() && !args.pin);
    match (tree.access(), is_live) {
        (Access::Live, true) => say!("{name} is already live, and no change waits."),
        (Access::Pinned, false) => {
            trust.pin(&tree.dir, &snapshot)?;
            say!("{name} is already approved.");
        }
        _ => {
            let approved =
                tree.last_copy().and_then(|copy| Snapshot::read(&copy).ok()).unwrap_or_default();
            out::diff(&snapshot.diff_from(&approved));
            if !args.yes && !input::confirm(&format!("Let the scripts in {name} run as you?"))? {
                say!("Not approved.");
                return Ok(false);
            }
            if is_live {
                trust.make_live(tree.site(), &snapshot)?;
                say!(
                    "{name} is live: your own edits run at once. What git or an agent changes waits for you."
                );
            } else {
                trust.pin(&tree.dir, &snapshot)?;
                say!(
                    "{name} is approved. After a change, this version runs until you approve again."
                );
            }
        }
    }
    Ok(true)
}
