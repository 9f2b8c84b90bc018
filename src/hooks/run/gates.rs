//! Runs an event's gates and adds up what they say.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use super::arguments::Arguments;
use super::job::{self, Job, MAX_REASON_CHARS};
use super::log::Log;
use super::reply::{self, Reply};
use super::{Payload, Plan, Runner, claude_script, filter, payload};
use crate::config::Env;
use crate::event::{Accepts, Event, Failure, Run, Tool, Verdict, merge_fields};
use crate::facts::filter::Cover;
use crate::hooks::claude::Input;
use crate::hooks::tree::options::Format;
use crate::hooks::tree::script::Script;
use crate::os::lifeline::Lifeline;
use crate::os::scratch::Scratch;
use crate::text;

/// Ends the reason of a block that stands in for an ask.
const CANNOT_ASK: &str = "(this needs the user's confirmation, which cannot be asked for here)";

impl Runner<'_> {
    /// Runs the gates one after another, until one fails or `deadline` passes. All judge the call
    /// again after each rewrite, until none has another to make.
    pub fn run_gates(
        &self,
        plan: &Plan,
        payload: &Payload,
        accepts: Accepts,
        deadline: Instant,
    ) -> (Verdict, Vec<Run>) {
        if plan.fault.is_some() || plan.gates.is_empty() {
            return (Verdict { failure: plan.fault.clone(), ..Verdict::default() }, Vec::new());
        }
        let mut gates = Gates {
            runner: self,
            scripts: &plan.gates,
            accepts,
            deadline,
            verdict: Verdict::default(),
            call: None,
            approved: Cover::Nothing,
            is_rewritten: false,
            is_rewrite_approved: false,
            rewriters: Vec::new(),
            runs: Vec::new(),
        };
        let event = plan.described.as_ref().unwrap_or(payload.event);
        loop {
            gates.verdict.failure = gates.ask_all(payload, event).err();
            if gates.verdict.failure.is_some() {
                gates.verdict.rewritten = None;
            }
            let is_rewritten =
                std::mem::take(&mut gates.is_rewritten) && gates.verdict.failure.is_none();
            let Some(call) = gates.call.as_ref().filter(|_| is_rewritten) else {
                return (gates.verdict, gates.runs);
            };
            gates.verdict.rewritten = Some(self.describe_for(plan, call, payload).into());
            // An approval of the old call is none of the new one.
            (gates.verdict.allow, gates.approved) = (gates.is_rewrite_approved, Cover::Nothing);
        }
    }
}

struct Gates<'a> {
    runner: &'a Runner<'a>,
    scripts: &'a [Script],
    accepts: Accepts,
    deadline: Instant,
    verdict: Verdict,
    /// The call with all rewrites so far, and without the facts that follow from its line.
    call: Option<Tool>,
    /// A gate has rewritten the call in this round. Any other gets its turn in the next.
    is_rewritten: bool,
    /// What the approvals of this round add up to.
    approved: Cover,
    /// In Claude Code's format, an approval beside new arguments is meant for those.
    is_rewrite_approved: bool,
    /// Each gate rewrites once, or one that adds a prefix would never end.
    rewriters: Vec<&'a Path>,
    runs: Vec<Run>,
}

/// What a round's gates share. It is made for the first one that runs.
struct Round {
    arguments: Arguments,
    payload: Scratch,
    lifeline: Lifeline,
    log: Log,
}

/// What one run of a gate said.
#[derive(Default)]
pub struct GateResult {
    pub replies: Vec<Reply>,
    pub failure: Option<Failure>,
    pub notice: Option<String>,
}

impl Round {
    fn new(env: &Env, gate: &Script, payload: &Payload) -> io::Result<Self> {
        let (arguments, mut file) = (Arguments::new(env, payload), Scratch::new()?);
        let mut out = BufWriter::new(&mut file);
        payload.write(true, &mut out).and_then(|()| out.flush())?;
        drop(out);
        let log = Log::open(env, gate, &arguments);
        Ok(Self { arguments, payload: file, lifeline: Lifeline::new()?, log })
    }
}

impl<'a> Gates<'a> {
    /// `event` is that of `first`, with its facts.
    fn ask_all(&mut self, first: &Payload, event: &Event) -> Result<(), Failure> {
        let (mut round, mut outcome) = (None, Ok::<(), Failure>(()));
        for gate in self.scripts {
            // A failed gate does not keep the output from the model, so a later one must still get
            // to hide it.
            let runs_anyway =
                || matches!(event, Event::ToolResult { .. }) && may_replace_output(gate);
            if outcome.is_err() && !runs_anyway() {
                self.runs.push(Run::skipped(gate, "an earlier gate failed"));
                continue;
            }
            let (event, output) =
                (payload::after(event, &self.verdict), self.verdict.output.clone());
            let sent = first.tool().map(AsRef::as_ref);
            outcome = match (
                outcome,
                self.ask(gate, &first.about(&event, &self.verdict), sent, &mut round),
            ) {
                (Err(earlier), Err(Failure { reason, .. })) => {
                    Err(Failure { reason: format!("{}\n{reason}", earlier.reason), ..earlier })
                }
                (earlier, later) => earlier.and(later),
            };
            if output != self.verdict.output {
                round = None;
            }
        }
        if outcome.is_ok() && self.verdict.ask.is_none() {
            let event = payload::after(event, &self.verdict);
            self.approve_the_rest(&first.about(&event, &self.verdict), &mut round);
        }
        self.verdict.allow |= self.approved == Cover::All;
        let in_vain =
            self.runs.iter_mut().filter(|run| run.notes.iter().any(|note| note == "allow"));
        for run in in_vain.filter(|_| !self.verdict.allow && !self.is_rewritten) {
            run.notes
                .push("which does not count: the approvals do not cover the whole call".to_owned());
        }
        outcome
    }

    /// Where some commands of a line are approved and the others only read, the gates with
    /// `only-reads` are asked about those. Nothing but their approval counts.
    fn approve_the_rest(&mut self, payload: &Payload, round: &mut Option<Round>) {
        let gates = self
            .scripts
            .iter()
            .filter(|it| it.options().filters.only_reads && !it.options().on_trial);
        for gate in gates {
            let is_open = matches!(self.approved, Cover::Commands(_));
            let Some(inputs) =
                is_open.then(|| filter::inputs_for_a_part(self.runner, gate, payload)).flatten()
            else {
                continue;
            };
            let sum = self.approved.clone().and(inputs.cover);
            if sum == Cover::All {
                self.runs.retain(|run| !run.is_filtered_out() || run.script != gate.label());
                let result = self.run(gate, (None, &inputs.variables), payload, round);
                if result
                    .is_ok_and(|it| it.failure.is_none() && it.replies.iter().any(|it| it.allow))
                {
                    self.approved = sum;
                }
            }
        }
    }

    /// `sent` is the call as the agent sent it.
    fn ask(
        &mut self,
        gate: &'a Script,
        payload: &Payload,
        sent: Option<&Tool>,
        round: &mut Option<Round>,
    ) -> Result<(), Failure> {
        let inputs = match filter::inputs(self.runner, gate, payload) {
            Ok(inputs) => inputs,
            Err(skip) => {
                self.runs.push(Run::of(gate, skip));
                return Ok(());
            }
        };
        let mut approvals = 0;
        for input in &inputs.each {
            let mut result = self
                .run(gate, (input.as_ref(), &inputs.variables), payload, round)
                .unwrap_or_else(|cause| {
                    let failure =
                        job::failure(gate, None, &format!("Tenter could not ask it: {cause}"));
                    GateResult { failure: Some(failure), ..GateResult::default() }
                });
            if gate.options().on_trial && !self.runner.ends_trials {
                result = result.on_trial(gate);
            }
            self.verdict
                .notices
                .extend(result.notice.filter(|notice| !self.verdict.notices.contains(notice)));
            approvals += usize::from(result.replies.iter().any(|reply| reply.allow));
            // Every reply is taken, so that one which blocks does not cost a later one its output.
            let mut taken = Ok(());
            for reply in result.replies {
                taken = taken.and(self.take(gate, reply, payload.event.name(), sent));
            }
            result.failure.map_or(taken.map_err(|why| job::failure(gate, Some(0), &why)), Err)?;
        }
        // An approval of one file is none of the whole patch.
        if approvals == inputs.parts {
            self.approved = std::mem::take(&mut self.approved).and(inputs.cover);
        }
        Ok(())
    }

    fn run(
        &mut self,
        gate: &Script,
        (input, variables): (Option<&Input>, &[(String, String)]),
        payload: &Payload,
        round: &mut Option<Round>,
    ) -> io::Result<GateResult> {
        let Round { arguments, payload, lifeline, log } = match round {
            Some(round) => round,
            None => round.insert(Round::new(self.runner.env, gate, payload)?),
        };
        // A script in Claude's format has the whole call on stdin, and reads nothing else.
        if let Some(cause) = arguments.unfit_for(gate, variables).filter(|_| input.is_none()) {
            return Err(io::Error::other(cause));
        }
        if !log.serves(gate) {
            *log = Log::open(self.runner.env, gate, arguments);
        }
        // A file for each gate, so that a child left behind by one cannot answer for the next.
        let replies = Scratch::for_a_script()?;
        let job = Job {
            script: gate,
            arguments,
            payload,
            log,
            claude_input: input.map(|input| input.message.as_str()),
            variables,
            gate: Some((replies.path(), self.deadline)),
        };
        let mut run = job.run(self.runner.env, Some(lifeline));
        let mut result = match input {
            Some(input) => claude_script::result(self.runner.env, &job, input, &run, self.accepts),
            None => GateResult { failure: run.failure(gate), ..GateResult::default() },
        };
        match reply::read(&replies) {
            Ok(replies) => result.replies.extend(replies),
            Err(why) => {
                result.failure.get_or_insert(job::failure(gate, run.exit_code(), &why));
            }
        }
        if result.failure.is_none() {
            result.check_stderr(gate, &run.stderr);
        }
        let blocks_quietly = result.failure.is_some() && run.exit_code() == Some(0);
        let notes = reply::kinds(&result.replies).chain(blocks_quietly.then_some("block"));
        run.notes
            .extend(notes.chain(gate.options().on_trial.then_some("on trial")).map(str::to_owned));
        self.runs.push(run);
        Ok(result)
    }

    fn take(
        &mut self,
        gate: &'a Script,
        reply: Reply,
        event: &str,
        sent: Option<&Tool>,
    ) -> Result<(), String> {
        if let Some(context) = reply
            .context
            .filter(|text| !text.trim().is_empty() && !self.verdict.context.contains(text))
        {
            self.verdict.context.push(context);
        }
        self.verdict.notices.extend(reply.notice.map(|notice| signed(gate, &notice)));
        merge_fields(&mut self.verdict.claude_fields, reply.claude_fields);
        if let Some(output) = reply.output {
            if event != "tool_result" {
                return Err("an output can be replaced only at `tool_result`".to_owned());
            }
            if !self.accepts.output {
                let notice =
                    "this agent cannot replace this tool's output, so the model got it as it was";
                self.verdict.notices.push(signed(gate, notice));
            }
            self.verdict.output = Some(output.into());
        }
        if let Some(reason) = reply.ask {
            let can_ask = event == "permission_request"
                || (matches!(event, "tool_use" | "mcp_call")
                    && (self.accepts.ask || (self.runner.holds_asks)()));
            if !can_ask {
                self.verdict.could_not_ask = true;
                return Err(format!("{reason} {CANNOT_ASK}"));
            }
            match &mut self.verdict.ask {
                // One yes answers them all, so the user must see each reason.
                Some(first) if !first.reason.contains(&signed(gate, &reason)) => {
                    first.reason = format!("{}\n{}", first.reason, signed(gate, &reason));
                }
                ask => drop(ask.get_or_insert_with(|| job::failure(gate, Some(0), &reason))),
            }
        }
        let is_approved = reply.allow && reply.input.is_some();
        // What the gates of this round were shown.
        let shown = self.verdict.rewritten.as_deref().or(sent);
        let rewritten = match (reply.command, reply.input) {
            (Some(command), _) => {
                let old =
                    shown.and_then(|tool| tool.command.as_ref()).filter(|_| event == "tool_use");
                if command
                    == *old.ok_or(
                        "a command can be rewritten only at the `tool_use` of a shell tool",
                    )?
                {
                    return Ok(());
                }
                if !self.accepts.rewrite {
                    return Err(format!(
                        "this agent cannot rewrite a command; run this instead: {command}"
                    ));
                }
                self.call.as_ref().or(sent).map(|tool| tool.with_command(&command))
            }
            (None, Some(input)) => {
                let input =
                    serde_json::value::to_raw_value(&input).map_err(|error| error.to_string())?;
                let reread = self.runner.reread.filter(|_| self.accepts.input);
                let reread = reread.ok_or_else(|| format!("make this call again with {input}"))?;
                sent.map(|tool| reread(tool, &input))
            }
            (None, None) => return Ok(()),
        };
        if !self.is_rewritten && !self.rewriters.contains(&gate.path.as_path()) {
            self.rewriters.push(&gate.path);
            (self.call, self.is_rewritten, self.is_rewrite_approved) =
                (rewritten, true, is_approved);
        }
        Ok(())
    }
}

impl GateResult {
    /// A shell goes on after a command that it cannot run, so such a gate may pass without having
    /// judged.
    fn check_stderr(&mut self, gate: &Script, stderr: &str) {
        let is_missing =
            |line: &&str| line.ends_with(": not found") || line.contains("command not found");
        let is_misread = |line: &&str| {
            line.ends_with("unexpected operator")
                || (is_missing(line)
                    && ["[[:", " source:", "\u{a0}", "\r"].iter().any(|word| line.contains(word)))
        };
        let approves = self.replies.iter().any(|reply| reply.allow);
        let Some(line) =
            stderr.lines().find(|line| is_misread(line) || (approves && is_missing(line)))
        else {
            return;
        };
        self.replies.iter_mut().for_each(|reply| reply.allow = false);
        let words = format!(
            "it exited with 0, but a part of it failed to run, so its approval does not count \
             ({line}); see `tenter list`"
        );
        self.notice.get_or_insert(signed(gate, &words));
    }

    /// An objection becomes a notice, and of the replies only context and notices count.
    fn on_trial(self, gate: &Script) -> Self {
        let asked = self
            .replies
            .iter()
            .find_map(|reply| reply.ask.as_ref())
            .map(|reason| signed(gate, reason));
        let objection = self.failure.map(|failure| failure.reason).or(asked);
        let only_context = |reply: Reply| Reply {
            context: reply.context,
            notice: reply.notice,
            ..Reply::default()
        };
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
    gate.options().format != Format::Tenter
        || gate.may_use(&["--output", "--hide-secrets", "\"output\"", "_lib"])
}
