use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::out::{self, BOLD, DIM, PLAIN, WARN, paint};
use super::{connect, input};
use crate::adapter::Agent;
use crate::config::{Env, Repository};
use crate::connect::binary::Binary;
use crate::connect::formats::{Leftovers, line};
use crate::hooks::tree::{Tree, edit};
use crate::os::files;
use crate::problem::Problem;
use crate::service::import::{self, ListedHook, PERSONAL_ENDING, SettingsFile, Stub};
use crate::service::scripts;
use crate::service::setup::connections;
use crate::{agents, text};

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
    /// Your own settings into your own tree, instead of the project's
    #[arg(long)]
    user: bool,
    /// Show what would move and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask, though an agent that is not connected runs these hooks too
    #[arg(short, long)]
    yes: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let (binary, cwd) = (Binary::choose(env)?, env.cwd()?);
    let root = Repository::project_of(env, &cwd);
    let site = agents::find(&args.agent)?.site(
        env,
        &binary.path,
        Some(root.as_path()).filter(|_| !args.user),
    );
    let holder = import::project_folder(&cwd, &root);
    // Anew each time, since adding a script changes what is approved.
    let tree = || if args.user { Tree::user(env, &cwd) } else { Ok(edit::tree_in(env, holder)) };

    let sources = import::read(&site, holder)?;
    let tree_dir = tree()?.dir;
    let stubs = import::stubs(&sources, &tree_dir);
    if stubs.is_empty() {
        let whose =
            if args.user { "your settings." } else { "this project. For your own, add --user." };
        say!("There are no hooks to import from {whose}");
        print_leftovers(env, &sources);
        return Ok(());
    }
    let paths = stubs
        .iter()
        .map(|stub| edit::check_script(&tree()?, &stub.path, stub.script.as_bytes(), false));
    let paths: Vec<PathBuf> = paths.collect::<Result<_>>()?;
    let is_connected = connections::connected_agents_at(env, site.project)?
        .iter()
        .any(|agent| agent.name == args.agent);
    let connection = if is_connected { Vec::new() } else { site.plan_connect()? };
    let changed = || sources.iter().filter(|source| source.hooks().next().is_some());

    let is_personal = |stub: &Stub| stub.path.to_string_lossy().ends_with(PERSONAL_ENDING);
    let ignore_file = stubs.iter().any(is_personal).then(|| ignore_file(&tree_dir)).transpose()?;

    warn_of_other_readers(env, args)?;
    if !is_connected {
        connect::keep_copy(env, &binary, args.dry_run)?;
    }
    if args.dry_run {
        print_stubs(env, "Would import into", &tree_dir, &stubs);
        for source in changed() {
            say!("Would take them out of {}.", paint(PLAIN, env.relative(&source.path)));
        }
        if !is_connected {
            say!("Would connect Claude Code, to run them through Tenter.");
        }
    } else {
        // In this order, so that a failure leaves no hook switched off.
        ignore_file.map(|path| keep_out_of_git(&path)).transpose()?;
        for stub in &stubs {
            edit::add_script(&tree()?, &stub.path, stub.script.as_bytes(), false, stub.mode)?;
        }
        print_stubs(env, "Imported into", &tree_dir, &stubs);
        connection.iter().try_for_each(|change| change.apply(env))?;
        if !is_connected {
            say!("Connected Claude Code, to run them through Tenter.");
            connect::print_files(env, &connection);
            say!(
                "  {}",
                paint(DIM, "`tenter connect` does that for every agent, project and worktree.")
            );
        }
        for source in changed() {
            let copy = source.strip(env)?;
            say!("Took them out of {}.", paint(PLAIN, env.relative(&source.path)));
            say!("  {}", paint(DIM, format!("As it was: {}", env.pretty(&copy))));
        }
        out::findings(scripts::problems_of(env, &paths)?);
    }
    print_leftovers(env, &sources);
    if !args.user && !stubs.iter().all(is_personal) {
        say!(
            "Commit the settings and the tree together. Whoever pulls them needs Tenter for these hooks."
        );
    }
    Ok(())
}

/// Some agents run the hooks in Claude's settings too, and would lose them.
fn warn_of_other_readers(env: &Env, args: &Args) -> Result<()> {
    let connected = connections::connected_agents(env)?;
    let loses_them = |agent: &&&Agent| {
        let is_there = agent.is_installed(env)
            || env.home().is_ok_and(|home| home.join(format!(".{}", agent.name)).is_dir());
        text::lists(agent.borrows.0, "claude")
            && is_there
            && connected.iter().all(|other| other.name != agent.name)
    };
    let mut readers = agents::ALL.iter().filter(loses_them).peekable();
    if readers.peek().is_none() {
        return Ok(());
    }
    for Agent { name, title, .. } in readers {
        let cause = format!(
            "{title} also runs the hooks in Claude Code's settings, and may lose those that are imported"
        );
        out::finding(
            "",
            WARN,
            &Problem::new(cause, format!("run `tenter connect {name}` to keep them")),
        );
    }
    if args.dry_run || args.yes || input::confirm("Import all the same?")? {
        return Ok(());
    }
    Err(Problem::new("nothing was imported", "answer `y`, or add --yes").into())
}

fn ignore_file(tree: &Path) -> Result<PathBuf, Problem> {
    let path = tree.with_file_name(".gitignore");
    if path.is_symlink() {
        return Err(Problem::new(
            format!("{} is a link", path.display()),
            "put the file itself there",
        ));
    }
    Ok(path)
}

fn keep_out_of_git(ignore_file: &Path) -> Result<()> {
    let old = files::if_present(fs::read_to_string(ignore_file))?.unwrap_or_default();
    let new = line::add(&old, &format!("*{PERSONAL_ENDING}"), &mut Leftovers::new());
    fs::create_dir_all(ignore_file.parent().unwrap_or(ignore_file))
        .and_then(|()| fs::write(ignore_file, new))
        .with_context(|| format!("cannot write {}", ignore_file.display()))
}

fn print_stubs(env: &Env, lead: &str, tree: &Path, stubs: &[Stub]) {
    say!("{lead} {}:", paint(BOLD, env.relative(tree)));
    for stub in stubs {
        say!("  {}", paint(PLAIN, stub.path.display()));
        super::out::indented("    ", DIM, &stub.command);
    }
}

fn print_leftovers(env: &Env, sources: &[SettingsFile]) {
    for source in sources {
        let left: Vec<_> = source
            .entries
            .iter()
            .filter_map(|entry| Some((entry, entry.hook.as_ref().err()?)))
            .collect();
        if !left.is_empty() {
            say!("Not carried over, and still in {}:", paint(BOLD, env.relative(&source.path)));
        }
        for (ListedHook { event, summary, .. }, why) in left {
            say!("  {}: {}\n    {}", paint(PLAIN, event), paint(DIM, summary), paint(WARN, why));
        }
    }
}
