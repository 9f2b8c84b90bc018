use anyhow::Result;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, paint};
use super::{hosts, input};
use crate::config::Env;
use crate::event::{Choice, Request, RequestKind, call_text};
use crate::service::hosts::remote;
use crate::service::requests::answer::{self, Answered};
use crate::service::sessions;
use crate::store::Store;

/// Answer what an agent waits for: a permission dialog, a question, or a gate's ask
///
/// `yes` is this once, never always. Other words decline a call, and go to the model. A question
/// takes an option's number, several with commas, or any text. Without an answer it shows the
/// request, and without a name all that are open. An answer that comes too late exits 1.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter answer r3fa9c2 yes\n  \
        tenter answer %3 'use the staging database'")]
pub struct Args {
    /// A request's id, or a session: an id, its start, a pane or a project
    #[arg(value_name = "ID|SESSION")]
    name: Option<String>,
    /// `yes`, `no`, a number, a text, or `-` to read it from stdin
    #[arg(value_name = "ANSWER")]
    pub words: Vec<String>,
    #[command(flatten)]
    hosts: hosts::Args,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let Some(name) = &args.name else { return show_all(env, &args.hosts.names(env)) };
    let words = (!args.words.is_empty()).then(|| args.words.join(" "));
    let words = words.map(|words| input::text_or_stdin(&words, 64 << 10)).transpose()?;
    let store = Store::open(env)?;
    let here = answer::find(&store, name);
    let is_here = here.is_ok() || store.find(name).is_ok();
    match (args.hosts.find(env, name, is_here)?, words) {
        (None, None) => show(&here?.1),
        (None, Some(words)) => print_answered(&answer::answer(env, name, &words)?),
        (Some(session), words) => {
            let request = answer::find_there(&session, name)?;
            match words {
                Some(words) => {
                    out::raw(remote::answer_there(&session, &request.id, &words)?.as_bytes());
                }
                None => show(request),
            }
        }
    }
    Ok(())
}

fn show_all(env: &Env, hosts: &[String]) -> Result<()> {
    let rows = sessions::list(env, hosts, true)?.rows;
    let waiting: Vec<_> =
        rows.iter().filter_map(|row| Some((row, row.request.as_ref()?))).collect();
    if waiting.is_empty() {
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
    Ok(())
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
