use anyhow::Result;

use super::out::{self, PLAIN, paint};
use crate::config::Env;
use crate::os::paths;
use crate::service::scripts;
use crate::service::scripts::rule::{Policy, Rule};
use crate::service::setup::connections;

/// Write a gate that blocks, asks about or approves some calls, and print its path
///
/// The gate is a plain script, which is yours to edit. It applies to a call that any of its filters
/// matches.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tenter rule use-pnpm --block --runs npm --reason 'This project \
    uses pnpm.'\n  tenter rule keys --block --reads '*.pem' --except tests/"
)]
#[command(group(clap::ArgGroup::new("policy").required(true)))]
#[command(group(clap::ArgGroup::new("filter").required(true).multiple(true)))]
#[command(group(clap::ArgGroup::new("files").multiple(true)))]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    name: String,
    /// Stop the call, and tell the model why
    #[arg(long, group = "policy")]
    block: bool,
    /// Have the user confirm the call
    #[arg(long, group = "policy")]
    ask: bool,
    /// Skip the approval dialog, for a line that has nothing but these programs
    #[arg(long, group = "policy")]
    allow: bool,
    /// A program with its subcommands and flags, such as 'git push'; each filter may be repeated
    #[arg(long, value_name = "PATTERN", group = "filter")]
    runs: Vec<String>,
    /// Files whose content the call would show
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    reads: Vec<String>,
    /// Files that it would create, change or delete
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    writes: Vec<String>,
    /// Files that it would delete
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    deletes: Vec<String>,
    /// Work that it would lose, and that its session did not make; '*' is any
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    loses: Vec<String>,
    /// A line that an edit would add; with --writes, only in those files
    #[arg(long, value_name = "REGEX", groups = ["filter", "files"], allow_hyphen_values = true)]
    adds: Vec<String>,
    /// A line that an edit would remove; with --writes, only in those files
    #[arg(long, value_name = "REGEX", groups = ["filter", "files"], allow_hyphen_values = true)]
    removes: Vec<String>,
    /// A call that only reads, inside the project
    #[arg(long, groups = ["filter", "files"])]
    only_reads: bool,
    /// A prompt that holds a secret. It takes --block, and no other filter
    #[arg(long, group = "filter", conflicts_with_all = ["ask", "allow", "runs", "files"])]
    has_secret: bool,
    /// Commands to which the rule does not apply
    #[arg(long, value_name = "PATTERN")]
    except_runs: Vec<String>,
    /// Files to which the rule does not apply
    #[arg(long, value_name = "GLOB", requires = "files")]
    except: Vec<String>,
    /// What the model or the user reads
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Into your own tree, for every project
    #[arg(long)]
    user: bool,
    /// Replace a script of the same name
    #[arg(long)]
    force: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let policy = if args.block {
        Policy::Block
    } else if args.ask {
        Policy::Ask
    } else {
        Policy::Allow
    };
    let flag = |is_set: bool| if is_set { vec![String::new()] } else { Vec::new() };
    let filters = [
        ("runs", &args.runs[..]),
        ("reads", &args.reads),
        ("writes", &args.writes),
        ("deletes", &args.deletes),
        ("loses", &args.loses),
        ("adds", &args.adds),
        ("removes", &args.removes),
        ("only-reads", &flag(args.only_reads)),
        ("has-secret", &flag(args.has_secret)),
        ("except", &args.except),
        ("except-runs", &args.except_runs),
    ];
    let path = Rule { name: &args.name, policy, filters: &filters, reason: args.reason.as_deref() }
        .write(env, args.user, args.force)?;
    say!(
        "{}",
        paint(
            PLAIN,
            paths::text(
                env.cwd().ok().and_then(|cwd| path.strip_prefix(cwd).ok()).unwrap_or(&path)
            )
        )
    );
    scripts::problems_of(env, &[path])?.iter().for_each(|problem| out::warning(problem.sentence()));
    let connected = connections::connected_agents(env)?;
    if connected.is_empty() {
        out::aside("No agent is connected yet: run `tenter connect`.");
    }
    for agent in connected.iter().filter(|agent| args.allow && !agent.abilities.accepts().allow) {
        out::warning(format!("a gate cannot approve a call under {}", agent.title));
    }
    Ok(())
}
