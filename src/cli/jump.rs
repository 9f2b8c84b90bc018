use anyhow::Result;

use crate::config::Env;
use crate::os::spawn;
use crate::service::steering::jump;

/// Go to a session's pane or tab
///
/// Without a session, it goes to the one that has waited longest, and each further call goes to the
/// next. Where its terminal cannot be brought to the front, the agent is shown in this one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter jump")]
pub struct Args {
    /// A session's id or its start, a pane, or a project
    session: Option<String>,
    /// Show the agent in this terminal in any case, until Ctrl-]
    #[arg(long)]
    attach: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let record = jump::target(env, args.session.as_deref())?;
    if args.attach {
        return jump::attach(env, &record);
    }
    jump::go(env, &record)?.map_or(Ok(()), |mut attach| Err(spawn::exec(&mut attach)))
}
