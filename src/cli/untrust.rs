use anyhow::Result;

use super::out::{BOLD, paint};
use super::project;
use crate::config::{Env, Repository};
use crate::trust;

/// Forget every approval of this project's scripts, so that none runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter untrust")]
pub struct Args {}

pub fn run(env: &Env) -> Result<()> {
    let cwd = env.cwd()?;
    let mut trees = project::project_trees(env)?;
    // A live tree's approval outlasts its folder.
    trees.extend([project::tree_in(env, &cwd), project::tree_in(env, &Repository::root_of(&cwd))]);
    let mut forgot = false;
    for tree in trees {
        if tree.trust()?.forget()? {
            trust::remove_copies(&tree.dir, |_| true);
            say!("{} is no longer trusted.", paint(BOLD, project::shown(env, &tree.dir)));
            forgot = true;
        }
    }
    if !forgot {
        say!("Nothing here was trusted.");
    }
    Ok(())
}
