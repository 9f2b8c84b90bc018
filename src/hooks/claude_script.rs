//! How a script with `format=claude` is called, and what its answer comes to.

use std::process::Command;

use serde_json::Value;

use super::gates::{Said, signed};
use super::options::Options;
use super::reply::Reply;
use super::run::{self, Job};
use super::{Layout, Occasion, Script};
use crate::claude_format::{ClaudeEvent, Input, Ran, Scene};
use crate::event::{Decision, Run, Takes};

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
        Some(given) => vec![Input { event: wanted, message: parse(&given.text) }],
        None => scene.inputs(occasion.event, wanted),
    }
}

/// Sets Claude Code's variables. `start` is the folder where the session started.
pub fn prepare(job: &Job, start: &str, command: &mut Command) {
    match job.script.layout {
        Layout::User => command.env("CLAUDE_PROJECT_DIR", start),
        _ => command.env("CLAUDE_PROJECT_DIR", &job.script.workdir),
    };
}

pub fn said(gate: &Script, _: &Options, input: &Input, run: &Run, _: Takes) -> Said {
    let Some(code) = run.exit_code else {
        return Said { notice: run.failure(gate).map(|failure| failure.reason), ..Said::default() };
    };
    let reading = input.read(&Ran { code, stdout: &run.stdout, stderr: &run.stderr });
    let mut reply = Reply { context: reading.context, command: reading.command, ..Reply::default() };
    let mut failure = None;
    match reading.decision {
        Decision::Pass => {}
        Decision::Allow => reply.allow = true,
        Decision::Ask(reason) => reply.ask = Some(reason),
        Decision::Block(reason) => failure = Some(run::failure(gate, Some(code), &reason)),
    }
    Said { replies: vec![reply], failure, notice: reading.notice.map(|notice| signed(gate, &notice)) }
}
