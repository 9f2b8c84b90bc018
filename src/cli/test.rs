use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, labelled, paint};
use crate::adapter::Agent;
use crate::config::Env;
use crate::dispatch::Outcome;
use crate::dispatch::manual::Scope;
use crate::event::{self, Files, Mode, Run, RunResult, Tool};
use crate::os::child::Exit;
use crate::problem::Problem;
use crate::service::scripts::examples::{self, Example};
use crate::service::scripts::rehearsal::{self, Sample};
use crate::text;

/// Rehearse an event with a sample payload, or run the examples in your scripts
///
/// It shows what each script does, waits for async scripts too, and changes no session's status. It
/// exits 1 if a gate blocks or, with --expect, if the verdict differs from the one that you name.
/// Without an event it runs each `# blocks:`, `# asks:`, `# allows:` and `# passes:` line against
/// its own script, and exits 1 if one is wrong.
#[derive(clap::Args)]
#[command(group(
    clap::ArgGroup::new("sample").multiple(true).requires("event")
        .args(["data", "command", "path", "read", "output", "prompt", "agent", "expect"])
))]
#[command(after_help = "Example:\n  tenter test tool_use --command 'git push --force'")]
pub struct Args {
    /// The event to rehearse
    event: Option<String>,
    /// Run only this script
    name: Option<String>,
    /// Try this script, which is in no tree yet. Without a sample, run its examples if it has any
    #[arg(long, value_name = "PATH", conflicts_with = "name")]
    file: Option<PathBuf>,
    /// A payload in place of the sample; `-` reads it from stdin
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["command", "path", "read", "prompt", "output"])]
    data: Option<String>,
    #[command(flatten)]
    sample: Sample,
    /// Rehearse as this agent, with only the replies that it supports [default: claude]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Exit 0 for this verdict, and 1 for any other
    #[arg(long, value_name = "VERDICT", value_parser = ["block", "ask", "allow", "pass"])]
    expect: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let Some(name) = args.event.as_deref().or(args.file.as_ref().map(|_| "tool_use")) else {
        return Ok(super::exit_code(print_examples(env, &examples::run(env)?, args.json)));
    };
    event::check_name(name)?;
    let draft = args.file.as_deref().map(|file| rehearsal::draft(env, name, file)).transpose()?;
    let has_sample = args.sample.is_given() || args.data.is_some() || args.expect.is_some();
    if let Some(draft) = draft.as_ref().filter(|it| !has_sample && examples::has_examples(it)) {
        let are_right = print_examples(env, &examples::of_draft(env, name, draft), args.json);
        if are_right && !args.json {
            let file = paint(PLAIN, text::shell_word(&env.relative(&draft.path)));
            say!("To add it, run `tenter install {name} {file}`.");
        }
        return Ok(super::exit_code(are_right));
    }
    let scope = draft.as_ref().map_or(Scope::Named(args.name.as_deref()), Scope::Draft);
    let given = super::emit::read_data(args.data.as_deref())?;
    let (agent, outcome) =
        args.sample.rehearse(env, name, args.agent.as_deref(), given.as_ref(), scope)?;
    outcome.notices.iter().for_each(out::warning);
    let only_warns = agent.abilities.observes.contains(&name);
    if args.json {
        out::json(&as_json(name, agent, &outcome));
    } else if let Some(why) = agent.abilities.why_absent(name) {
        say!("No script runs, since {} has no {name}: {why}.", agent.title);
    } else if outcome.runs.is_empty() && outcome.verdict.failure.is_none() {
        super::emit::warn_of_misspelling(name);
        say!("No script runs for this {name}. `tenter list` shows the scripts that apply here.");
    } else {
        print_call(env, name, outcome.tool.as_deref());
        print_runs(&outcome.runs);
        print_verdict(&outcome, agent, only_warns);
    }
    let verdict = outcome.verdict.word();
    let Some(expected) = &args.expect else {
        return Ok(super::exit_code(verdict != "block" || only_warns));
    };
    if verdict != expected {
        out::error(&Problem::new(format!("the verdict is {verdict}, not {expected}"), ""));
    }
    Ok(super::exit_code(verdict == expected))
}

/// Returns whether all are right.
fn print_examples(env: &Env, examples: &[Example], as_json: bool) -> bool {
    let wrong: Vec<&Example> =
        examples.iter().filter(|example| example.verdict != example.expected).collect();
    if as_json {
        out::json(&examples);
        return wrong.is_empty();
    }
    for Example { script, line, text, expected, verdict, reason } in &wrong {
        say!("{}:{line}: {}", paint(BOLD, env.relative(script)), paint(PLAIN, text));
        say!("  {}", paint(BAD, format!("expected {expected}, got {verdict}")));
        if let Some(reason) = &reason {
            out::indented("  ", DIM, reason);
        }
    }
    let all = text::count(examples.len(), "example");
    if examples.is_empty() {
        let line = "`# blocks: git push --force`";
        say!("No script here has examples. Add a line such as {line} to a gate.");
    } else if wrong.is_empty() {
        out::styled(GOOD, format!("{all}, all right."));
    } else {
        out::styled(BAD, format!("{all}, {} wrong.", wrong.len()));
    }
    wrong.is_empty()
}

fn as_json(event: &str, agent: &Agent, Outcome { verdict, runs, tool, .. }: &Outcome) -> Value {
    let script = |run: &Run| {
        let mut script = json!(run);
        (script["stdout"], script["stderr"]) = (json!(run.stdout), json!(run.stderr));
        script
    };
    let command = verdict.rewritten.as_ref().and_then(|tool| tool.command.as_ref());
    json!({
        "event": event, "agent": agent.name, "tool": tool, "verdict": verdict.word(),
        "reason": verdict.reason(), "context": verdict.context, "notices": verdict.notices,
        "command": command, "output": verdict.output,
        "scripts": runs.iter().map(script).collect::<Vec<_>>(),
    })
}

fn print_call(env: &Env, event: &str, tool: Option<&Tool>) {
    say!("{}", labelled(BOLD, event, tool.map(Tool::summary).unwrap_or_default()));
    let Some(Tool { reads, writes, deletes, loses, unsure, .. }) = tool else { return };
    let names = |files: &Files| {
        let mut names = files.all().take(20).map(|path| env.relative(Path::new(path)));
        text::one_line(&names.join(" "), 200)
    };
    let facts = [
        ("reads:", names(reads)),
        ("writes:", names(writes)),
        ("deletes:", names(deletes)),
        ("loses:", names(&Files { listed: loses.clone().unwrap_or_default(), cut: Vec::new() })),
        ("unsure:", unsure.clone().unwrap_or_default()),
    ];
    for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        say!("  {}", labelled(DIM, label, fact));
    }
}

pub fn print_runs(runs: &[Run]) {
    // The usual guards alone would fill a screen with scripts that had nothing to do.
    const FEW: usize = 3;
    let skipped = runs.iter().filter(|run| run.is_skipped()).counts_by(Run::summary);
    let is_one_of_many = |run: &&Run| skipped.get(&run.summary()).is_some_and(|all| *all > FEW);
    let (many, runs): (Vec<&Run>, Vec<&Run>) = runs.iter().partition(is_one_of_many);
    let kind = |run: &Run| if run.mode == Mode::Sync { "gate" } else { "async" };
    let kinds = runs.iter().map(|run| kind(run).len()).max().unwrap_or(0);
    let names = runs.iter().map(|run| run.script.width()).max().unwrap_or(0);
    for run in runs {
        let style = match run.result {
            RunResult::Ended(Exit::Code(0)) => GOOD,
            RunResult::Skipped(_) | RunResult::FilteredOut(_) | RunResult::Started => DIM,
            _ => BAD,
        };
        let gap = " ".repeat(names - run.script.width());
        let label = format!("  {:kinds$}  {}{gap}  ", kind(run), run.script);
        let took = run.ms.map(|ms| format!(" ({ms} ms)")).unwrap_or_default();
        out::wrapped((PLAIN, &label), style, &format!("{}{took}", run.summary()));
        for (text, style) in [(&run.stdout, PLAIN), (&run.stderr, WARN)] {
            out::indented(&format!("    {} ", paint(DIM, "│")), style, text);
        }
    }
    for why in many.into_iter().map(Run::summary).unique() {
        let words = format!("{} more scripts {}", skipped[&why], why.replace(" its ", " their "));
        say!("  {}", paint(DIM, words));
    }
}

fn print_verdict(Outcome { verdict, .. }: &Outcome, agent: &Agent, only_warns: bool) {
    for (label, texts) in [("context:", &verdict.context), ("notice:", &verdict.notices)] {
        for text in texts {
            say!("{}", labelled(BOLD, label, text));
        }
    }
    if let Some(command) = verdict.rewritten.as_ref().and_then(|tool| tool.command.as_ref()) {
        say!("{}", labelled(BOLD, "rewritten:", command));
    }
    if let Some(output) = &verdict.output {
        say!("{}", labelled(BOLD, "output:", output.trim_end()));
    }
    match (&verdict.failure, &verdict.ask) {
        (Some(failure), _) if only_warns => {
            let lead = format!("only a warning, since {} cannot be stopped here:", agent.title);
            say!("{}", labelled(WARN.bold(), lead, &failure.reason));
        }
        (Some(failure), _) => out::blocked(&failure.reason),
        (None, Some(ask)) => {
            say!("{}", labelled(WARN.bold(), "asks the user:", &ask.reason));
        }
        (None, None) if verdict.allow && !agent.abilities.accepts().allow => {
            say!(
                "{}; a gate cannot approve a call under {}",
                paint(GOOD.bold(), "passed"),
                agent.title
            );
        }
        (None, None) if verdict.allow => {
            out::styled(GOOD.bold(), "allowed, with no approval dialog");
        }
        (None, None) => out::styled(GOOD.bold(), "passed"),
    }
}
