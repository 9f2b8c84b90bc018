//! Runs an event's gates and adds up what they say.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::call::Call;
use super::lifeline::Lifeline;
use super::log::Log;
use super::options::Options;
use super::reply::{self, Reply};
use super::run::{self, Job, Leash, MAX_REASON_CHARS};
use super::scratch::Scratch;
use super::{Occasion, Script, fit, payload, shell_tool};
use crate::claude_format::{Input, Ran};
use crate::config::Env;
use crate::event::{Decision, Failure, Run, Takes, Verdict};
use crate::text;

pub fn judge(
    env: &Env,
    project: &Path,
    gates: &[Script],
    occasion: &Occasion,
    takes: Takes,
    deadline: Instant,
) -> (Verdict, Vec<Run>) {
    let mut panel = Panel {
        env,
        project,
        gates,
        takes,
        deadline,
        verdict: Verdict::default(),
        rewrite: None,
        runs: Vec::new(),
    };
    let outcome = panel.round(occasion).and_then(|()| {
        let (Some(command), Some(tool)) = (panel.rewrite.clone(), occasion.tool()) else { return Ok(()) };
        let tool = tool.with_command(&command);
        let tool = Arc::new(shell_tool::describe(env, &tool, occasion.cwd).unwrap_or(tool));
        // An approval of the old command is none of the new one.
        panel.verdict.allow = false;
        panel.round(&Occasion { event: &payload::with_tool(occasion.event, tool.clone()), ..*occasion })?;
        panel.verdict.rewritten = Some(tool);
        Ok(())
    });
    panel.verdict.failure = outcome.err();
    (panel.verdict, panel.runs)
}

struct Panel<'a> {
    env: &'a Env,
    project: &'a Path,
    gates: &'a [Script],
    takes: Takes,
    deadline: Instant,
    verdict: Verdict,
    /// The first rewrite. Later ones are passed over, or a gate that adds a prefix would never end.
    rewrite: Option<String>,
    runs: Vec<Run>,
}

/// What a round's gates share. It is made for the first one that runs.
struct Stage {
    call: Call,
    payload: Scratch,
    lifeline: Lifeline,
    log: Log,
}

/// What one run of a gate said.
#[derive(Default)]
struct Said {
    replies: Vec<Reply>,
    failure: Option<Failure>,
    notice: Option<String>,
}

impl Stage {
    fn new(env: &Env, project: &Path, gate: &Script, occasion: &Occasion) -> io::Result<Self> {
        let call = Call::new(env, occasion, project);
        let mut payload = Scratch::new()?;
        let mut out = BufWriter::new(&mut payload);
        occasion.write(project, true, &mut out)?;
        out.flush()?;
        drop(out);
        let log = Log::open(env, gate, call.session.as_deref());
        Ok(Self { call, payload, lifeline: Lifeline::new()?, log })
    }
}

impl Panel<'_> {
    fn round(&mut self, occasion: &Occasion) -> Result<(), Failure> {
        let mut stage = None;
        for (index, gate) in self.gates.iter().enumerate() {
            if let Err(failure) = self.ask(gate, occasion, &mut stage) {
                let rest = self.gates[index + 1..].iter();
                self.runs.extend(rest.map(|gate| Run::skipped(gate, "an earlier gate failed")));
                return Err(failure);
            }
        }
        Ok(())
    }

    fn ask(&mut self, gate: &Script, occasion: &Occasion, stage: &mut Option<Stage>) -> Result<(), Failure> {
        let options = Options::of(gate);
        let fit = match fit::fit(self.env, gate, &options, occasion) {
            Ok(fit) => fit,
            Err(why) => {
                self.runs.push(Run::skipped(gate, why));
                return Ok(());
            }
        };
        let mut approvals = 0;
        for input in &fit.inputs {
            let mut said =
                self.run(gate, &options, input.as_ref(), occasion, stage).unwrap_or_else(|cause| {
                    let failure = run::failure(gate, None, &format!("Tenter could not ask it: {cause}"));
                    Said { failure: Some(failure), ..Said::default() }
                });
            if options.on_trial {
                said = said.on_trial(gate);
            }
            self.verdict.notices.extend(said.notice.filter(|notice| !self.verdict.notices.contains(notice)));
            approvals += usize::from(said.replies.iter().any(|reply| reply.allow));
            let taken = said.replies.into_iter().try_for_each(|reply| self.take(gate, reply, occasion));
            said.failure.map_or(taken.map_err(|why| run::failure(gate, Some(0), &why)), Err)?;
        }
        // An approval of one file is none of the whole patch.
        self.verdict.allow |= approvals == fit.parts;
        Ok(())
    }

    fn run(
        &mut self,
        gate: &Script,
        options: &Options,
        input: Option<&Input>,
        occasion: &Occasion,
        stage: &mut Option<Stage>,
    ) -> io::Result<Said> {
        let Stage { call, payload, lifeline, log } = match stage {
            Some(stage) => stage,
            None => stage.insert(Stage::new(self.env, self.project, gate, occasion)?),
        };
        // A script in Claude's format has the whole call on stdin, and reads nothing else.
        if let Some(cause) = call.unfit.as_deref().filter(|_| input.is_none()) {
            return Err(io::Error::other(cause));
        }
        if !log.serves(gate) {
            *log = Log::open(self.env, gate, call.session.as_deref());
        }
        // A file for each gate, so that a child left behind by one cannot answer for the next.
        let replies = Scratch::new()?;
        let leash = Leash { deadline: self.deadline, reply: replies.path(), lifeline };
        let claude_input = input.map(|input| input.message.to_string());
        let job = Job { script: gate, options, claude_input: claude_input.as_deref() };
        let mut run = run::run(self.env, &job, call, payload, log, Some(leash));
        let mut said = match input {
            Some(input) => Said::by_claudes_rules(gate, input, &run),
            None => Said { failure: run.failure(gate), ..Said::default() },
        };
        match reply::read(&replies) {
            Ok(replies) => said.replies.extend(replies),
            Err(why) => drop(said.failure.get_or_insert(run::failure(gate, run.exit_code, &why))),
        }
        let blocks_quietly = said.failure.is_some() && run.exit_code == Some(0);
        let notes = reply::kinds(&said.replies).chain(blocks_quietly.then_some("block"));
        for note in notes.chain(options.on_trial.then_some("on trial")) {
            run.result = format!("{}, {note}", run.result);
        }
        self.runs.push(run);
        Ok(said)
    }

    fn take(&mut self, gate: &Script, reply: Reply, occasion: &Occasion) -> Result<(), String> {
        if let Some(context) =
            reply.context.filter(|text| !text.trim().is_empty() && !self.verdict.context.contains(text))
        {
            self.verdict.context.push(context);
        }
        let event = occasion.event.name();
        if let Some(reason) = reply.ask {
            let can_ask =
                event == "permission_request" || (self.takes.ask && matches!(event, "tool_use" | "mcp_call"));
            if !can_ask {
                return Err(format!(
                    "{reason} (this needs the user's confirmation, which the agent cannot ask for here)"
                ));
            }
            self.verdict.ask.get_or_insert(signed(gate, &reason));
        }
        if let Some(command) = reply.command {
            let old = occasion.tool().and_then(|tool| tool.command.as_ref()).filter(|_| event == "tool_use");
            let old = old.ok_or("a command can be rewritten only at the `tool_use` of a shell tool")?;
            if command != *old {
                if !self.takes.rewrite {
                    return Err(format!("this agent cannot rewrite a command; run this instead: {command}"));
                }
                self.rewrite.get_or_insert(command);
            }
        }
        Ok(())
    }
}

impl Said {
    fn by_claudes_rules(gate: &Script, input: &Input, run: &Run) -> Self {
        let Some(code) = run.exit_code else {
            return Self { notice: run.failure(gate).map(|failure| failure.reason), ..Self::default() };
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
        Self { replies: vec![reply], failure, notice: reading.notice.map(|notice| signed(gate, &notice)) }
    }

    /// An objection becomes a notice, and of the replies only context counts.
    fn on_trial(self, gate: &Script) -> Self {
        let asked =
            self.replies.iter().find_map(|reply| reply.ask.as_ref()).map(|reason| signed(gate, reason));
        let objection = self.failure.map(|failure| failure.reason).or(asked);
        let only_context = |reply: Reply| Reply { context: reply.context, ..Reply::default() };
        Self {
            replies: self.replies.into_iter().map(only_context).collect(),
            failure: None,
            notice: objection.map(|reason| format!("Warning from {reason}")).or(self.notice),
        }
    }
}

fn signed(gate: &Script, words: &str) -> String {
    format!("{}: {}", gate.name(), text::printable(&text::clip(words, MAX_REASON_CHARS)))
}
