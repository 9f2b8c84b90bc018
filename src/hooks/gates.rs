//! Runs an event's gates and adds up what they say.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::call::Call;
use super::lifeline::Lifeline;
use super::log::Log;
use super::options::{Format, Options};
use super::reply::{self, Reply};
use super::run::{self, Job, Leash, MAX_REASON_CHARS};
use super::scratch::Scratch;
use super::{Engine, Occasion, Plan, Script, claude_script, facts, fit, payload};
use crate::claude_format::Input;
use crate::config::Env;
use crate::event::{Event, Failure, Run, Takes, Tool, Verdict, merge_fields};
use crate::text;

/// All gates judge the call, and again after each rewrite, until none has another to make.
pub fn judge(
    engine: &Engine,
    plan: &Plan,
    occasion: &Occasion,
    takes: Takes,
    deadline: Instant,
) -> (Verdict, Vec<Run>) {
    let mut panel = Panel {
        engine,
        gates: &plan.gates,
        takes,
        deadline,
        verdict: Verdict::default(),
        call: None,
        is_rewritten: false,
        is_rewrite_approved: false,
        rewriters: Vec::new(),
        runs: Vec::new(),
    };
    let event = plan.described.as_ref().unwrap_or(occasion.event);
    loop {
        panel.verdict.failure = panel.round(occasion, event).err();
        if panel.verdict.failure.is_some() {
            panel.verdict.rewritten = None;
        }
        let is_rewritten = std::mem::take(&mut panel.is_rewritten) && panel.verdict.failure.is_none();
        let Some(call) = panel.call.as_ref().filter(|_| is_rewritten) else {
            return (panel.verdict, panel.runs);
        };
        let described = facts::describe(engine.env, call, occasion.cwd);
        panel.verdict.rewritten = Some(Arc::new(described.unwrap_or_else(|| call.clone())));
        // An approval of the old call is none of the new one.
        panel.verdict.allow = panel.is_rewrite_approved;
    }
}

struct Panel<'a> {
    engine: &'a Engine<'a>,
    gates: &'a [Script],
    takes: Takes,
    deadline: Instant,
    verdict: Verdict,
    /// The call with all rewrites so far, and without the facts that follow from its line.
    call: Option<Tool>,
    /// A gate has rewritten the call in this round. Any other gets its turn in the next.
    is_rewritten: bool,
    /// In Claude Code's format, an approval beside new arguments is meant for those.
    is_rewrite_approved: bool,
    /// Each gate rewrites once, or one that adds a prefix would never end.
    rewriters: Vec<&'a Path>,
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
pub struct Said {
    pub replies: Vec<Reply>,
    pub failure: Option<Failure>,
    pub notice: Option<String>,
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

impl<'a> Panel<'a> {
    /// `event` is that of `first`, with its facts.
    fn round(&mut self, first: &Occasion, event: &Event) -> Result<(), Failure> {
        let (mut stage, mut outcome) = (None, Ok::<(), Failure>(()));
        for gate in self.gates {
            // A failed gate does not keep the output from the model, so a later one must still get to hide it.
            let runs_anyway = || matches!(event, Event::ToolResult { .. }) && may_replace_output(gate);
            if outcome.is_err() && !runs_anyway() {
                self.runs.push(Run::skipped(gate, "an earlier gate failed"));
                continue;
            }
            let (event, output) = (payload::after(event, &self.verdict), self.verdict.output.clone());
            outcome = match (
                outcome,
                self.ask(gate, &first.about(&event, &self.verdict), first.tool(), &mut stage),
            ) {
                (Err(earlier), Err(Failure { reason, .. })) => {
                    Err(Failure { reason: format!("{}\n{reason}", earlier.reason), ..earlier })
                }
                (earlier, later) => earlier.and(later),
            };
            if output != self.verdict.output {
                stage = None;
            }
        }
        outcome
    }

    /// `sent` is the call as the agent sent it.
    fn ask(
        &mut self,
        gate: &'a Script,
        occasion: &Occasion,
        sent: Option<&Tool>,
        stage: &mut Option<Stage>,
    ) -> Result<(), Failure> {
        let options = Options::of(gate);
        let fit = match fit::fit(self.engine.env, gate, &options, occasion) {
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
            // Every reply is taken, so that one which blocks does not cost a later one its output.
            let taken =
                said.replies.into_iter().map(|reply| self.take(gate, reply, occasion.event.name(), sent));
            let taken = taken.reduce(Result::and).unwrap_or(Ok(()));
            said.failure.map_or(taken.map_err(|why| run::failure(gate, Some(0), &why)), Err)?;
        }
        // An approval of one file is none of the whole patch.
        self.verdict.allow |= approvals == fit.parts && !fit.is_a_guess;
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
            None => stage.insert(Stage::new(self.engine.env, &self.engine.project, gate, occasion)?),
        };
        // A script in Claude's format has the whole call on stdin, and reads nothing else.
        if let Some(cause) = call.unfit_for(gate).filter(|_| input.is_none()) {
            return Err(io::Error::other(cause));
        }
        if !log.serves(gate) {
            *log = Log::open(self.engine.env, gate, call.session.as_deref());
        }
        // A file for each gate, so that a child left behind by one cannot answer for the next.
        let replies = Scratch::new()?;
        let leash = Leash { deadline: self.deadline, reply: replies.path(), lifeline };
        let claude_input = input.map(|input| input.message.to_string());
        let job = Job { script: gate, options, claude_input: claude_input.as_deref() };
        let mut run = run::run(self.engine.env, &job, call, payload, log, Some(leash));
        let mut said = match input {
            Some(input) => claude_script::said(self.engine.env, &job, call, input, &run, self.takes),
            None => Said { failure: run.failure(gate), ..Said::default() },
        };
        match reply::read(&replies) {
            Ok(replies) => said.replies.extend(replies),
            Err(why) => drop(said.failure.get_or_insert(run::failure(gate, run.exit_code, &why))),
        }
        if said.failure.is_none() {
            said.heed_complaints(gate, &run.stderr);
        }
        let blocks_quietly = said.failure.is_some() && run.exit_code == Some(0);
        let notes = reply::kinds(&said.replies).chain(blocks_quietly.then_some("block"));
        for note in notes.chain(options.on_trial.then_some("on trial")) {
            run.result = format!("{}, {note}", run.result);
        }
        self.runs.push(run);
        Ok(said)
    }

    fn take(
        &mut self,
        gate: &'a Script,
        reply: Reply,
        event: &str,
        sent: Option<&Tool>,
    ) -> Result<(), String> {
        if let Some(context) =
            reply.context.filter(|text| !text.trim().is_empty() && !self.verdict.context.contains(text))
        {
            self.verdict.context.push(context);
        }
        merge_fields(&mut self.verdict.claude_fields, reply.claude_fields);
        if let Some(output) = reply.output {
            if event != "tool_result" {
                return Err("an output can be replaced only at `tool_result`".to_owned());
            }
            if !self.takes.output {
                let notice = "this agent cannot replace this tool's output, so the model got it as it was";
                self.verdict.notices.push(signed(gate, notice));
            }
            self.verdict.output = Some(Arc::new(output));
        }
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
        let is_approved = reply.allow && reply.input.is_some();
        // What the gates of this round were shown.
        let shown = self.verdict.rewritten.as_deref().or(sent);
        let rewritten = match (reply.command, reply.input) {
            (Some(command), _) => {
                let old = shown.and_then(|tool| tool.command.as_ref()).filter(|_| event == "tool_use");
                if command
                    == *old.ok_or("a command can be rewritten only at the `tool_use` of a shell tool")?
                {
                    return Ok(());
                }
                if !self.takes.rewrite {
                    return Err(format!("this agent cannot rewrite a command; run this instead: {command}"));
                }
                self.call.as_ref().or(sent).map(|tool| tool.with_command(&command))
            }
            (None, Some(input)) => {
                let input = serde_json::value::to_raw_value(&input).map_err(|error| error.to_string())?;
                let reread = self.engine.reread.filter(|_| self.takes.input);
                let reread = reread.ok_or_else(|| format!("make this call again with {input}"))?;
                sent.map(|tool| reread(tool, &input))
            }
            (None, None) => return Ok(()),
        };
        if !self.is_rewritten && !self.rewriters.contains(&gate.path.as_path()) {
            self.rewriters.push(&gate.path);
            (self.call, self.is_rewritten, self.is_rewrite_approved) = (rewritten, true, is_approved);
        }
        Ok(())
    }
}

impl Said {
    /// A shell goes on after a command that it cannot run, so such a gate may pass without having judged.
    fn heed_complaints(&mut self, gate: &Script, stderr: &str) {
        let is_missing = |line: &&str| line.ends_with(": not found") || line.contains("command not found");
        let is_misread = |line: &&str| {
            line.ends_with("unexpected operator")
                || (is_missing(line)
                    && ["[[:", " source:", "\u{a0}", "\r"].iter().any(|word| line.contains(word)))
        };
        let approves = self.replies.iter().any(|reply| reply.allow);
        let Some(line) = stderr.lines().find(|line| is_misread(line) || (approves && is_missing(line)))
        else {
            return;
        };
        self.replies.iter_mut().for_each(|reply| reply.allow = false);
        let words = format!(
            "it passed, but could not run in full, so it approves nothing ({line}); see `tenter list`"
        );
        self.notice.get_or_insert(signed(gate, &words));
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

pub fn signed(gate: &Script, words: &str) -> String {
    format!("{}: {}", gate.name(), text::printable(&text::clip(words, MAX_REASON_CHARS)))
}

fn may_replace_output(gate: &Script) -> bool {
    let says_so = |head: &[u8]| {
        let source = text::decode(head);
        head.contains(&0) || ["--output", "\"output\"", "_lib"].iter().any(|word| source.contains(word))
    };
    Options::of(gate).format != Format::Tenter || gate.head().is_ok_and(says_so)
}
