use std::process::ExitCode;

use anyhow::{Result, bail};

use super::input;
use super::out::{self, BOLD, PLAIN, paint};
use crate::config::{Env, Repository};
use crate::hooks::tree::trust::Trust;
use crate::hooks::tree::{Tree, edit};
use crate::problem::Problem;
use crate::service::scripts::trust::{Review, own_runners};
use crate::service::sessions;

/// Review this project's scripts and let them run
///
/// It shows what is new since your last approval and stores a copy. After a later change, that copy
/// runs until you approve again. It also lets your own scripts run the project's tools. It asks
/// only on a terminal.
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
    sessions::follow_trust(env);
    let runners = own_runners(env)?.join(", ");
    if trees.is_empty() && runners.is_empty() {
        let hint = "`cd` into the project, or add a hook with `tenter rule` or `tenter recipe add`";
        bail!(Problem::new("there is no .tenter/hooks here to trust", hint));
    }
    if !all_approved {
        return Ok(ExitCode::FAILURE);
    }
    if !runners.is_empty() {
        let (name, runners) =
            (paint(BOLD, env.pretty(&Repository::project_of(env, &cwd))), paint(PLAIN, runners));
        let question = format!("Let {runners} run the code in {name} with your rights?");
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
    let name = paint(BOLD, env.relative(&tree.dir));
    let review = Review::new(env, tree, (args.live || args.pin).then_some(args.live))?;
    let news = review.news();
    if let Some(diff) = &news {
        out::diff(diff);
        if !args.yes
            && !input::confirm(&format!("Let the scripts in {name} run with your rights?"))?
        {
            say!("Not approved.");
            return Ok(false);
        }
    }
    review.approve()?;
    let state = match (news, review.is_live) {
        (None, true) => "already live, and no change waits",
        (None, false) => "already approved",
        (_, true) => "live. Your own edits run at once, and others' need approval",
        (_, false) => "approved. This version runs until you approve a change",
    };
    say!("{name} is {state}.");
    Ok(true)
}
