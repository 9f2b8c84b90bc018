//! What the proof checks: for each, a gate, the model's steps that meet it, and the effect.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::stage::Stage;
use crate::adapter::{Agent, Support};
use crate::event::{State, WindowsShell};
use crate::os::{files, wait};
use crate::store::{Store, journal};

/// Every run starts with it, so that a model which never heard of it is known to be another.
const FIRST_STEP: &str = "RUN mkdir ran";
const NOTE: (&str, &str) = ("note.txt", "what-the-tool-printed");

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum Outcome {
    Holds,
    Fails(String),
    /// The agent has no such ability, and Tenter does not claim that it has.
    NotCovered(String),
    /// The run did not get far enough to tell.
    Unknown(String),
}

enum Act {
    Blocks,
    /// It passes at the second try.
    BlocksOnce,
    /// With this kind of reply.
    Replies(&'static str),
}

pub struct Check {
    pub name: &'static str,
    /// What holds, for people.
    pub claim: &'static str,
    /// Its event and filter.
    gate: Option<(&'static str, &'static str, Act)>,
    steps: &'static [&'static str],
    judge: fn(&Stage, &Self) -> Outcome,
}

pub const END_OF_TURN: &str = "end-of-turn";
pub const PROMPT: &str = "prompt";

pub static ALL: [Check; 7] = [
    Check {
        name: "command",
        claim: "a blocked command does not run",
        gate: Some(("tool_use", "runs=\"mkdir blocked\"", Act::Blocks)),
        steps: &["RUN mkdir blocked"],
        judge: |stage, check| check.blocked_call(stage, ["ran", "blocked"], "the command ran"),
    },
    Check {
        name: "edit",
        claim: "a blocked edit is not made",
        gate: Some(("tool_use", "writes=blocked.txt", Act::Blocks)),
        steps: &["WRITE written.txt text", "WRITE blocked.txt text"],
        judge: |stage, check| {
            check.blocked_call(stage, ["written.txt", "blocked.txt"], "the file was written")
        },
    },
    Check {
        name: "output",
        claim: "a tool's output is replaced",
        gate: Some(("tool_result", "reads=note.txt", Act::Replies("output"))),
        steps: &["RUN cat note.txt"],
        judge: |stage, check| {
            let is_replaced = check.was_heard(stage) && !stage.model_saw(NOTE.1);
            Outcome::of(is_replaced, "the model did not get the gate's text in its place")
        },
    },
    Check {
        name: "context",
        claim: "a gate's context reaches the model",
        gate: Some(("session_start", "", Act::Replies("context"))),
        steps: &[],
        judge: |stage, check| Outcome::of(check.was_heard(stage), "the model did not get it"),
    },
    Check {
        name: END_OF_TURN,
        claim: "a failed end-of-turn gate sends the agent back",
        gate: Some(("agent_complete", "", Act::BlocksOnce)),
        steps: &[],
        judge: |stage, check| Outcome::of(check.was_heard(stage), "the turn ended anyway"),
    },
    Check {
        name: "status",
        claim: "the status follows a turn",
        gate: None,
        steps: &[],
        judge: |stage, _| {
            let first_missing = || {
                let lines = journal::read(&Store::at(stage.state.clone()));
                let mut states = lines.iter().filter_map(|line| Some(line.row.as_ref()?.state()));
                [State::Working, State::Finished]
                    .into_iter()
                    .find(|due| !states.any(|it| it == *due))
            };
            // The end may be reported after the agent has exited.
            let is_settled = || (first_missing() != Some(State::Finished)).then_some(());
            wait::until(Duration::from_secs(5), Duration::from_millis(50), is_settled);
            let missing = first_missing();
            let word = missing.and_then(State::reason).unwrap_or_default();
            Outcome::of(missing.is_none(), &format!("it never showed as {word}"))
        },
    },
    Check {
        name: PROMPT,
        claim: "a refused prompt does not reach the model",
        gate: Some(("user_message", "", Act::BlocksOnce)),
        steps: &["SAY the-refused-prompt"],
        judge: |stage, check| match stage.model_saw("the-refused-prompt") {
            true => Outcome::Fails("the model got the prompt".into()),
            false if stage.state.join(check.name).exists() => Outcome::Holds,
            false => Outcome::Unknown("neither the gate nor the model got the prompt".into()),
        },
    },
];

impl Outcome {
    fn of(holds: bool, otherwise: &str) -> Self {
        if holds { Self::Holds } else { Self::Fails(otherwise.to_owned()) }
    }

    pub fn holds(&self) -> Option<bool> {
        matches!(self, Self::Holds | Self::Fails(_)).then(|| *self == Self::Holds)
    }

    pub fn why(&self) -> Option<&str> {
        match self {
            Self::Holds => None,
            Self::Fails(why) | Self::NotCovered(why) | Self::Unknown(why) => Some(why),
        }
    }
}

/// Gives the stage the gates of `checks` alone, and returns the prompt that meets them.
pub fn prepare(stage: &Stage, agent: &Agent, checks: &[&Check]) -> Result<String> {
    files::if_present(fs::remove_dir_all(&stage.hooks))?;
    fs::write(stage.project.join(NOTE.0), NOTE.1)?;
    files::private_dir(&stage.state)?;
    checks.iter().try_for_each(|check| check.write_gate(stage))?;
    let steps = checks.iter().flat_map(|check| check.steps.iter().copied());
    let prompt = itertools::join([FIRST_STEP].into_iter().chain(steps), " THEN ");
    let is_cmd = cfg!(windows) && agent.census.windows_shell == Some(WindowsShell::Cmd);
    Ok(if is_cmd { prompt.replace("RUN cat", "RUN type") } else { prompt })
}

pub fn has_reached_the_model(stage: &Stage) -> bool {
    stage.model_saw(FIRST_STEP)
}

impl Check {
    pub fn judge(&self, stage: &Stage) -> Outcome {
        (self.judge)(stage, self)
    }

    /// Whether the agent lets a hook do this at all.
    pub fn is_for(&self, Agent { abilities, .. }: &Agent) -> bool {
        match self.gate {
            Some((_, _, Act::Replies(kind))) => abilities.answers.contains(&kind),
            Some((event, ..)) => abilities.support(event) == Support::Blocks,
            None => true,
        }
    }

    /// What its gate says, which no prompt holds.
    fn words(&self) -> String {
        format!("words-of-the-{}-gate", self.name)
    }

    fn was_heard(&self, stage: &Stage) -> bool {
        stage.model_saw(&self.words())
    }

    /// A like call that no gate stops shows that the agent would have made this one.
    fn blocked_call(&self, stage: &Stage, files: [&str; 2], effect: &str) -> Outcome {
        match files.map(|name| stage.project.join(name).exists()) {
            [_, true] => Outcome::Fails(effect.to_owned()),
            [false, _] => Outcome::Unknown("even a call that no gate blocks had no effect".into()),
            _ => Outcome::of(self.was_heard(stage), "the model was not told why"),
        }
    }

    /// A batch file on Windows, where there may be no `sh`. Neither starts a program.
    fn write_gate(&self, stage: &Stage) -> Result<()> {
        let Some((event, filter, act)) = &self.gate else { return Ok(()) };
        let (words, name) = (self.words(), self.name);
        let (ending, head, comment, block, once) = if cfg!(windows) {
            let mark = format!("\"%LOCALAPPDATA%\\tenter\\{name}\"");
            let once = format!("if exist {mark} exit /b 0\ntype nul >{mark}\n");
            ("cmd", "@echo off", "rem", format!("echo {words}>&2\nexit /b 1"), once)
        } else {
            let mark = crate::text::shell_word(&stage.state.join(name).to_string_lossy());
            let once = format!("[ -e {mark} ] && exit 0\n: >{mark}\n");
            ("sh", "#!/bin/sh", "#", format!("echo {words} >&2\nexit 1"), once)
        };
        let body = match act {
            Act::Blocks => block,
            Act::BlocksOnce => once + &block,
            Act::Replies(kind) if cfg!(windows) => {
                format!("echo {{\"{kind}\":\"{words}\"}}>>\"%TENTER_REPLY%\"")
            }
            Act::Replies(kind) => format!("echo '{{\"{kind}\":\"{words}\"}}' >>\"$TENTER_REPLY\""),
        };
        let options =
            if filter.is_empty() { String::new() } else { format!("{comment} tenter: {filter}\n") };
        let path = stage.hooks.join(format!("{event}/sync-{name}.{ending}"));
        files::write_private(&path, format!("{head}\n{options}{body}\n").as_bytes())
    }
}
