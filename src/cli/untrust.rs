use anyhow::Result;

use super::out::{BOLD, paint};
use crate::config::Env;
use crate::hooks::tree::edit;

/// Forget every approval of this project's scripts, so that none runs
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
    Ok(())
}
