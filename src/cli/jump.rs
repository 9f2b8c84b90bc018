use anyhow::Result;

use crate::config::Env;
use crate::os::spawn;
use crate::service::steering::actions;

/// Go to a session's tmux pane
///
/// Without a session, it goes to the one that has waited longest, and the next call leads on.
/// Outside tmux it attaches, unless another terminal is attached already.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter jump")]
pub struct Args {
    /// An id, its start, a pane or a project
    session: Option<String>,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    actions::jump_to(env, args.session.as_deref())?
        .map_or(Ok(()), |mut attach| Err(spawn::exec(&mut attach)))
}
