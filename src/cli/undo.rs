use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::diff::Which;
use super::hosts::Errand;
use super::input;
use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::checkpoint::{Left, Name, Step};
use crate::config::Env;
use crate::problem::Problem;
use crate::service::turns::undo::{InProject, Proposal, split_token};
use crate::service::turns::{Turn, words};
use crate::text::count;

/// Put back the files that a session's last turn changed
///
/// It shows the list first, and the agent is told at its next prompt. Run it again to go a turn
/// further back. What you or another session changed stays. A file that both the agent and someone
/// else changed stays too, and the exit code is then 3.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter undo --dry-run\n  tenter undo --all -- src/main.rs")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Reverse the last undo
    #[arg(long, conflicts_with_all = ["turns", "all", "paths"])]
    redo: bool,
    /// Only show the list
    #[arg(long)]
    dry_run: bool,
    /// Do not ask; needed without a terminal
    #[arg(short, long)]
    yes: bool,
    /// End the list with a token, for a question that is asked elsewhere
    #[arg(long, hide = true)]
    token: bool,
    /// Go on only if that list is still true, and do not show it again
    #[arg(long, hide = true, value_name = "TOKEN")]
    as_shown: Option<String>,
}

impl Args {
    fn is_confirmed(&self) -> Result<bool> {
        if !self.yes && !io::stdin().is_terminal() {
            let cause = "there is no terminal to ask on, so nothing was changed";
            bail!(Problem::new(cause, "add --yes"));
        }
        let goes_on = self.yes || input::confirm("Go on?")?;
        if !goes_on {
            say!("Nothing was changed.");
        }
        Ok(goes_on)
    }
}

fn exit_code(has_conflicts: bool) -> ExitCode {
    ExitCode::from(if has_conflicts { 3 } else { 0 })
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let Which { session, paths, .. } = &args.which;
    let mut undo = Proposal::new(env, session.as_deref(), args.which.span(), paths, args.redo)?;
    undo.check_token(args.as_shown.as_deref())?;
    let left = |undo: &Proposal| {
        undo.projects
            .iter()
            .flat_map(|one| words::left(&one.plan.left, undo.is_redo))
            .collect::<Vec<_>>()
    };
    let mut shown = left(&undo);
    if args.as_shown.is_none() {
        print_list(env, &undo);
    } else {
        shown.retain(|(why, _)| !why.is_a_conflict());
    }
    if args.dry_run {
        args.token.then(|| say!("{}", undo.token()));
        return Ok(ExitCode::SUCCESS);
    }
    if !undo.is_empty() && !args.is_confirmed()? {
        return Ok(ExitCode::FAILURE);
    }
    undo.apply(env)?;
    print_left(left(&undo).into_iter().filter(|one| !shown.contains(one)).collect());
    let done = if args.redo { "Redone" } else { "Undone" };
    let done = if undo.has_conflicts() {
        paint(WARN, format!("{done}, except for the files listed as staying."))
    } else {
        paint(GOOD, format!("{done}."))
    };
    match (undo.is_empty(), args.redo) {
        (true, _) if undo.is_by_path() => say!("Nothing was changed."),
        (true, false) => {
            say!("Nothing was changed. Run `tenter undo` again to go one turn further back.");
        }
        (_, false) => say!("{done} `tenter undo --redo` reverses this."),
        (_, true) if undo.has_conflicts() => {
            say!("{done} Move those aside, and `tenter undo --redo` brings back the rest.");
        }
        (_, true) => say!("{done}"),
    }
    Ok(exit_code(undo.has_conflicts()))
}

/// The question is asked here, and the host goes on only if its list is still true.
pub fn run_there(args: &Args, errand: &Errand) -> Result<ExitCode> {
    out::finish_even_if_unread();
    if args.dry_run || args.yes {
        return errand.run();
    }
    let mut listed = errand.ask(&["--dry-run", "--token"])?;
    if listed.code != 0 {
        return Ok(errand.show(&listed));
    }
    let printed = String::from_utf8_lossy(&listed.stdout).into_owned();
    let (list, token) = split_token(&printed);
    listed.stdout = format!("{list}\n").into();
    errand.show(&listed);
    if !args.is_confirmed()? {
        return Ok(ExitCode::FAILURE);
    }
    Ok(errand.show(&errand.ask(&["--yes", "--as-shown", token])?))
}

fn print_list(env: &Env, undo: &Proposal) {
    let (verb, turns) =
        (if undo.is_redo { "Redo" } else { "Undo" }, count(undo.turns.len(), "turn"));
    let turns = if undo.is_by_path() { format!("a part of {turns}") } else { turns };
    let id = &undo.session;
    match undo.turns.first().map_or("an agent", |turn| &turn.agent) {
        "" => say!("{BOLD}{verb} all that has changed since the checkpoint of{BOLD:#}:"),
        agent => say!("{}, session {id}:", paint(BOLD, format!("{verb} {turns} of {agent}"))),
    }
    let turn_row = |turn: &Turn| vec![(DIM, turn.began.local_text()), (PLAIN, turn.prompt.clone())];
    out::table("  ", undo.turns.iter().map(turn_row));
    if undo.is_resumed {
        out::styled(WARN, "An earlier run was cut short. This one finishes the job.");
    }
    let has_news = |one: &&InProject| !one.plan.is_empty() || !one.plan.left.is_empty();
    let mut shown: Vec<_> = undo.projects.iter().filter(has_news).collect();
    shown.extend(undo.projects.last().filter(|_| shown.is_empty()));
    for one in shown {
        say!("\nIn {}:", paint(BOLD, env.pretty(&one.root)));
        let (probable, sure): (Vec<_>, Vec<_>) =
            one.plan.shown().partition(|(_, step)| step.is_probable);
        let moves = one.plan.moves.iter().map(|(from, to, _)| {
            vec![
                (WARN, "move back".to_owned()),
                (PLAIN, to.to_string()),
                (DIM, format!("from {from}")),
            ]
        });
        out::table("  ", sure.into_iter().map(row).chain(moves));
        if !probable.is_empty() {
            say!("These are probably the agent's, since they changed while its commands ran:");
            out::table("  ", probable.into_iter().map(row));
        }
        if one.plan.is_empty() {
            say!("  There is nothing to put back.");
        }
        print_left(words::left(&one.plan.left, undo.is_redo));
        let is_stored = |why: &Left| !matches!(why, Left::Uncovered(_) | Left::InTheWay);
        if !undo.is_redo && one.plan.left.values().any(is_stored) {
            out::styled(
                DIM,
                "`tenter undo -- PATH` puts back any of these that a checkpoint holds.",
            );
        }
        one.limits.iter().for_each(|limit| out::styled(WARN, limit));
    }
    say!();
}

fn row((name, step): (&Name, &Step)) -> Vec<out::Cell> {
    let is_folder = step.to.or(step.from).is_some_and(|entry| entry.is_folder());
    let (style, word) = match (&step.from, &step.to) {
        (_, None) => (BAD, "delete"),
        (None, _) => (GOOD, "bring back"),
        _ => (WARN, "change back"),
    };
    let mode = step.modes().map(|(_, mode)| format!("to mode {mode:o}")).unwrap_or_default();
    vec![
        (style, word.to_owned()),
        (PLAIN, format!("{name}{}", if is_folder { "/" } else { "" })),
        (DIM, mode),
    ]
}

fn print_left(left: Vec<(Left, String)>) {
    if !left.is_empty() {
        say!("These stay as they are:");
    }
    for (why, sentence) in left {
        let style = if why.is_a_conflict() || why == Left::OnlyCopy { WARN } else { PLAIN };
        say!("  {}", paint(style, sentence));
    }
}
