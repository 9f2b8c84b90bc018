use anyhow::Result;

use super::out::{self, BOLD, DIM, paint};
use crate::config::Env;
use crate::hooks::tree::{Tree, edit};
use crate::service::scripts::add;

/// Make a hooks folder here, with a folder for each event
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter init")]
pub struct Args {
    /// Make your own tree instead, whose scripts run in every project
    #[arg(long)]
    user: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let cwd = env.cwd()?;
    let tree = if args.user { Tree::user(env, &cwd)? } else { edit::tree_in(env, &cwd) };
    let name = env.relative(&tree.dir);
    if !add::init(env, &tree)? {
        say!("{} is already there.", paint(BOLD, &name));
        out::findings(tree.obstacle(env));
        return Ok(());
    }
    say!("Made {}. Scripts that you put there run at once.", paint(BOLD, &name));
    say!("\nNext:");
    say!(
        "  $EDITOR {name}/tool_use/sync-guard.sh   {}",
        paint(DIM, "# a gate: exit 1 blocks the call")
    );
    say!("  tenter test tool_use --command 'rm -rf /'");
    say!("  tenter connect");
    Ok(())
}
