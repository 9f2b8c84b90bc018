//! The command line. Each command is a file that parses, calls and prints.

#[macro_use]
mod out;

mod allow;
mod answer;
mod board;
mod callback;
mod checkpoint;
mod completions;
mod connect;
mod connect_guards;
mod daemon;
mod demo;
mod diff;
mod disconnect;
mod doctor;
mod emit;
mod events;
mod get;
mod help;
mod history;
mod hook;
mod hosts;
mod import;
mod init;
mod input;
mod install;
mod interrupt;
mod jump;
mod list;
mod logs;
mod notify;
mod phone;
mod progress;
mod prove;
mod recipe;
mod replay;
mod reply;
mod resume;
mod rule;
mod run;
mod send;
mod session_ref;
mod standing;
mod status;
mod summary;
mod switch;
mod table;
mod test;
mod toggle;
mod trust;
mod turns;
mod undo;
mod untrust;
mod wait;
mod watch;
mod why;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use itertools::Itertools;

use crate::config::Env;
use crate::connect::binary::{RELEASE, private_copy};
use crate::dispatch::checkpoints;
use crate::hooks::run::supervisor;
use crate::model;
use crate::os::pty::job;
use crate::problem::Problem;
use crate::service::caller;
use crate::service::requests::holding;
use crate::service::setup::shell;

/// One hooks folder for every coding agent, and a board of which agent needs you.
#[derive(Parser)]
#[command(name = "tenter", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Events(events::Args),
    List(list::Args),
    Install(install::Args),
    Test(test::Args),
    Emit(emit::Args),
    /// Switch a script, a rule or a recipe on again
    #[command(after_help = "Example:\n  tenter enable guard-commands")]
    Enable(toggle::Args),
    /// Switch a script, a rule or a recipe off, by putting `_` before the name of each file
    #[command(after_help = "Examples:\n  tenter disable use-pnpm\n  \
        tenter disable tool_use sync-guard.sh")]
    Disable(toggle::Args),
    Logs(logs::Args),
    Why(why::Args),
    Trust(trust::Args),
    Untrust(untrust::Args),
    Rule(rule::Args),
    Recipe(recipe::Args),
    Import(import::Args),
    Get(get::Args),
    Reply(reply::Args),
    Notify(notify::Args),
    Connect(connect::Args),
    Disconnect(disconnect::Args),
    Run(run::Args),
    Resume(resume::Args),
    Doctor(doctor::Args),
    On(switch::OnArgs),
    Off(switch::OffArgs),
    Hook(hook::Args),
    SessionRef(session_ref::Args),
    Status(status::Args),
    Board(board::Args),
    Watch(watch::Args),
    Wait(wait::Args),
    Jump(jump::Args),
    Answer(answer::Args),
    Allow(allow::Args),
    Phone(phone::Args),
    Interrupt(interrupt::Args),
    Send(send::Args),
    Callback(callback::Args),
    History(history::Args),
    Replay(replay::Args),
    Diff(diff::Args),
    Undo(undo::Args),
    Checkpoint(checkpoint::Args),
    Daemon(daemon::Args),
    Demo(demo::Args),
    Completions(completions::Args),
}

/// The definition that help, completions, man pages and the command reference all come from.
pub fn definition() -> clap::Command {
    help::grouped(Cli::command())
}

pub fn main() -> ExitCode {
    let env = Env::read();
    if let Some(mut command) = shell::typed_command(std::env::args_os()) {
        return conclude(Err(crate::os::spawn::exec(&mut command)));
    }
    let mut words = std::env::args_os().skip(1);
    // Before clap: it costs more than the whole hook, and agents take its exit code 2 for a block.
    match words.next() {
        Some(word)
            if word == "hook"
                && let Some(code) = hook::serve(&env, &mut words) =>
        {
            return code;
        }
        Some(word) if word == supervisor::COMMAND => {
            return exit_code(crate::dispatch::supervise(&env).is_ok());
        }
        Some(word) if word == checkpoints::COMMAND => {
            return exit_code(checkpoints::serve(&env).is_ok());
        }
        Some(word) if word == holding::COMMAND => {
            let mut ids = words.map(|word| word.to_string_lossy().into_owned());
            let [session, call] = [(); 2].map(|()| ids.next().unwrap_or_default());
            holding::stand_by(&env, &session, &call);
            return ExitCode::SUCCESS;
        }
        Some(word) if word == model::COMMAND => {
            return conclude(model::serve(words).map(|()| ExitCode::SUCCESS));
        }
        Some(word) if word == crate::dispatch::exits::COMMAND => {
            let id = words.next().unwrap_or_default();
            let reported = crate::dispatch::exits::await_exit(&env, &id.to_string_lossy());
            return exit_code(reported.is_some());
        }
        Some(word) if word == job::COMMAND => {
            return conclude(
                job::run(env.var_os(job::TERMINAL), words).context("cannot start the agent"),
            );
        }
        Some(word) if word == shell::COMMAND => {
            let functions = shell::functions(&env, words.next().is_some_and(|it| it == "fish"));
            return exit_code(functions.map(|text| out::raw(text.as_bytes())).is_ok());
        }
        // Gates call these two at every event, so clap builds no other command for them.
        Some(word)
            if word == "reply"
                && let Some(args) = parse_alone() =>
        {
            return conclude(reply::run(&env, args).map(|()| ExitCode::SUCCESS));
        }
        Some(word)
            if word == "get"
                && let Some(args) = parse_alone() =>
        {
            return conclude(get::run(&env, &args));
        }
        _ => {}
    }
    run_command(&env)
}

fn parse_alone<T: clap::Args>() -> Option<T> {
    let matches =
        T::augment_args(clap::Command::new("")).try_get_matches_from(std::env::args_os().skip(1));
    T::from_arg_matches(&matches.ok()?).ok()
}

/// Out of line, so that a hook loads none of it.
#[inline(never)]
fn run_command(env: &Env) -> ExitCode {
    // Laying out the groups would slow down every command, so it waits until something is shown.
    let matches = Cli::command().try_get_matches().unwrap_or_else(|_| definition().get_matches());
    let Cli { command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let Some(command) = command else {
        return conclude(standing::run(env).map(|()| ExitCode::SUCCESS));
    };
    let levels = std::iter::successors(Some(("tenter", &matches)), |(_, inner)| inner.subcommand());
    let name = levels.map(|(name, _)| name).join(" ");
    let permit = if decides_nothing(&command) { Ok(()) } else { caller::permit(env, &name) };
    let errand = permit.map_err(Into::into).and_then(|()| hosts::Errand::of(env, &matches));
    let result = errand.and_then(|errand| match (errand, command) {
        (Some(errand), Command::Undo(args)) => undo::run_there(&args, &errand),
        (Some(errand), _) => errand.run(),
        (None, command) => execute(env, command),
    });
    progress::end();
    conclude(result)
}

/// What a command is doing while it is silent. Nothing, if it hands the terminal to another program
/// or is meant to sit there.
fn activity(command: &Command) -> Option<&'static str> {
    Some(match command {
        Command::Board(_)
        | Command::Watch(_)
        | Command::Jump(_)
        | Command::Demo(_)
        | Command::Run(_)
        | Command::Resume(_) => return None,
        Command::Daemon(args) if args.runs_here() => return None,
        Command::Test(_) | Command::Emit(_) => "Running the scripts",
        Command::History(_) => "Reading the history",
        Command::Replay(_) => "Replaying",
        Command::Checkpoint(_) | Command::Diff(_) | Command::Undo(_) => "Going through the files",
        Command::Doctor(_) | Command::List(_) => "Checking",
        Command::Wait(_) | Command::Send(_) => "Waiting for the agent",
        _ => "Working",
    })
}

/// The forms of the user's own commands that anyone may run.
fn decides_nothing(command: &Command) -> bool {
    match command {
        Command::Answer(args) => args.words.is_empty(),
        Command::Disconnect(args) => args.dry_run,
        Command::Import(args) => args.dry_run,
        Command::Phone(args) => args.send,
        _ => false,
    }
}

fn conclude(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        let problem = Problem::of(&error, "");
        out::error(&problem);
        ExitCode::from(if problem.usage { 2 } else { 1 })
    })
}

fn execute(env: &Env, command: Command) -> Result<ExitCode> {
    if matches!(
        command,
        Command::Send(_) | Command::Jump(_) | Command::Interrupt(_) | Command::Callback(_)
    ) {
        crate::terminal::ensure_supported()?;
    }
    activity(&command).into_iter().for_each(progress::begin);
    let connects = matches!(command, Command::Connect(_) | Command::Disconnect(_));
    let has_verdict = matches!(command, Command::Test(_) | Command::Emit(_) | Command::Doctor(_));
    let decides = matches!(command, Command::Trust(_) | Command::Untrust(_) | Command::Undo(_));
    if connects || has_verdict || decides {
        out::finish_even_if_unread();
    }
    // These three see to the copy themselves. A failure is for `doctor` to name.
    let sees_to_the_copy = connects || matches!(command, Command::Doctor(_));
    if !sees_to_the_copy && private_copy::renew(env).unwrap_or(false) {
        out::aside(format!("Updated the copy of tenter that agents call to {RELEASE}."));
    }
    match command {
        Command::Init(args) => init::run(env, &args)?,
        Command::Events(args) => events::run(&args)?,
        Command::List(args) => return list::run(env, &args),
        Command::Install(args) => install::run(env, &args)?,
        Command::Test(args) => return test::run(env, &args),
        Command::Emit(args) => return emit::run(env, &args),
        Command::Enable(args) => toggle::run(env, &args, true)?,
        Command::Disable(args) => toggle::run(env, &args, false)?,
        Command::Logs(args) => logs::run(env, &args)?,
        Command::Why(args) => why::run(env, &args)?,
        Command::Trust(args) => return trust::run(env, &args),
        Command::Untrust(_) => untrust::run(env)?,
        Command::Rule(args) => rule::run(env, &args)?,
        Command::Recipe(args) => return recipe::run(env, args),
        Command::Import(args) => import::run(env, &args)?,
        Command::Get(args) => return get::run(env, &args),
        Command::Reply(args) => reply::run(env, args)?,
        Command::Connect(args) => return connect::run(env, &args),
        Command::Disconnect(args) => return disconnect::run(env, &args),
        Command::Run(args) => return run::run(env, &args),
        Command::Doctor(args) => return doctor::run(env, &args),
        Command::On(args) => switch::on(env, &args)?,
        Command::Off(args) => switch::off(env, &args)?,
        Command::Answer(args) => return answer::run(env, &args),
        Command::Allow(args) => allow::run(env, &args)?,
        Command::Phone(args) => phone::run(env, &args)?,
        Command::Interrupt(args) => interrupt::run(env, &args)?,
        Command::Hook(_) => {}
        Command::Notify(args) => notify::run(env, args)?,
        Command::SessionRef(args) => session_ref::run(env, args)?,
        Command::Resume(args) => resume::run(env, &args)?,
        Command::Status(args) => return status::run(env, &args),
        Command::Board(args) => board::run(env, &args)?,
        Command::Jump(args) => jump::run(env, &args)?,
        Command::Send(args) => return send::run(env, &args),
        Command::Callback(args) => callback::run(env, args)?,
        Command::Watch(args) => watch::run(env, &args)?,
        Command::Wait(args) => return wait::run(env, &args),
        Command::Daemon(args) => return daemon::run(env, &args),
        Command::History(args) => history::run(env, &args)?,
        Command::Replay(args) => replay::run(env, &args)?,
        Command::Diff(args) => diff::run(env, &args)?,
        Command::Undo(args) => return undo::run(env, &args),
        Command::Checkpoint(args) => checkpoint::run(env, &args)?,
        Command::Demo(_) => demo::run(env)?,
        Command::Completions(args) => completions::run(&args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn exit_code(fine: bool) -> ExitCode {
    if fine { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
