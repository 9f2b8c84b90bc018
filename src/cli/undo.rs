use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::diff::Which;
use super::input;
use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::checkpoint::{Change, Entry, Name};
use crate::config::Env;
use crate::problem::Problem;
use crate::service::actions;
use crate::service::caller::require_user;
use crate::service::turns::undo::{Step, Undo};
use crate::text::count;

/// Put back the files that a session's last turn changed
///
/// It needs the recipe `checkpoint`. It shows the list first, and the agent is told at its next prompt. Run it
/// again to go a turn further back. It changes nothing, and exits 1, if later work would be lost.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter undo --dry-run")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Reverse the last undo
    #[arg(long, conflicts_with = "turns")]
    redo: bool,
    /// Only show the list
    #[arg(long)]
    dry_run: bool,
    /// Do not ask; needed without a terminal
    #[arg(short, long)]
    yes: bool,
}

impl Args {
    fn is_confirmed(&self) -> Result<bool> {
        if !self.yes && !io::stdin().is_terminal() {
            bail!(Problem::new("there is no terminal to ask on, so nothing was changed", "add --yes"));
        }
        Ok(self.yes || input::confirm("Go on?")?)
    }
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let turns = args.which.turns.get();
    if let Some(session) = args.which.remote(env)? {
        require_user(env, "to undo a turn")?;
        let step = if args.redo { "--redo".to_owned() } else { format!("--turns={turns}") };
        let there = |flag| {
            actions::run_on_its_host(&session, &["undo", "--local", &step, flag, "--", &session.row.id], "")
        };
        out::raw(there("--dry-run")?.as_bytes());
        let goes_on = !args.dry_run && args.is_confirmed()?;
        if goes_on {
            say!("{}", there("--yes")?.lines().last().unwrap_or_default());
        }
        return Ok(super::exit_code(goes_on || args.dry_run));
    }
    let undo = Undo::plan(
        env,
        args.which.session.as_deref(),
        if args.redo { Step::Redo } else { Step::Undo(turns) },
    )?;
    print_list(env, &undo);
    if args.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    if !undo.changes.entries.is_empty() && !args.is_confirmed()? {
        say!("Nothing was changed.");
        return Ok(ExitCode::FAILURE);
    }
    undo.apply(env)?;
    match (undo.changes.entries.is_empty(), args.redo) {
        (true, false) => say!("`tenter undo` again goes a turn further back."),
        (_, false) => say!("{} `tenter undo --redo` reverses this.", paint(GOOD, "Undone.")),
        (_, true) => say!("{}", paint(GOOD, "Redone.")),
    }
    Ok(ExitCode::SUCCESS)
}

fn print_list(env: &Env, undo: &Undo) {
    let verb = if undo.step == Step::Redo { "Redo" } else { "Undo" };
    let what = format!("{verb} {} of {}", count(undo.turns.len(), "turn"), undo.turns[0].agent);
    say!("{} in {}, session {}:", paint(BOLD, what), paint(PLAIN, env.pretty(&undo.root)), undo.session);
    out::table(
        "  ",
        undo.turns.iter().map(|turn| vec![(DIM, turn.began.local_text()), (PLAIN, turn.prompt.clone())]),
    );
    if undo.is_resumed() {
        say!("{}", paint(WARN, "An earlier run was cut short. This one finishes the job."));
    }
    say!();
    let row = |(name, change): (&Name, &Change)| {
        let is_folder = change.to.as_ref().or(change.from.as_ref()).is_some_and(Entry::is_folder);
        let (style, word) = match (&change.from, &change.to) {
            (_, None) => (BAD, "delete"),
            (None, _) => (GOOD, "bring back"),
            _ => (WARN, "change back"),
        };
        let mode = change.modes().map(|(_, mode)| format!("to mode {mode:o}")).unwrap_or_default();
        vec![
            (style, word.to_owned()),
            (PLAIN, format!("{name}{}", if is_folder { "/" } else { "" })),
            (DIM, mode),
        ]
    };
    out::table("  ", undo.changes.shown().map(row));
    say!("{}", if undo.changes.entries.is_empty() { "  No file was changed.\n" } else { "" });
    undo.limits.iter().for_each(|limit| say!("{}", paint(WARN, limit)));
    if undo.step != Step::Redo && !undo.changes.entries.is_empty() {
        let words = "Your own edits during a turn go back with it. Commits, and ignored or oversized files, never do.";
        say!("{}", paint(DIM, words));
    }
}
