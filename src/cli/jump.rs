use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};

use crate::config::Env;
use crate::daemon;
use crate::problem::Problem;
use crate::steer::jump::{jump, longest_waiting};
use crate::store::Shelf;

/// Go to a session's tmux pane
///
/// Without a session, it goes to the one that has waited longest, and the next call leads on.
/// Outside tmux it attaches, unless another terminal is attached already.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter jump")]
pub struct Args {
    /// An id, its start, or a pane
    session: Option<String>,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    daemon::rows(env)?;
    let shelf = Shelf::open(env)?;
    let record = match &args.session {
        Some(name) => shelf.find(name)?,
        None => longest_waiting(env, &shelf.current()).cloned().ok_or_else(|| {
            Problem::new("no session in tmux is waiting", "`tenter status` lists them; name one to go there")
        })?,
    };
    match jump(env, &shelf, &record)? {
        Some(mut attach) => Err(attach.exec()).context("cannot start tmux"),
        None => Ok(()),
    }
}
