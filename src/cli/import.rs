use anyhow::Result;

use super::out::{self, BOLD, DIM, PLAIN, WARN, paint};
use super::{connect, input};
use crate::config::Env;
use crate::connect::binary::Binary;
use crate::service::import::{Import, ListedHook, SettingsFile, Stub, other_readers};
use crate::service::scripts;

/// Move Claude Code's hooks into the tree, so that they run under every agent
///
/// Each command hook becomes a small stub, and your scripts stay where they are. So that nothing
/// fires twice, those hooks leave Claude's settings, and Claude Code is connected if it is not yet.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter import claude --dry-run")]
pub struct Args {
    /// Whose hooks
    #[arg(value_parser = ["claude"])]
    agent: String,
    /// Import your own settings into your own tree, instead of the project's
    #[arg(long)]
    user: bool,
    /// Show what would move and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask, even if an agent that is not connected would lose these hooks
    #[arg(short, long)]
    yes: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let binary = Binary::choose(env)?;
    let import = Import::plan(env, &binary.path, args.user)?;
    if import.stubs.is_empty() {
        let whose =
            if args.user { "your settings." } else { "this project. For your own, add --user." };
        say!("There are no hooks to import from {whose}");
        print_leftovers(env, &import.sources);
        return Ok(());
    }
    let readers = other_readers(env)?;
    let goes_on = readers.is_empty() || args.dry_run || args.yes;
    out::findings(readers);
    input::require_yes(goes_on, "Import anyway?", "nothing was imported")?;
    if import.connection.is_some() {
        connect::keep_copy(env, &binary, args.dry_run)?;
    }
    if args.dry_run {
        print_plan(env, &import);
    } else {
        apply(env, &import)?;
    }
    print_leftovers(env, &import.sources);
    if !args.user && !import.stubs.iter().all(Stub::is_personal) {
        say!(
            "Commit the settings and the tree together. Whoever pulls them needs Tenter for these \
             hooks."
        );
    }
    Ok(())
}

fn print_plan(env: &Env, import: &Import) {
    print_stubs(env, "Would import into", import);
    for source in import.changed() {
        say!("Would take them out of {}.", paint(PLAIN, env.relative(&source.path)));
    }
    if import.connection.is_some() {
        say!("Would connect Claude Code, to run them through Tenter.");
    }
}

fn apply(env: &Env, import: &Import) -> Result<()> {
    let paths = import.add(env)?;
    print_stubs(env, "Imported into", import);
    if let Some(connection) = &import.connection {
        say!("Connected Claude Code, to run them through Tenter.");
        connect::print_files(env, connection);
        out::indented(
            "  ",
            DIM,
            "`tenter connect` does that for every agent, project and worktree.",
        );
    }
    for source in import.changed() {
        let copy = source.strip(env)?;
        say!("Took them out of {}.", paint(PLAIN, env.relative(&source.path)));
        say!("  {}", paint(DIM, format!("As it was: {}", env.pretty(&copy))));
    }
    out::findings(scripts::problems_of(env, &paths)?);
    Ok(())
}

fn print_stubs(env: &Env, lead: &str, Import { tree, stubs, .. }: &Import) {
    say!("{lead} {}:", paint(BOLD, env.relative(&tree.dir)));
    for stub in stubs {
        say!("  {}", paint(PLAIN, stub.path.display()));
        out::indented("    ", DIM, &stub.command);
    }
}

fn print_leftovers(env: &Env, sources: &[SettingsFile]) {
    for source in sources {
        let left = source.entries.iter().filter_map(|it| Some((it, it.hook.as_ref().err()?)));
        let left: Vec<_> = left.collect();
        if !left.is_empty() {
            say!("Not carried over, and still in {}:", paint(BOLD, env.relative(&source.path)));
        }
        for (ListedHook { event, summary, .. }, why) in left {
            say!("  {}: {}\n    {}", paint(PLAIN, event), paint(DIM, summary), paint(WARN, why));
        }
    }
}
