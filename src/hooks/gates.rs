//! Runs an event's gates and adds up what they say.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::time::Instant;

use super::call::{self, Call};
use super::lifeline::Lifeline;
use super::log::Log;
use super::reply::{self, Reply};
use super::run::{self, Leash, MAX_REASON_CHARS, Run};
use super::scratch::Scratch;
use super::{Occasion, Script, payload};
use crate::config::Env;
use crate::event::{Failure, Takes, Verdict};
use crate::text;

pub fn judge(
    env: &Env,
    gates: &[Script],
    occasion: &Occasion,
    takes: Takes,
    deadline: Instant,
) -> (Verdict, Vec<Run>) {
    let mut panel =
        Panel { env, gates, takes, deadline, verdict: Verdict::default(), rewrite: None, runs: Vec::new() };
    let outcome = panel.round(occasion).and_then(|()| {
        let (Some(command), Some(tool)) = (panel.rewrite.clone(), occasion.tool()) else { return Ok(()) };
        let tool = Arc::new(tool.with_command(&command));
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
    gates: &'a [Script],
    takes: Takes,
    deadline: Instant,
    verdict: Verdict,
    /// The first rewrite. Later ones are passed over, or a gate that adds a prefix would never end.
    rewrite: Option<String>,
    runs: Vec<Run>,
}

impl Panel<'_> {
    fn round(&mut self, occasion: &Occasion) -> Result<(), Failure> {
        let gates = self.gates;
        let cannot_ask =
            |gate, cause: &str| run::failure(gate, None, &format!("Tenter could not ask it: {cause}"));
        let project = call::project_of(occasion);
        let call = Call::new(self.env, occasion, &project);
        if let Some(cause) = &call.unfit {
            return Err(cannot_ask(&gates[0], cause));
        }
        let prepare = || -> io::Result<_> {
            let mut payload = Scratch::new()?;
            let mut out = BufWriter::new(&mut payload);
            occasion.write(&project, true, &mut out)?;
            out.flush()?;
            drop(out);
            Ok((payload, Lifeline::new()?))
        };
        let (payload, mut lifeline) = prepare().map_err(|error| cannot_ask(&gates[0], &error.to_string()))?;
        let mut log = Log::open(self.env, &gates[0], call.session.as_deref());
        for (index, gate) in gates.iter().enumerate() {
            if !log.serves(gate) {
                log = Log::open(self.env, gate, call.session.as_deref());
            }
            // A file for each gate, so that a child left behind by one cannot answer for the next.
            let replies = Scratch::new().map_err(|error| cannot_ask(gate, &error.to_string()))?;
            let leash = Leash { deadline: self.deadline, reply: replies.path(), lifeline: &mut lifeline };
            let mut run = run::run(self.env, gate, &call, &payload, &log, Some(leash));
            let heard = self.hear(gate, &replies, occasion, &mut run);
            let failure =
                run.failure(gate).or(heard.err().map(|why| run::failure(gate, run.exit_code, &why)));
            self.runs.push(run);
            if let Some(failure) = failure {
                self.runs.extend(
                    gates[index + 1..].iter().map(|gate| Run::skipped(gate, "an earlier gate failed")),
                );
                return Err(failure);
            }
        }
        Ok(())
    }

    fn hear(
        &mut self,
        gate: &Script,
        replies: &Scratch,
        occasion: &Occasion,
        run: &mut Run,
    ) -> Result<(), String> {
        let unreadable = |error: io::Error| format!("its reply cannot be read: {error}");
        match replies.len().map_err(unreadable)? {
            0 => return Ok(()),
            length if length > reply::MAX_BYTES => {
                return Err("its reply is over the limit of 1 MiB".to_owned());
            }
            _ => {}
        }
        for reply in reply::parse(&std::fs::read(replies.path()).map_err(unreadable)?)? {
            let said = [
                ("context", reply.context.is_some()),
                ("ask", reply.ask.is_some()),
                ("allow", reply.allow),
                ("command", reply.command.is_some()),
            ];
            for (word, _) in said.into_iter().filter(|(_, said)| *said) {
                if !run.result.contains(word) {
                    run.result = format!("{}, {word}", run.result);
                }
            }
            self.take(gate, reply, occasion)?;
        }
        Ok(())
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
            let reason =
                format!("{}: {}", gate.name(), text::printable(&text::clip(&reason, MAX_REASON_CHARS)));
            self.verdict.ask.get_or_insert(reason);
        }
        self.verdict.allow |= reply.allow;
        if let Some(command) = reply.command {
            let old = occasion.tool().and_then(|tool| tool.command.as_ref()).filter(|_| event == "tool_use");
            let old = old.ok_or("`reply --command` works only on the `tool_use` of a shell tool")?;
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
