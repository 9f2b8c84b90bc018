//! One run of one script.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::arguments::Arguments;
use super::log::Log;
use super::output::Output;
use super::reply;
use crate::config::Env;
use crate::event::{Failure, GateId, Mode, Run, RunResult};
use crate::hooks::tree::interpreter::Program;
use crate::hooks::tree::script::Script;
use crate::os::child::{self, Child, Exit};
use crate::os::files;
use crate::os::lifeline::Lifeline;
use crate::os::scratch::Scratch;
use crate::problem::Problem;
use crate::text;

pub const MAX_REASON_CHARS: usize = 8000;

impl Run {
    pub(super) fn of(script: &Script, result: RunResult) -> Self {
        let (tree, mode) = (script.source.to_string_lossy().into_owned(), script.mode);
        let (notes, stdout, stderr) = Default::default();
        Self { script: script.label(), tree, mode, result, notes, ms: None, stdout, stderr }
    }

    pub(super) fn skipped(script: &Script, why: &str) -> Self {
        Self::of(script, RunResult::Skipped(why.to_owned()))
    }

    /// Why a gate's run blocks, if it does.
    pub(super) fn failure(&self, script: &Script) -> Option<Failure> {
        if self.exit_code() == Some(0) {
            return None;
        }
        let said = [&self.stderr, &self.stdout]
            .into_iter()
            .map(|text| text.trim())
            .find(|text| !text.is_empty());
        let why = match (self.exit_code(), said) {
            (Some(_), Some(said)) => said.to_owned(),
            (Some(code), None) => format!("exit code {code}"),
            (None, Some(said)) => format!("{}\n{said}", self.result),
            (None, None) => self.result.to_string(),
        };
        Some(failure(script, self.exit_code(), &why))
    }
}

pub(super) fn failure(script: &Script, exit_code: Option<i32>, why: &str) -> Failure {
    let hook = script.name();
    let gate = Some(GateId { identity: script.identity(), is_final: script.options().is_final });
    let reason = format!("{hook}: {why}").replace("\r\n", "\n");
    Failure {
        reason: text::printable(&text::clip(&reason, MAX_REASON_CHARS)).into_owned(),
        hook,
        exit_code,
        gate,
    }
}

/// One script with all that it needs to run.
pub struct Job<'a> {
    pub script: &'a Script,
    pub arguments: &'a Arguments,
    pub payload: &'a Scratch,
    pub log: &'a Log,
    /// The stdin of a script in Claude's format.
    pub claude_input: Option<&'a str>,
    /// What its filters matched.
    pub variables: &'a [(String, String)],
    /// For a gate: the file for its replies, and the deadline of all the event's gates.
    pub gate: Option<(&'a Path, Instant)>,
}

impl Job<'_> {
    /// With a `lifeline`, the script dies with this process.
    pub fn run(&self, env: &Env, lifeline: Option<&mut Lifeline>) -> Run {
        let (script, start) = (self.script, Instant::now());
        let mode = if script.mode == Mode::Sync { "sync" } else { "async" };
        let (mut who, mut output) =
            (format!("{} {mode} {}", self.arguments.event, script.name()), Output::default());
        let exit = self.attempt(env, lifeline, &mut who, &mut output);
        let result = exit.map_or_else(
            |error| RunResult::NotStarted(Problem::of(&error, "").sentence()),
            RunResult::Ended,
        );
        let ms = u64::try_from(start.elapsed().as_millis()).unwrap_or(u64::MAX);
        output.finish(|lines| self.log.write(&who, lines));
        self.log.write(&who, &[("end", format!("{result} ({ms} ms)").as_bytes())]);
        let [stdout, stderr] = output.into_texts();
        Run { ms: Some(ms), stdout, stderr, ..Run::of(script, result) }
    }

    /// Adds the process's id to `who`, which leads each line of the log.
    fn attempt(
        &self,
        env: &Env,
        mut lifeline: Option<&mut Lifeline>,
        who: &mut String,
        output: &mut Output,
    ) -> Result<Exit> {
        let _lock =
            self.script.options().lock.as_ref().map(|name| self.lock(env, name)).transpose()?;
        let script = &*self.script.steady();
        let program = Program::inspect(env, script)?;
        let (mut command, _copy) = program.command()?;
        self.arguments.prepare(env, &Job { script, ..*self }, &mut command, program.sets_fourth);
        let own_stdin = self.own_stdin()?;
        command.stdin(own_stdin.as_ref().unwrap_or(self.payload).open()?);
        command.envs(self.gate.map(|(replies, _)| (reply::VARIABLE, replies)));
        let limit = self.time_left();
        let child = Child::start(&mut command).map_err(explain)?;
        if let Some(lifeline) = &mut lifeline {
            lifeline.tie(&child);
        }
        *who = format!("{who}[{}]", child.id());
        self.log.write(who, &[("start", self.script.label().as_bytes())]);
        let exit =
            child.finish(limit, |stream, chunk| self.log.write(who, &output.push(stream, chunk)));
        lifeline.into_iter().for_each(Lifeline::release);
        exit.context("its exit code was lost")
    }

    fn time_left(&self) -> Duration {
        let limit = self.script.time_limit();
        self.gate.map_or(limit, |(_, deadline)| {
            limit.min(deadline.saturating_duration_since(Instant::now()))
        })
    }

    fn own_stdin(&self) -> io::Result<Option<Scratch>> {
        let Some(input) = self.claude_input else { return Ok(None) };
        let mut file = Scratch::new()?;
        file.write_all(input.as_bytes())?;
        file.write_all(b"\n")?;
        Ok(Some(file))
    }

    /// The script does not inherit the lock, so a child that it leaves behind holds nobody up.
    fn lock(&self, env: &Env, name: &str) -> Result<File> {
        let shown = text::one_line(name, 80);
        let failed = || format!("the lock `{shown}` cannot be taken");
        let path = env.state_dir()?.join("script-locks").join(text::safe_name(name).as_ref());
        let file = files::lock_file(&path).with_context(failed)?;
        let is_ours = files::lock_within(&file, self.time_left()).with_context(failed)?;
        anyhow::ensure!(
            is_ours,
            "another script held the lock `{shown}` for all of its time limit"
        );
        Ok(file)
    }
}

fn explain(error: io::Error) -> anyhow::Error {
    if child::is_not_a_program(&error) {
        return Problem::new("it is not a program", "give it a first line such as `#!/bin/sh`")
            .into();
    }
    error.into()
}
