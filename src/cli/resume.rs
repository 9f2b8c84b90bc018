use anyhow::Result;

use super::out::{self, PLAIN};
use crate::config::Env;
use crate::service::steering::launch;
use crate::text;

/// Continue a session that has ended, with its agent's own resume command, in its folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter resume 3fa9")]
pub struct Args {
    /// A session's id or its start, a pane, or a project
    session: String,
    /// Print the command instead of running it
    #[arg(long)]
    print: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let (record, agent, words) = launch::to_resume(env, &args.session)?;
    if args.print {
        let (folder, words) = (text::shell_word(&record.cwd), text::shell_line(&words));
        out::styled(PLAIN, format!("cd {folder} && {} {words}", agent.name));
        return Ok(());
    }
    launch::resume(env, &record, agent, &words)
}
