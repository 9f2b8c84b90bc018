use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;

use super::out::{self, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use super::{connect_guards, input};
use crate::adapter::Agent;
use crate::config::Env;
use crate::connect::binary::Binary;
use crate::connect::binary::private_copy::{self, Update};
use crate::connect::{Change, Site};
use crate::problem::Problem;
use crate::service::setup::connections::{local_project, named_or_installed};
use crate::service::setup::{shell, skill};

/// Set Tenter up for your agents
///
/// It appends one entry to each agent's config, and `disconnect` takes that out again. On a
/// terminal it then offers the shell line, the usual guards, the skill and the proof, one by one.
/// With a flag for any of those steps it asks nothing, and takes only the steps that you name.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tenter connect\n  tenter connect claude codex --shell --guards"
)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    /// [default: every agent that is installed]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Write this project's own files instead, and keep them out of git
    #[arg(long)]
    local: bool,
    /// Also add a line to the startup file of bash, zsh or fish, which starts each connected agent
    /// under `tenter run`
    #[arg(long)]
    shell: bool,
    /// Also add guard-commands, guard-services and protect-secrets for all your projects
    #[arg(long)]
    guards: bool,
    /// Also install a skill with which your agents can draft and try hooks
    #[arg(long)]
    skill: bool,
    /// Then run the agents against a scripted model, to see that gates hold
    #[arg(long, conflicts_with = "dry_run")]
    prove: bool,
    /// Show the changes and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let chosen = named_or_installed(env, &args.agents)?;
    let (binary, project) = (Binary::choose(env)?, local_project(env, args.local)?);
    let has_steps = args.shell || args.guards || args.skill || args.prove;
    let asks = input::can_ask() && !(has_steps || args.dry_run);
    let is_new = |it: &&Agent| !it.site(env, &binary.path, project.as_deref()).is_working();
    if asks && args.agents.is_empty() && chosen.iter().any(is_new) {
        out::wrapped((BOLD, "Found: "), PLAIN, &chosen.iter().map(|agent| agent.title).join(", "));
        if !input::offer("Add Tenter's entry to the config of each?")? {
            say!("Nothing was changed. To connect only some, name them after `tenter connect`.");
            return Ok(ExitCode::SUCCESS);
        }
    }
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
    let offers = asks && all_fine && !args.local;
    all_fine &= take_further_steps(env, &binary.path, args, offers)?;
    let proved = prove(env, &active, args.prove, asks)?;
    if offers {
        say!("Start an agent as you always do. `tenter board` then shows it.");
    }
    Ok(if all_fine { proved } else { ExitCode::FAILURE })
}

/// Returns whether all that were taken have worked.
fn take_further_steps(env: &Env, binary: &Path, args: &Args, offers: bool) -> Result<bool> {
    let (startup, skill) = (shell::site(env, binary, true), skill::site(env, binary));
    let is_wanted = |site: &Site, why: &str, question: &str| {
        let is_due = offers && matches!(site.connected_to(), Ok(None));
        is_due.then(|| say!("\n{why}"));
        anyhow::Ok(is_due && input::offer(question)?)
    };
    let mut all_fine = true;
    let why = "The board can answer and prompt only agents that run in tmux or under Tenter.\nOne \
        line in your shell's startup file starts them under Tenter from now on.";
    if args.shell || is_wanted(&startup, why, "Add that line?")? {
        let added = add(&startup, args.dry_run, "It takes effect in your next terminal.");
        all_fine &= out::or_error(added, "your shell was not connected").is_some();
    }
    if args.guards || (offers && connect_guards::is_wanted(env)?) {
        let added = connect_guards::add(env, args.dry_run);
        all_fine &= out::or_error(added, "the guards were not added").is_some();
    }
    let why = "With a skill, your agents can draft and try a hook when you ask for one.";
    if args.skill || is_wanted(&skill, why, "Install that skill?")? {
        let added = add(&skill, args.dry_run, "Only you can add a draft to your hooks.");
        all_fine &= out::or_error(added, "the skill was not installed").is_some();
    }
    Ok(all_fine)
}

fn add(site: &Site, dry_run: bool, remark: &str) -> Result<()> {
    let changes = site.plan_connect()?;
    if dry_run {
        print_diffs(site, &changes);
    } else if changes.iter().all(Change::changes_nothing) {
        say!("{}: {}", paint(BOLD, site.title), paint(GOOD, "already connected"));
    } else {
        changes.iter().try_for_each(|change| change.apply(site.env))?;
        say!("{}: {}", paint(BOLD, site.title), paint(GOOD, "connected"));
        print_files(site.env, &changes);
        say!("  {}", paint(DIM, remark));
    }
    Ok(())
}

fn prove(env: &Env, agents: &[&Agent], is_named: bool, asks: bool) -> Result<ExitCode> {
    if agents.is_empty() {
        let cause = "no agent's hooks are active, so there is nothing to prove";
        anyhow::ensure!(!is_named, Problem::new(cause, "fix the problems above first"));
        return Ok(ExitCode::SUCCESS);
    }
    say!();
    if asks {
        say!("A proof runs each agent against a scripted model. It needs no key or network.");
    }
    if is_named || (asks && input::offer("Run the proof now?")?) {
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
        out::styled(PLAIN, format!("This tenter is in {risk}, so agents call a copy of it."));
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
