use anyhow::Result;

use crate::config::Env;
use crate::service::sessions::notify;

/// Bind a pane to an agent's session, and leave its status as it is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter session-ref --agent-session 7434ce90")]
pub struct Args {
    /// The pane [default: `$TENTER_PANE_ID`, `$SIRIO_PANE_ID`, then the tmux pane]
    #[arg(long, value_name = "PANE", allow_hyphen_values = true)]
    session: Option<String>,
    /// The agent's own id for the session
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    agent_session: String,
}

pub fn run(env: &Env, args: Args) -> Result<()> {
    if let Some(pane) = notify::pane(env, args.session) {
        notify::report(env, pane, Some(args.agent_session), None)?;
    }
    Ok(())
}
