use anyhow::Result;

use super::out::{BOLD, paint};
use crate::config::Env;
use crate::hooks::tree::edit;
use crate::service::sessions;

/// Forget every approval of this project's scripts, so that none runs
///
/// It also records that you chose to work without them, so an agent without a UI may run here.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter untrust")]
pub struct Args {}

pub fn run(env: &Env) -> Result<()> {
    let forgotten = edit::untrust(env)?;
    for dir in &forgotten {
        say!("{} is no longer trusted.", paint(BOLD, env.relative(dir)));
    }
    if forgotten.is_empty() {
        say!("Nothing here was trusted.");
    }
    if !edit::project_trees(env)?.is_empty() {
        say!("Agents work here without the project's scripts, until you run `tenter trust`.");
    }
    sessions::follow_trust(env);
    Ok(())
}
