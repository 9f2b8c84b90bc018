use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::agents::census::Samples;
use crate::agents::{self, Abilities, Agent, Support};
use crate::config::Env;
use crate::dispatch::manual::{self, Outcome};
use crate::event::{self, Alert, Event, Mode, Run, Status, Takes, Tool, ToolKind};
use crate::files;
use crate::hooks::Occasion;
use crate::problem::Problem;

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
    let cwd = env.cwd()?;
    let event = if given.is_some() {
        Event::Named { name: args.event.clone() }
    } else {
        sample(env, args, agent, &cwd)?
    };
    let in_data = given.as_ref().and_then(|given| given.agent.as_deref()).filter(|_| named.is_none());
    let occasion = Occasion {
        agent: in_data.or(Some(agent.name)),
        given: given.as_ref(),
        ..Occasion::plain(&event, &cwd)
    };
    if let Some(why) = agent.abilities.why_absent(&args.event) {
        say!("No script runs, since {} has no {}: {why}.", agent.title, args.event);
        return Ok(ExitCode::SUCCESS);
    }
    let outcome = manual::rehearse(env, &occasion, takes(agent), args.name.as_deref())?;
    outcome.notices.iter().for_each(out::warning);
    if outcome.runs.is_empty() && outcome.verdict.failure.is_none() {
        super::emit::warn_of_misspelling(&args.event);
        say!("No script runs for this {}. `tenter list` shows what there is.", args.event);
        return Ok(ExitCode::SUCCESS);
    }
    let about = occasion.tool().map(Tool::summary).unwrap_or_default();
    say!("{} {}", paint(BOLD, &args.event), paint(PLAIN, about));
    outcome.unsure.iter().for_each(|why| say!("  {} {}", paint(DIM, "unsure:"), paint(PLAIN, why)));
    print_runs("  ", &outcome.runs);
    let only_warns = Abilities::STEERING.contains(&args.event.as_str())
        && agent.abilities.support(&args.event) != Support::Blocks;
    print_verdict(&outcome, agent, only_warns);
    Ok(super::exit_code(outcome.verdict.failure.is_none() || only_warns))
}

fn takes(agent: &Agent) -> Takes {
    let can = |answer| agent.abilities.answers.contains(&answer);
    Takes {
        ask: can("ask"),
        allow: can("allow"),
        rewrite: can("rewrite"),
        output: can("output"),
        ..Takes::EVERYTHING
    }
}

pub fn print_runs(indent: &str, runs: &[Run]) {
    let row = |run: &Run| {
        let style = match run.exit_code {
            Some(0) => GOOD,
            None if run.result.starts_with("skipped") || run.result == "started" => DIM,
            _ => BAD,
        };
        let kind = if run.mode == Mode::Sync { "gate" } else { "async" };
        let took = run.ms.map(|ms| format!(" ({ms} ms)")).unwrap_or_default();
        vec![(DIM, kind.to_owned()), (PLAIN, run.script.clone()), (style, format!("{}{took}", run.result))]
    };
    for (line, run) in out::columns(&runs.iter().map(row).collect::<Vec<_>>()).iter().zip(runs) {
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
        (None, None) if verdict.allow && !takes(agent).allow => {
            say!("{}; a gate cannot approve a call under {}", paint(GOOD.bold(), "passed"), agent.title);
        }
        (None, None) if verdict.allow => say!("{}", paint(GOOD.bold(), "allowed, with no approval dialog")),
        (None, None) => say!("{}", paint(GOOD.bold(), "passed")),
    }
}

/// The call as `agent` would make it.
fn sample_tool(args: &Args, agent: &Agent, paths: Vec<String>) -> Arc<Tool> {
    let command = args.command.as_deref().unwrap_or("git status");
    let Samples { shell, edit, mcp } = agent.census.samples;
    let (name, kind, input) = match paths.first() {
        _ if args.event == "mcp_call" => (mcp, ToolKind::Mcp, json!({"number": 1})),
        Some(path) if args.command.is_none() => (edit.0, ToolKind::Edit, edit.1(path, "Hello.\n")),
        _ => (shell, ToolKind::Shell, json!({"command": command})),
    };
    let (command, input) =
        ((kind == ToolKind::Shell).then(|| command.to_owned()), serde_json::value::to_raw_value(&input).ok());
    Arc::new(Tool {
        id: Some("call_1".to_owned()),
        name: name.to_owned(),
        kind,
        command,
        paths,
        input,
        ..Tool::default()
    })
}

fn sample(env: &Env, args: &Args, agent: &Agent, cwd: &Path) -> Result<Event, Problem> {
    let has = |field| event::info(&args.event).is_some_and(|info| info.fields.contains(&field));
    let misfits = [
        ("--command", args.command.is_some() && !has("tool")),
        ("--path", !(args.path.is_empty() || has("tool") || has("paths"))),
        ("--prompt", args.prompt.is_some() && !has("prompt")),
    ];
    if let Some((flag, _)) = misfits.into_iter().find(|(_, misfits)| *misfits) {
        return Err(Problem::usage(
            format!("{flag} does not fit {}, whose payload has no such field", args.event),
            "leave it out, or give a payload with --data",
        ));
    }
    let paths: Vec<String> = args
        .path
        .iter()
        .map(|path| files::normalise(&cwd.join(path)).to_string_lossy().into_owned())
        .collect();
    let tool = sample_tool(args, agent, paths.clone());
    let message = || "Done. The tests pass.".to_owned();
    let (status, reason) = (Status::NeedsInput, Some("permission"));
    Ok(match args.event.as_str() {
        "session_start" => Event::SessionStart { source: "startup".to_owned() },
        "session_end" => Event::SessionEnd { reason: "other".to_owned() },
        "user_message" => Event::UserMessage {
            prompt: args.prompt.clone().unwrap_or_else(|| "Fix the failing test.".to_owned()),
        },
        "tool_use" => Event::ToolUse { tool },
        "mcp_call" => Event::McpCall { tool },
        "permission_request" => Event::PermissionRequest { tool },
        "tool_result" => Event::ToolResult { tool, ok: true, output: "ok\n".to_owned().into() },
        "api_response" => Event::ApiResponse { message: message() },
        "api_error" => Event::ApiError { error: "API Error: 529 overloaded".to_owned() },
        "subagent_complete" => Event::SubagentComplete { message: message(), attempt: 1 },
        "agent_complete" => Event::AgentComplete { message: message(), paths, attempt: 1, unsure: None },
        "agent_idle" => Event::AgentIdle { reason: Some("finished") },
        "compact" => Event::Compact { trigger: "auto".to_owned() },
        "hook_failed" => Event::HookFailed {
            failed_event: "tool_use".to_owned(),
            hook: "sync-guard.sh".to_owned(),
            exit_code: Some(1),
            reason: "sync-guard.sh: not allowed".to_owned(),
            tool: Some(tool),
        },
        "status_change" => Event::StatusChange {
            from: Some(Status::Running),
            status,
            reason,
            detail: "Allow: git push?".to_owned(),
        },
        "alert" => Event::Alert(Alert {
            title: "project: claude needs permission".to_owned(),
            body: "Allow: git push?".to_owned(),
            status,
            reason,
            host: env.host(),
            branch: Some("main".to_owned()),
            pane: Some("%1".to_owned()),
        }),
        name => Event::Named { name: name.to_owned() },
    })
}
