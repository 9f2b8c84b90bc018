use std::process::ExitCode;

use anyhow::Result;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, paint};
use super::{hosts, input};
use crate::config::{Env, Link};
use crate::event::{Choice, Request, RequestKind, call_text};
use crate::service::requests::answer::{self, Answered};
use crate::service::sessions::{self, Listing};
use crate::store::Store;

/// Answer what an agent waits for: a permission dialog, a question, or a gate's ask
///
/// `yes` approves only this one call. Any other text declines the call, and is passed to the model.
/// A question takes an option's number, several with commas, or any text. Without an answer it
/// shows the request, and without a name all that are open. An answer that comes too late exits 1.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter answer r3fa9c2 yes\n  \
        tenter answer %3 'use the staging database'")]
pub struct Args {
    /// A request's id, or a session: an id, its start, a pane or a project
    #[arg(value_name = "ID|SESSION")]
    session: Option<String>,
    /// `yes`, `no`, a number, a text, or `-` to read it from stdin
    #[arg(value_name = "ANSWER")]
    pub words: Vec<String>,
    #[command(flatten)]
    hosts: hosts::Args,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let Some(name) = &args.session else { return show_all(env, &args.hosts.links(env)?) };
    if args.words.is_empty() {
        show(&answer::find(&Store::open(env)?, name)?.1);
    } else {
        let words = input::text_or_stdin(&args.words.join(" "), 64 << 10)?;
        print_answered(&answer::answer(env, name, &words)?);
    }
    Ok(ExitCode::SUCCESS)
}

fn show_all(env: &Env, hosts: &[Link]) -> Result<ExitCode> {
    let Listing { rows, down } = sessions::list(env, hosts, false)?;
    let rows: Vec<_> = rows.into_iter().map(|row| sessions::with_call(env, row)).collect();
    let waiting: Vec<_> =
        rows.iter().filter_map(|row| Some((row, row.request.as_ref()?))).collect();
    if waiting.is_empty() && down.is_empty() {
        say!("No request is open.");
    }
    for (place, (row, request)) in waiting.into_iter().enumerate() {
        let gap = if place > 0 { "\n" } else { "" };
        let who = format!(
            "{} in {}",
            row.name().unwrap_or("an agent"),
            out::folder_name(env, &row.cwd, 24)
        );
        say!("{gap}{}", paint(BOLD, who));
        show(request);
    }
    Ok(hosts::name_those_down(&down))
}

fn show(request: &Request) {
    print_subject(request);
    for (label, number) in request.options.iter().zip(1..) {
        say!("  {number}. {}", paint(PLAIN, label));
    }
    let words = match request.kind {
        RequestKind::Question if request.options.is_empty() => "TEXT",
        RequestKind::Question if request.multiple => "NUMBER,…|TEXT",
        RequestKind::Question => "NUMBER|TEXT",
        _ => "yes|no",
    };
    out::styled(DIM, format!("tenter answer {} {words}", request.id));
}

fn print_subject(request: &Request) {
    let call = request.tool.as_deref().filter(|_| request.kind != RequestKind::Question);
    if request.kind != RequestKind::Permission || call.is_none() {
        out::indented("  ", PLAIN, &request.text);
    }
    if let Some(tool) = call {
        out::indented("  ", PLAIN, &call_text(tool));
    }
}

fn print_answered(Answered { request, choice, next }: &Answered) {
    let said = match choice {
        Choice::Yes => paint(GOOD, "yes"),
        Choice::No(None) => paint(BAD, "no"),
        Choice::No(Some(words)) => paint(BAD, format!("no ({words})")),
        Choice::Answers(answers) => paint(GOOD, answers.concat().join(", ")),
    };
    say!("Answered {said} to {}:", request.id);
    print_subject(request);
    if let Some(next) = next {
        say!("Next:");
        show(next);
    }
}
