//! How a script with `format=claude` is called, and what its answer comes to.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Map, Value};

use super::call::{self, Call};
use super::gates::{Said, signed};
use super::options::{Format, Options};
use super::reply::Reply;
use super::run::{self, Job};
use super::{Layout, Occasion, output};
use crate::claude_format::{ClaudeEvent, Input, Ran, Reading, SPECIFIC, Scene};
use crate::config::Env;
use crate::event::{Decision, Run, Takes};
use crate::text;

const ENV_FILE: &str = "CLAUDE_ENV_FILE";

/// One for each time that Claude Code would have run the script.
pub fn inputs(named: Option<ClaudeEvent>, occasion: &Occasion) -> Vec<Input> {
    let Some(wanted) = ClaudeEvent::in_folder(occasion.event.name(), named) else { return Vec::new() };
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
    let scene = Scene {
        session: occasion.session.unwrap_or("none"),
        cwd: occasion.cwd,
        subagent: occasion.subagent,
        native: occasion.native.map(parse).unwrap_or_default(),
        agent: occasion.agent,
    };
    match occasion.given {
        Some(given) => vec![Input {
            event: wanted,
            message: parse(&given.text),
            is_under_claude: scene.is_under_claude(),
        }],
        None => scene.inputs(occasion.event, wanted),
    }
}

/// Sets Claude Code's variables.
pub fn prepare(env: &Env, job: &Job, call: &Call, command: &mut Command) {
    match job.script.layout {
        Layout::User => command.env("CLAUDE_PROJECT_DIR", &call.start),
        _ => command.env("CLAUDE_PROJECT_DIR", &job.script.workdir),
    };
    if let Some(file) = stand_in_env_file(env, job.options, call) {
        command.env(ENV_FILE, file);
    }
}

/// A `SessionStart` hook counts on the file, which only Claude Code provides.
fn stand_in_env_file(env: &Env, options: &Options, call: &Call) -> Option<PathBuf> {
    let Format::Claude(named) = options.format else { return None };
    let is_start = ClaudeEvent::in_folder(&call.event, named) == Some(ClaudeEvent::SessionStart);
    let session = call.session.as_deref().unwrap_or("none");
    (is_start && env.var_os(ENV_FILE).is_none()).then(|| call::state_dir(env, session).join("claude-env.sh"))
}

pub fn said(env: &Env, job: &Job, call: &Call, input: &Input, run: &Run, takes: Takes) -> Said {
    let gate = job.script;
    let mut reading = read(input, run);
    if let Some(why) =
        reading.failure.take().filter(|_| job.options.fails_closed && input.event.can_fail_closed())
    {
        reading.notices.retain(|notice| *notice != why);
        reading.decision =
            reading.decision.max(Decision::Block(format!("it failed, and has `onFailure=block`: {why}")));
    }
    if let Some(file) = stand_in_env_file(env, job.options, call)
        && fs::metadata(&file).is_ok_and(|metadata| metadata.len() > 0)
    {
        if takes.env_file {
            let line = format!(". {}\n", text::shell_word(&file.to_string_lossy()));
            reading.fields.insert("prelude".to_owned(), line.into());
        } else {
            reading
                .notices
                .push(format!("what it wrote to `{ENV_FILE}` does not reach this agent's commands"));
            // Or the next script would be taken for its writer.
            let _ = fs::write(file, "");
        }
    }
    // Claude Code takes a response in the tool's own shape even where it has no text to replace.
    let is_passed_on = reading.fields.contains_key(SPECIFIC) && input.event == ClaudeEvent::PostToolUse;
    let command_of = |input: &Map<String, Value>| Some(input.get("command")?.as_str()?.to_owned());
    let mut reply = Reply {
        context: reading.context,
        // A message that takes no other arguments may still take another command.
        command: reading
            .command
            .or_else(|| reading.input.as_ref().filter(|_| !takes.input).and_then(command_of)),
        input: reading.input,
        output: reading.output.filter(|_| takes.output || !is_passed_on),
        claude_fields: reading.fields,
        ..Reply::default()
    };
    let mut failure = None;
    match reading.decision {
        Decision::Pass => {}
        Decision::Allow => reply.allow = true,
        Decision::Ask(reason) => reply.ask = Some(reason),
        Decision::Block(reason) => failure = Some(run::failure(gate, run.exit_code, &reason)),
    }
    let notice = (!reading.notices.is_empty()).then(|| signed(gate, &reading.notices.join("\n")));
    Said { replies: vec![reply], failure, notice }
}

fn read(input: &Input, run: &Run) -> Reading {
    let Some(code) = run.exit_code else {
        let why = format!("{}\n{}", run.result, run.stderr.trim()).trim_end().to_owned();
        return Reading { notices: vec![why.clone()], failure: Some(why), ..Reading::default() };
    };
    if !(output::is_cut(&run.stdout) && run.stdout.trim_start().starts_with('{')) {
        return input.read(&Ran { code, stdout: &run.stdout, stderr: &run.stderr });
    }
    // It may have refused the action, or hidden a part of the output.
    let why = "its answer is over the limit of 1 MiB, so it cannot be read; make it print less".to_owned();
    let output =
        (input.event == ClaudeEvent::PostToolUse).then(|| format!("A hook withheld this output: {why}"));
    if input.event.can_block() {
        Reading { decision: Decision::Block(why), output, ..Reading::default() }
    } else {
        Reading { notices: vec![why], ..Reading::default() }
    }
}
