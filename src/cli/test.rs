use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::adapter::Agent;
use crate::agents;
use crate::config::Env;
use crate::dispatch::Outcome;
use crate::dispatch::manual::ManualEvent;
use crate::event::{self, Event, Mode, Run, RunResult};
use crate::os::child::Exit;
use crate::service::rehearsal::Sample;

/// Rehearse an event with a sample payload, and show what each script does
///
/// It waits for async scripts too, touches no status, and exits 1 if a gate blocks.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter test tool_use --command 'git push --force'")]
pub struct Args {
    event: String,
    /// Run only this script
    name: Option<String>,
    /// A payload in place of the sample; `-` reads it from stdin
    #[arg(long, value_name = "JSON", allow_hyphen_values = true, conflicts_with_all = ["command", "path", "prompt"])]
    data: Option<String>,
    /// Make the sample a shell call of this command
    #[arg(long, allow_hyphen_values = true)]
    command: Option<String>,
    /// Make the sample an edit of this file; may be repeated
    #[arg(long)]
    path: Vec<PathBuf>,
    /// The sample's prompt
    #[arg(long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Rehearse as this agent, with the answers that it can take [default: claude]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    event::check_name(&args.event)?;
    let given = super::emit::read_data(args.data.as_deref())?;
    let named = args.agent.as_deref().map(agents::find).transpose()?;
    let agent = named.unwrap_or(agents::ALL[0]);
    let sample = Sample {
        event: &args.event,
        command: args.command.as_deref(),
        paths: &args.path,
        prompt: args.prompt.as_deref(),
    };
    let event =
        if given.is_some() { Event::Named { name: args.event.clone() } } else { sample.event(env, agent)? };
    let in_data = given.as_ref().and_then(|given| given.agent.as_deref()).filter(|_| named.is_none());
    let manual =
        ManualEvent { event, agent: in_data.or(Some(agent.name)), session: None, given: given.as_ref() };
    if let Some(why) = agent.abilities.why_absent(&args.event) {
        say!("No script runs, since {} has no {}: {why}.", agent.title, args.event);
        return Ok(ExitCode::SUCCESS);
    }
    let outcome = manual.rehearse(env, agent.abilities.accepts(), args.name.as_deref())?;
    outcome.notices.iter().for_each(out::warning);
    if outcome.runs.is_empty() && outcome.verdict.failure.is_none() {
        super::emit::warn_of_misspelling(&args.event);
        say!("No script runs for this {}. `tenter list` shows what there is.", args.event);
        return Ok(ExitCode::SUCCESS);
    }
    let tool = manual.event.tool().or_else(|| given.as_ref()?.tool.as_ref());
    let about = tool.map(|tool| tool.summary()).unwrap_or_default();
    say!("{} {}", paint(BOLD, &args.event), paint(PLAIN, about));
    outcome.unsure.iter().for_each(|why| say!("  {} {}", paint(DIM, "unsure:"), paint(PLAIN, why)));
    print_runs("  ", &outcome.runs);
    let only_warns = agent.abilities.observes.contains(&args.event.as_str());
    print_verdict(&outcome, agent, only_warns);
    Ok(super::exit_code(outcome.verdict.failure.is_none() || only_warns))
}

pub fn print_runs(indent: &str, runs: &[Run]) {
    let row = |run: &Run| {
        let style = match run.result {
            RunResult::Ended(Exit::Code(0)) => GOOD,
            RunResult::Skipped(_) | RunResult::Started => DIM,
            _ => BAD,
        };
        let kind = if run.mode == Mode::Sync { "gate" } else { "async" };
        let took = run.ms.map(|ms| format!(" ({ms} ms)")).unwrap_or_default();
        vec![(DIM, kind.to_owned()), (PLAIN, run.script.clone()), (style, format!("{}{took}", run.summary()))]
    };
    for (line, run) in out::columns(runs.iter().map(row)).iter().zip(runs) {
        say!("{indent}{line}");
        for (text, style) in [(&run.stdout, PLAIN), (&run.stderr, WARN)] {
            out::indented(&format!("{indent}  {} ", paint(DIM, "│")), style, text);
        }
    }
}

fn print_verdict(Outcome { verdict, .. }: &Outcome, agent: &Agent, only_warns: bool) {
    for (label, texts) in [("context:", &verdict.context), ("notice:", &verdict.notices)] {
        for text in texts {
            say!("{} {}", paint(BOLD, label), paint(PLAIN, text));
        }
    }
    if let Some(command) = verdict.rewritten.as_ref().and_then(|tool| tool.command.as_ref()) {
        say!("{} {}", paint(BOLD, "rewritten:"), paint(PLAIN, command));
    }
    if let Some(output) = &verdict.output {
        say!("{} {}", paint(BOLD, "output:"), paint(PLAIN, output.trim_end()));
    }
    match (&verdict.failure, &verdict.ask) {
        (Some(failure), _) if only_warns => {
            let lead = format!("only a warning, since {} cannot be stopped here:", agent.title);
            say!("{} {}", paint(WARN.bold(), lead), paint(PLAIN, &failure.reason));
        }
        (Some(failure), _) => {
            out::aside(format_args!("{} {}", paint(BAD.bold(), "blocked:"), paint(PLAIN, &failure.reason)));
        }
        (None, Some(reason)) => say!("{} {}", paint(WARN.bold(), "asks the user:"), paint(PLAIN, reason)),
        (None, None) if verdict.allow && !agent.abilities.accepts().allow => {
            say!("{}; a gate cannot approve a call under {}", paint(GOOD.bold(), "passed"), agent.title);
        }
        (None, None) if verdict.allow => say!("{}", paint(GOOD.bold(), "allowed, with no approval dialog")),
        (None, None) => say!("{}", paint(GOOD.bold(), "passed")),
    }
}
