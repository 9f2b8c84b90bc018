use anyhow::Result;

use crate::config::Env;
use crate::service::steering::actions;

/// Stop a session's turn, as the agent's own key does
///
/// The session must be in tmux or under `tenter run`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter interrupt %3")]
pub struct Args {
    /// A session's id or its start, a pane, or a project
    session: String,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    say!("Interrupted session {}.", actions::interrupt(env, &args.session)?);
    Ok(())
}
