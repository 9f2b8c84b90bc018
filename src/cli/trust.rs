use std::process::ExitCode;

use anyhow::{Result, bail};

use super::input;
use super::out::{self, BOLD, paint};
use crate::config::Env;
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::{Access, Tree, edit};
use crate::problem::Problem;

/// Review this project's scripts and let them run
///
/// It shows what is new since your last approval and stores a copy. After a later change, that copy
/// runs until you approve again. It asks only on a terminal.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter trust")]
pub struct Args {
    /// Run whatever is in the folder from now on, whoever put it there
    #[arg(long)]
    live: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let trees = edit::project_trees(env)?;
    if trees.is_empty() {
        bail!(Problem::new(
            "there is no .tenter/hooks here to trust",
            "`cd` into the project, or make one with `tenter init`",
        ));
    }
    let mut all_approved = true;
    for tree in &trees {
        all_approved &= approve(env, tree, args)?;
    }
    Ok(super::exit_code(all_approved))
}

fn approve(env: &Env, tree: &Tree, args: &Args) -> Result<bool> {
    let name = paint(BOLD, env.relative(&tree.dir));
    tree.trust()?.check_version()?;
    if let Some(problem) = tree.flaw(env) {
        return Err(problem.into());
    }
    let snapshot = Snapshot::read(&tree.dir).map_err(|error| {
        Problem::new(format!("cannot read {}: {error}", tree.dir.display()), "mend or remove that file")
    })?;
    match (tree.access(), args.live) {
        (Access::Live, true) => say!("{name} is already live."),
        (Access::Pinned, false) => {
            tree.trust()?.pin(&snapshot)?;
            say!("{name} is already approved.");
        }
        _ => {
            let approved = tree.last_copy().and_then(|copy| Snapshot::read(&copy).ok()).unwrap_or_default();
            out::diff(&snapshot.diff_from(&approved));
            if !args.yes && !input::confirm(&format!("Let the scripts in {name} run as you?"))? {
                say!("Not approved.");
                return Ok(false);
            }
            if args.live {
                tree.trust()?.make_live()?;
                say!("{name} is live: whatever is there runs, also what a checkout or an agent puts there.");
            } else {
                tree.trust()?.pin(&snapshot)?;
                say!("{name} is approved. After a change, this version runs until you approve again.");
            }
        }
    }
    Ok(true)
}
