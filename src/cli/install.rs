use std::path::PathBuf;

use anyhow::Result;

use super::out::{self, BOLD, paint};
use crate::config::Env;
use crate::hooks::tree::edit;
use crate::service::scripts::add;

/// Copy a script into an event's folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter install tool_use/shell guard.sh --sync")]
pub struct Args {
    /// The event, or a sub-folder of it such as `tool_use/shell`
    event: String,
    /// The script to copy
    file: PathBuf,
    /// Make it a gate, by putting `sync-` before its name
    #[arg(long)]
    sync: bool,
    /// Copy it into your own tree instead of the project's
    #[arg(long)]
    user: bool,
    /// Replace a script of the same name
    #[arg(long)]
    force: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let inside = add::place_of(&args.file, &args.event, args.sync)?;
    let tree = edit::destination(env, args.user)?;
    let path = add::install(&tree, &args.file, &inside, args.force)?;
    let kind = if add::is_a_gate(&path) { "a gate" } else { "async" };
    say!("Installed {} ({kind}).", paint(BOLD, env.relative(&path)));
    out::findings(add::problems_of(env, &tree, &path)?);
    Ok(())
}
