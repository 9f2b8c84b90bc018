//! `enable` and `disable`.

use anyhow::Result;

use super::out::{self, BOLD, paint};
use crate::config::Env;
use crate::hooks::tree::{Tree, edit};
use crate::service::scripts;

#[derive(clap::Args)]
pub struct Args {
    /// The name of a rule, a recipe or a script. If that fits several, put the event before it
    #[arg(value_names = ["EVENT", "NAME"], num_args = 1..=2, required = true)]
    words: Vec<String>,
    /// Look in your own tree only
    #[arg(long)]
    user: bool,
}

pub fn run(env: &Env, args: &Args, enable: bool) -> Result<()> {
    let (found, state) =
        (scripts::find(env, &args.words, args.user, enable)?, if enable { "on" } else { "off" });
    for (tree, item) in &found {
        if item.enabled == enable {
            say!("{} is already {state}.", paint(BOLD, env.relative(&item.script.path)));
        } else {
            let target = edit::switch(&tree.anew(env)?, &item.script.path, enable)?;
            say!("{} is {state}.", paint(BOLD, env.relative(&target)));
        }
    }
    let is_touched = |tree: &&Tree| found.iter().any(|(own, _)| own.dir == tree.dir);
    out::findings(edit::trees(env)?.iter().filter(is_touched).filter_map(|it| it.obstacle(env)));
    Ok(())
}
