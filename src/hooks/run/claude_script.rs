//! How a script with `format=claude` is called, and what its answer comes to.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Map, Value};

use super::gates::{GateResult, signed};
use super::job::{self, Job};
use super::reply::Reply;
use super::{arguments, output};
use crate::adapter::dialect::schema::SPECIFIC;
use crate::config::{Env, Repository};
use crate::event::{Accepts, Decision, Run};
use crate::hooks::claude::{ClaudeEvent, Input, Ran, ScriptAnswer};
use crate::hooks::tree::Layout;
use crate::hooks::tree::options::Format;
use crate::os::files;
use crate::{json, text};

const ENV_FILE: &str = "CLAUDE_ENV_FILE";

/// Sets Claude Code's variables, and under Claude Code the folder where it would have run the
/// script.
pub fn prepare(env: &Env, job: &Job, input: &str, command: &mut Command) {
    let (start, holder) = (Path::new(&job.arguments.start), job.script.workdir.as_path());
    let is_under_claude = job.arguments.agent() == Some("claude");
    let project = match job.script.layout {
        Layout::User => Some(start.to_owned()),
        _ if is_under_claude => in_worktree_of(start, holder),
        _ => None,
    };
    command.env("CLAUDE_PROJECT_DIR", project.as_deref().unwrap_or(holder));
    let cwd = is_under_claude.then(|| json::string_of(json::field_of(input, "cwd")?)).flatten();
    if let Some(cwd) = cwd.map(PathBuf::from).filter(|cwd| cwd.is_absolute() && cwd.is_dir()) {
        command.current_dir(&cwd).env("PWD", &cwd);
    }
    if let Some(file) = stand_in_env_file(env, job) {
        command.env(ENV_FILE, file);
    }
}

/// The same `folder` in the worktree that holds `start`. Claude Code's project stays where the
/// session started.
fn in_worktree_of(start: &Path, folder: &Path) -> Option<PathBuf> {
    if start.starts_with(folder) {
        return None;
    }
    let (first, now) =
        (Repository::containing(&files::resolve(start))?, Repository::containing(folder)?);
    let inner = folder.strip_prefix(&now.root).ok().filter(|_| first.identity == now.identity)?;
    Some(first.root.iter().chain(inner).collect())
}

/// A `SessionStart` hook counts on the file, which only Claude Code provides.
fn stand_in_env_file(env: &Env, job: &Job) -> Option<PathBuf> {
    let Format::Claude(named) = job.script.options().format else { return None };
    let is_start =
        ClaudeEvent::in_folder(&job.arguments.event, named) == Some(ClaudeEvent::SessionStart);
    let session = job.arguments.session.as_deref().unwrap_or("none");
    (is_start && env.var_os(ENV_FILE).is_none())
        .then(|| arguments::state_dir(env, session).join("claude-env.sh"))
}

pub fn result(env: &Env, job: &Job, input: &Input, run: &Run, accepts: Accepts) -> GateResult {
    let gate = job.script;
    let mut answer = read(input, run);
    if let Some(why) = answer
        .failure
        .take()
        .filter(|_| gate.options().fails_closed && input.event.can_fail_closed())
    {
        answer.notices.retain(|notice| *notice != why);
        answer.decision = answer
            .decision
            .max(Decision::Block(format!("it failed, and has `onFailure=block`: {why}")));
    }
    if let Some(file) = stand_in_env_file(env, job)
        && fs::metadata(&file).is_ok_and(|metadata| metadata.len() > 0)
    {
        if accepts.env_file {
            let line = format!(". {}\n", text::shell_word(&file.to_string_lossy()));
            answer.fields.insert("prelude".to_owned(), line.into());
        } else {
            answer.notices.push(format!(
                "what it wrote to `{ENV_FILE}` does not reach this agent's commands"
            ));
            // Or the next script would be taken for its writer.
            let _ = fs::write(file, "");
        }
    }
    // Claude Code takes a response in the tool's own shape even where it has no text to replace.
    let is_passed_on =
        answer.fields.contains_key(SPECIFIC) && input.event == ClaudeEvent::PostToolUse;
    let command_of = |input: &Map<String, Value>| Some(input.get("command")?.as_str()?.to_owned());
    let mut reply = Reply {
        context: answer.context,
        // A message that takes no other arguments may still take another command.
        command: answer
            .command
            .or_else(|| answer.input.as_ref().filter(|_| !accepts.input).and_then(command_of)),
        input: answer.input,
        output: answer.output.filter(|_| accepts.output || !is_passed_on),
        claude_fields: answer.fields,
        ..Reply::default()
    };
    let mut failure = None;
    match answer.decision {
        Decision::Pass => {}
        Decision::Allow => reply.allow = true,
        Decision::Ask(reason) => reply.ask = Some(reason),
        Decision::Block(reason) => failure = Some(job::failure(gate, run.exit_code(), &reason)),
    }
    let notice = (!answer.notices.is_empty()).then(|| signed(gate, &answer.notices.join("\n")));
    GateResult { replies: vec![reply], failure, notice }
}

fn read(input: &Input, run: &Run) -> ScriptAnswer {
    if input.is_cut {
        let why =
            "the call has too many parts to run it for each; split it into smaller ones".to_owned();
        return ScriptAnswer { decision: Decision::Block(why), ..ScriptAnswer::default() };
    }
    let Some(code) = run.exit_code() else {
        let why = format!("{}\n{}", run.result, run.stderr.trim()).trim_end().to_owned();
        return ScriptAnswer::failed(why);
    };
    if !(output::is_cut(&run.stdout) && run.stdout.trim_start().starts_with('{')) {
        return input.read(&Ran { code, stdout: &run.stdout, stderr: &run.stderr });
    }
    // It may have refused the action, or hidden a part of the output.
    let why = "its answer is over the limit of 1 MiB, so it cannot be read; make it print less"
        .to_owned();
    let output = (input.event == ClaudeEvent::PostToolUse)
        .then(|| format!("A hook withheld this output: {why}"));
    if input.event.can_block() {
        ScriptAnswer { decision: Decision::Block(why), output, ..ScriptAnswer::default() }
    } else {
        ScriptAnswer { notices: vec![why], ..ScriptAnswer::default() }
    }
}
