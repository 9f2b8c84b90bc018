use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::out::{self, BOLD, DIM, paint};
use crate::config::Env;
use crate::event::CATALOG;
use crate::hooks::tree::{Tree, edit};

const README: &str = "\
# Hooks

A script in an event's folder runs whenever a coding agent reaches that event.

- `sync-NAME` is a gate: if it exits non-zero the action is blocked, and its stderr says why.
- Any other script runs in the background.
- A name that starts with `_` is off. Helpers go in `_lib/`.

`tenter events` lists the events, `tenter test EVENT` rehearses one, and `tenter list` shows what
would run. After a clone, review the scripts and approve them with `tenter trust`.
";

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
    let is_new = edit::create(&tree)?;
    for folder in CATALOG
        .iter()
        .map(|event| tree.dir.join(event.name))
        .filter(|folder| folder.symlink_metadata().is_err())
    {
        fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    if !is_new {
        say!("{} is already there.", paint(BOLD, &name));
        out::findings(tree.obstacle(env));
        return Ok(());
    }
    edit::add_script(&tree.anew(env)?, Path::new("README.md"), README.as_bytes(), true, 0o644)?;
    say!("Made {}. Whatever you put there runs.", paint(BOLD, &name));
    say!("\nNext:");
    say!(
        "  $EDITOR {name}/tool_use/sync-guard.sh   {}",
        paint(DIM, "# a gate: exit 1 blocks the call")
    );
    say!("  tenter test tool_use --command 'rm -rf /'");
    say!("  tenter connect");
    Ok(())
}
