//! `enable` and `disable`.

use anyhow::Result;

use super::out::{self, BOLD, paint};
use crate::config::Env;
use crate::hooks::tree::edit;
use crate::service::scripts;

#[derive(clap::Args)]
pub struct Args {
    /// The event and the script's name; or just the name, or its path in the tree
    #[arg(value_names = ["EVENT", "NAME"], num_args = 1..=2, required = true)]
    words: Vec<String>,
    /// Look in your own tree only
    #[arg(long)]
    user: bool,
}

pub fn run(env: &Env, args: &Args, enable: bool) -> Result<()> {
    let (tree, item) = scripts::find(env, &args.words, args.user, enable)?;
    let state = if enable { "on" } else { "off" };
    if item.enabled == enable {
        say!("{} is already {state}.", paint(BOLD, env.relative(&item.script.path)));
        return Ok(());
    }
    let target = edit::switch(&tree, &item.script.path, enable)?;
    say!("{} is {state}.", paint(BOLD, env.relative(&target)));
    let now = edit::trees(env)?.into_iter().find(|other| other.dir == tree.dir);
    out::findings(now.and_then(|tree| tree.obstacle(env)));
    Ok(())
}
