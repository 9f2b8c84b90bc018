use std::process::ExitCode;

use anyhow::Result;

use super::input;
use super::out::{self, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::adapter::Agent;
use crate::config::Env;
use crate::connect::binary::Binary;
use crate::connect::binary::private_copy::{self, Update};
use crate::connect::{Change, Site};
use crate::problem::Problem;
use crate::service::setup::connections::{local_project, named_or_installed};
use crate::service::setup::shell;

/// Add Tenter to your agents' config
///
/// It only appends its own entry, and a second run changes nothing. `disconnect` takes it out
/// again. From a place that may not last, such as the cache of `npx`, the entry calls a copy of
/// this program.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter connect claude codex")]
pub struct Args {
    /// [default: every agent that is installed]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Write this project's own files instead, and keep them out of git
    #[arg(long)]
    local: bool,
    /// Also start each connected agent under `tenter run` whenever you type its name, by one line
    /// in the startup file of bash, zsh or fish
    #[arg(long)]
    shell: bool,
    /// Show the changes and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let chosen = named_or_installed(env, &args.agents)?;
    let (binary, project) = (Binary::choose(env)?, local_project(env, args.local)?);
    keep_copy(env, &binary, args.dry_run)?;
    let (mut all_fine, mut active) = (true, Vec::new());
    for agent in chosen {
        let site = agent.site(env, &binary.path, project.as_deref());
        if site.setup.entries(&site).is_ok_and(|entries| entries.is_empty()) {
            let cause =
                format!("{} reads no hooks from a project, and was not connected", agent.title);
            let problem = Problem::new(cause, format!("run `tenter connect {}`", agent.name));
            all_fine &= args.agents.is_empty();
            if args.agents.is_empty() {
                out::finding("", WARN, &problem);
            } else {
                out::error(&problem);
            }
            continue;
        }
        let connected = connect(agent, &site, args.dry_run);
        match out::or_error(connected, format!("{} was not connected", agent.title)) {
            Some(true) if agent.is_installed(env) && !agent.proof.is_empty() => active.push(agent),
            Some(_) => {}
            None => all_fine = false,
        }
    }
    let startup = shell::site(env, &binary.path, true);
    if args.shell || (!args.dry_run && !args.local && !active.is_empty() && wants_shell(&startup)?)
    {
        let connected = connect_shell(&startup, args.dry_run);
        all_fine &= out::or_error(connected, "your shell was not connected").is_some();
    }
    let proved = offer_proof(env, &active)?;
    Ok(if all_fine { proved } else { ExitCode::FAILURE })
}

fn wants_shell(site: &Site) -> Result<bool> {
    if !input::can_ask() || !matches!(site.connected_to(), Ok(None)) {
        return Ok(false);
    }
    say!(
        "\nOutside tmux, the board can answer and prompt only agents that run under Tenter's relay."
    );
    input::confirm(
        "Start them that way whenever you type their names? It adds a line to your shell.",
    )
}

fn connect_shell(site: &Site, dry_run: bool) -> Result<()> {
    let changes = site.plan_connect()?;
    if dry_run {
        print_diffs(site, &changes);
    } else if changes.iter().all(Change::changes_nothing) {
        say!("{}: {}", paint(BOLD, site.title), paint(GOOD, "already connected"));
    } else {
        changes.iter().try_for_each(|change| change.apply(site.env))?;
        say!("{}: {}", paint(BOLD, site.title), paint(GOOD, "connected"));
        print_files(site.env, &changes);
        say!("  {}", paint(DIM, "It takes effect in your next terminal."));
    }
    Ok(())
}

fn offer_proof(env: &Env, agents: &[&Agent]) -> Result<ExitCode> {
    if agents.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    say!();
    let question = "See that gates hold here? It takes seconds for each agent, and needs no key.";
    if input::can_ask() && input::confirm(question)? {
        say!();
        return super::prove::run(env, agents, false);
    }
    say!("To see that gates hold on this machine, run `tenter doctor --prove`.");
    Ok(ExitCode::SUCCESS)
}

/// Sees to the private copy before any entry names it, and says so.
pub fn keep_copy(env: &Env, binary: &Binary, dry_run: bool) -> Result<()> {
    let update = match private_copy::update(env, binary, dry_run) {
        Ok(Some(update)) => update,
        Ok(None) => return Ok(()),
        Err(error) if binary.risk.is_some() => return Err(error),
        // The new entries do not need it.
        Err(error) => {
            out::finding("", WARN, &Problem::of(&error, ""));
            return Ok(());
        }
    };
    let copy = paint(PLAIN, env.pretty(&private_copy::path(env)?));
    if let Some(risk) = binary.risk {
        say!("This tenter is in {risk}, so agents call a copy of it.");
    }
    match update {
        Update::Made => {
            say!("{} {copy}", if dry_run { "Would copy it to" } else { "Copied it to" });
        }
        Update::Replaced => {
            say!("{} the copy at {copy}", if dry_run { "Would update" } else { "Updated" });
        }
        _ if binary.risk.is_none() => {}
        Update::Current => say!("The copy at {copy} is up to date."),
        Update::Newer(version) => say!("The copy at {copy} is newer ({version}), and stays."),
    }
    if binary.risk.is_some() && update == Update::Made {
        say!("  {}", paint(DIM, "After an upgrade, your next `tenter` command updates it."));
    }
    Ok(())
}

/// Returns whether its hooks will now run.
fn connect(agent: &Agent, site: &Site, dry_run: bool) -> Result<bool> {
    let env = site.env;
    let changes = site.plan_connect()?;
    if dry_run {
        print_diffs(site, &changes);
        return Ok(false);
    }
    changes.iter().try_for_each(|change| change.apply(env))?;
    let obstacles = (agent.obstacles)(site, &env.cwd().unwrap_or_default());
    let changes_nothing = changes.iter().all(Change::changes_nothing);
    let word = if changes_nothing { "already connected" } else { "connected" };
    let state = if obstacles.is_empty() {
        paint(GOOD, word)
    } else {
        paint(WARN, format!("{word}, but not active"))
    };
    say!("{}: {state}", paint(BOLD, agent.title));
    print_files(env, &changes);
    for problem in obstacles.iter().chain(&(agent.remarks)(site)) {
        out::finding("  ", WARN, problem);
    }
    agent.unproved().iter().for_each(|problem| out::finding("  ", WARN, problem));
    if !agent.is_installed(env) {
        say!("  {}", paint(DIM, format!("`{}` is not on PATH yet.", agent.program)));
    } else if !changes_nothing {
        say!("  {}", paint(DIM, "Restart its running sessions."));
    }
    Ok(obstacles.is_empty())
}

pub fn print_files(env: &Env, changes: &[Change]) {
    for change in changes.iter().filter(|change| !change.changes_nothing()) {
        let verb = if change.after.is_some() { "wrote" } else { "removed" };
        say!("  {verb} {}", paint(PLAIN, env.relative(&change.path)));
        if let Some(warning) = &change.warning {
            out::finding("  ", WARN, &Problem::new(warning, ""));
        }
    }
}

pub fn print_diffs(site: &Site, changes: &[Change]) {
    if changes.iter().all(Change::changes_nothing) {
        say!("{}: nothing to change", paint(BOLD, site.title));
    }
    for change in changes.iter().filter(|change| !change.changes_nothing()) {
        let [before, after] =
            [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
        let name = change.path.to_string_lossy();
        let diff = similar::TextDiff::from_lines(before, after);
        out::diff(&diff.unified_diff().header(&name, &name).to_string());
        change.warning.iter().for_each(out::warning);
    }
}
