use anyhow::Result;

use super::out::{self, PLAIN};
use crate::config::Env;
use crate::os::paths;
use crate::service::scripts;
use crate::service::scripts::rule::Rule;
use crate::service::setup::connections;

/// Write a gate that blocks, asks about or approves some calls, and print its path
///
/// The gate is a plain script, which is yours to edit. It applies to a call that any of its filters
/// matches.
#[derive(clap::Args)]
#[command(override_usage = "tenter rule [OPTIONS] <NAME> <--block|--ask|--allow> <FILTER>...")]
#[command(
    after_help = "Examples:\n  tenter rule use-pnpm --block --runs npm --reason 'This project \
    uses pnpm.'\n  tenter rule keys --block --reads '*.pem' --except tests/"
)]
pub struct Args {
    #[command(flatten)]
    rule: Rule,
    /// Use your own tree, which applies in every project
    #[arg(long)]
    user: bool,
    /// Replace a script of the same name
    #[arg(long)]
    force: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let path = args.rule.write(env, args.user, args.force)?;
    let near = env.cwd().ok().and_then(|cwd| path.strip_prefix(cwd).ok());
    out::styled(PLAIN, paths::text(near.unwrap_or(&path)));
    out::warnings(scripts::problems_of(env, &[path])?);
    let connected = connections::connected_agents(env)?;
    if connected.is_empty() {
        out::aside("No agent is connected yet: run `tenter connect`.");
    }
    for agent in
        connected.iter().filter(|agent| args.rule.allow && !agent.abilities.accepts().allow)
    {
        out::warning(format!("a gate cannot approve a call under {}", agent.title));
    }
    Ok(())
}
