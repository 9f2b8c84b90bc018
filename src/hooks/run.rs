//! One run of one script.

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use super::call::Call;
use super::interpreter::Program;
use super::lifeline::Lifeline;
use super::log::Log;
use super::options::Options;
use super::output::Output;
use super::process::{End, Process};
use super::scratch::Scratch;
use super::{Script, lock, reply};
use crate::config::Env;
use crate::event::{Failure, Mode, Run};
use crate::text;

pub const NOT_STARTED: &str = "cannot start";
pub const MAX_REASON_CHARS: usize = 8000;

impl Run {
    pub(super) fn noted(script: &Script, result: String) -> Self {
        let tree = script.source.to_string_lossy().into_owned();
        Self {
            script: script.label(),
            tree,
            mode: script.mode,
            result,
            exit_code: None,
            ms: None,
            stdout: String::new(),
            stderr: String::new(),
        }
    }

    pub(super) fn skipped(script: &Script, why: &str) -> Self {
        Self::noted(script, format!("skipped: {why}"))
    }

    /// Why a gate's run blocks, if it does.
    pub(super) fn failure(&self, script: &Script) -> Option<Failure> {
        if self.exit_code == Some(0) {
            return None;
        }
        let said =
            [&self.stderr, &self.stdout].into_iter().map(|text| text.trim()).find(|text| !text.is_empty());
        let why = match (self.exit_code, said) {
            (Some(_), Some(said)) => said.to_owned(),
            (Some(code), None) => format!("exit code {code}"),
            (None, Some(said)) => format!("{}\n{said}", self.result),
            (None, None) => self.result.clone(),
        };
        Some(failure(script, self.exit_code, &why))
    }
}

pub(super) fn failure(script: &Script, exit_code: Option<i32>, why: &str) -> Failure {
    let hook = script.name();
    let reason = format!("{hook}: {why}").replace("\r\n", "\n");
    Failure { reason: text::printable(&text::clip(&reason, MAX_REASON_CHARS)).into_owned(), hook, exit_code }
}

/// What only a gate has.
pub(super) struct Leash<'a> {
    pub deadline: Instant,
    pub reply: &'a Path,
    pub lifeline: &'a mut Lifeline,
}

/// A script, and how it is to run.
pub(super) struct Job<'a> {
    pub script: &'a Script,
    pub options: &'a Options,
    /// The stdin of a script in Claude's format.
    pub claude_input: Option<&'a str>,
}

impl Job<'_> {
    fn own_stdin(&self) -> io::Result<Option<Scratch>> {
        let Some(input) = self.claude_input else { return Ok(None) };
        let mut file = Scratch::new()?;
        file.write_all(format!("{input}\n").as_bytes())?;
        Ok(Some(file))
    }
}

pub(super) fn run(
    env: &Env,
    job: &Job,
    call: &Call,
    payload: &Scratch,
    log: &Log,
    leash: Option<Leash>,
) -> Run {
    let (script, start) = (job.script, Instant::now());
    let mode = if script.mode == Mode::Sync { "sync" } else { "async" };
    let mut who = format!("{} {mode} {}", call.event, script.name());
    let mut output = Output::default();
    let attempt = || -> Result<End, String> {
        let program = Program::inspect(env, script).map_err(|problem| problem.sentence())?;
        let (mut command, _cleaned_copy) = program.command().map_err(|error| error.to_string())?;
        call.prepare(env, job, payload.path(), &mut command);
        let own_stdin = job.own_stdin().map_err(|error| error.to_string())?;
        command.stdin(own_stdin.as_ref().unwrap_or(payload).open().map_err(|error| error.to_string())?);
        let time_left = || {
            let limit = job.options.time_limit(script.mode);
            leash
                .as_ref()
                .map_or(limit, |leash| limit.min(leash.deadline.saturating_duration_since(Instant::now())))
        };
        let _turn = job.options.lock.as_ref().map(|name| lock::take(env, name, time_left())).transpose()?;
        let limit = time_left();
        if let Some(leash) = &leash {
            command.env(reply::VARIABLE, leash.reply);
        }
        let process = Process::start(&mut command).map_err(|error| explain(&error))?;
        let mut lifeline = leash.map(|leash| leash.lifeline);
        if let Some(lifeline) = &mut lifeline {
            lifeline.tie(process.pid());
        }
        who = format!("{who}[{}]", process.pid().as_raw_nonzero());
        log.write(&who, &[("start", script.label().as_bytes())]);
        let end = process.finish(limit, |stream, chunk| log.write(&who, &output.push(stream, chunk)));
        if let Some(lifeline) = lifeline {
            lifeline.release();
        }
        Ok(end)
    };
    let end = attempt().unwrap_or_else(End::NotStarted);
    let ms = u64::try_from(start.elapsed().as_millis()).unwrap_or(u64::MAX);
    let result = match &end {
        End::Exited(code) => format!("exit {code}"),
        End::Killed(signal) => format!("killed by signal {signal}"),
        End::TimedOut(limit) => format!("timed out after {} s", (limit.as_secs_f64() * 10.0).round() / 10.0),
        End::NotStarted(why) => format!("{NOT_STARTED}: {why}"),
    };
    output.finish(|lines| log.write(&who, lines));
    log.write(&who, &[("end", format!("{result} ({ms} ms)").as_bytes())]);
    let [stdout, stderr] = output.into_texts();
    let exit_code = if let End::Exited(code) = end { Some(code) } else { None };
    Run { exit_code, ms: Some(ms), stdout, stderr, ..Run::noted(script, result) }
}

fn explain(error: &io::Error) -> String {
    if error.raw_os_error() == Some(libc::ENOEXEC) {
        return "it is not a program; give it a first line such as `#!/bin/sh`".to_owned();
    }
    error.to_string()
}
