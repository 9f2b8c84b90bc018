//! Kimi's log of a session: a `wire.jsonl` for the main agent and for each subagent.
//!
//! It has what the hooks of 2.1 leave out: whose turn has ended, and which prompts go along with a
//! new one. Kimi may kill the hook for a tool's result as it starts it, and cuts the output, so
//! results are read here too, at the next message.

use std::collections::HashMap;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::adapter::{Memory, Message, transcripts};
use crate::event::{Report, Tool};
use crate::json::Object;
use crate::os::{files, wait};

pub const MAIN: &str = "main";

/// In the memory: the folder with a sub-folder for each agent.
const FOLDER: &str = "wires";
/// In the memory, before an agent's id: how many bytes of its log have been read for results.
const READ: &str = "read:";
/// In the memory, before an agent's id: the time of its last turn's end that a message was taken
/// for.
const ENDED: &str = "ended:";
/// In the memory, before the id of a call that has passed the gates, until its step has ended.
const ADMITTED: &str = "admitted:";
/// Kimi does not wait for its log to be written before it calls a hook.
const WRITTEN_WITHIN: Duration = Duration::from_secs(2);
const MAX_NEW_BYTES: u64 = 256 << 20;

/// The log shows a blocked call like one that ran and failed, so Tenter must remember which may
/// run.
pub fn admit(call: &Tool, memory: &mut Memory) {
    // Without a log, nothing would take it out again.
    if let Some(id) = call.id.as_ref().filter(|_| memory.contains_key(FOLDER)) {
        memory.insert(format!("{ADMITTED}{id}"), String::new());
    }
}

/// Whether `output` is Kimi's own refusal, by one of its rules or in its dialog.
fn is_refusal(call: &Tool, output: &str) -> bool {
    let says = |how| output.starts_with(&format!("Tool \"{}\" was {how}", call.name));
    says("not run") || says("denied")
}

pub fn home(message: &Message) -> Option<PathBuf> {
    let moved = (message.variable)("KIMI_CODE_HOME").map(PathBuf::from);
    moved.or_else(|| Some(message.home?.join(".kimi-code")))
}

pub struct Wires<'a> {
    pub folder: PathBuf,
    pub memory: &'a mut Memory,
}

impl<'a> Wires<'a> {
    /// Those that an earlier message has found.
    pub fn known(memory: &'a mut Memory) -> Option<Self> {
        Some(Self { folder: memory.get(FOLDER)?.into(), memory })
    }

    pub fn open(message: &Message, memory: &'a mut Memory) -> Option<Self> {
        if memory.contains_key(FOLDER) {
            return Self::known(memory);
        }
        let sessions = home(message)?.join("sessions");
        let session = message.json.string("session_id")?;
        let mut folders = files::paths_in(&sessions).map(|it| it.join(&session).join("agents"));
        let folder = folders.find(|folder| folder.is_dir())?;
        memory.insert(FOLDER.to_owned(), folder.to_string_lossy().into_owned());
        let wires = Self { folder, memory };
        // What a resumed session has done before is no news.
        for (agent, log) in wires.logs() {
            wires.memory.insert(format!("{ENDED}{agent}"), last_turn(&log).1.to_string());
            let length = log.metadata().map_or(0, |file| file.len());
            wires.memory.insert(format!("{READ}{agent}"), length.to_string());
        }
        Some(wires)
    }

    fn logs(&self) -> Vec<(String, PathBuf)> {
        let log = |agent: DirEntry| {
            (agent.file_name().to_string_lossy().into_owned(), agent.path().join("wire.jsonl"))
        };
        files::entries(&self.folder).map(log).collect()
    }

    fn number(&self, key: &str, agent: &str) -> u64 {
        self.memory.get(&format!("{key}{agent}")).and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    /// The agent whose turn has just ended, and its last reply. `is_stop` is false for an error or
    /// an interrupt.
    pub fn turn_end(&mut self, is_stop: bool) -> (String, String) {
        let wanted = if is_stop { Turn::Stopping } else { Turn::Broken };
        let newest = || {
            let turns = self.logs().into_iter().map(|(agent, log)| (last_turn(&log), agent, log));
            let unclaimed = turns.filter(|((turn, time), agent, _)| {
                *turn == wanted && *time > self.number(ENDED, agent)
            });
            unclaimed.map(|((_, time), agent, log)| (time, agent, log)).max()
        };
        let found = wait::until(WRITTEN_WITHIN, Duration::from_millis(5), newest);
        let Some((time, agent, log)) = found else { return (MAIN.to_owned(), String::new()) };
        self.memory.insert(format!("{ENDED}{agent}"), time.to_string());
        let reply = |line: &Object| {
            let message = line.object("message").object("message");
            let parts = message.objects("content").filter_map(|part| part.string("text"));
            (message.text("role") == "assistant").then(|| parts.collect())
        };
        (agent, transcripts::last_of(&log, reply).unwrap_or_default())
    }

    /// Notes that the agent's last turn needs no more reporting.
    pub fn take_end(&mut self, agent: &str) {
        let time = last_turn(&self.folder.join(agent).join("wire.jsonl")).1;
        self.memory.insert(format!("{ENDED}{agent}"), time.to_string());
    }

    /// Each agent that has completed a turn unheard, with its last reply. The main one comes last.
    pub fn unreported_ends(&self) -> Vec<(String, String)> {
        let is_new = |(agent, log): &(String, PathBuf)| {
            let (turn, time) = last_turn(log);
            turn == Turn::Completed && time > self.number(ENDED, agent)
        };
        let with_reply = |(agent, log): (String, PathBuf)| {
            let mut reply = String::new();
            transcripts::last_of(&log, |line| {
                let event = line.object("event");
                reply.insert_str(0, &event.object("part").text("text"));
                (event.text("type") == "step.begin").then_some(())
            });
            (agent, reply)
        };
        let mut ends: Vec<_> = self.logs().into_iter().filter(is_new).map(with_reply).collect();
        ends.sort_by_key(|(agent, _)| agent == MAIN);
        ends
    }

    /// The prompts that no model has got yet, as they were refused. Kimi sends them with the next.
    pub fn kept_prompts(&self) -> Vec<String> {
        let mut kept = Vec::new();
        transcripts::last_of(&self.folder.join(MAIN).join("wire.jsonl"), |line| {
            let (kind, message) = (line.text("type"), line.object("message"));
            if kind == "context.append_message" && message.object("origin").text("kind") == "user" {
                kept.insert(0, message.prose("content"));
            }
            matches!(kind.as_str(), "llm.request" | "context.clear").then_some(())
        });
        kept
    }

    pub fn has_subagents_at_work(&self) -> bool {
        self.logs().iter().any(|(agent, log)| agent != MAIN && last_turn(log).0 == Turn::Running)
    }

    /// The results of the steps that have ended since the last look: of the agent that the message
    /// names, or else of all.
    pub fn new_results(&mut self, message: &Message) -> Vec<Report> {
        let (mut reports, named) = (Vec::new(), message.json.string("agent_id"));
        for (agent, log) in self.logs() {
            if named.as_ref().is_some_and(|named| *named != agent) {
                continue;
            }
            let start = self.number(READ, &agent);
            let bytes =
                files::read_part(&log, |_| start, MAX_NEW_BYTES).map(|it| it.0).unwrap_or_default();
            let (mut calls, mut step, mut at) = (HashMap::new(), Vec::new(), start);
            let lines = bytes.split_inclusive(|byte| *byte == b'\n');
            for line in lines.take_while(|line| line.ends_with(b"\n")) {
                at += line.len() as u64;
                let text = String::from_utf8_lossy(line);
                let entry = Object::salvage(&text).0;
                let event = entry.object("event");
                let id = event.text("toolCallId");
                match event.string("type").unwrap_or_else(|| entry.text("type")).as_str() {
                    "tool.call" => {
                        let call =
                            message.tool(Some(id.clone()), event.text("name"), event.raw("args"));
                        calls.insert(id, Arc::new(call));
                    }
                    "tool.result" => {
                        let result = event.object("result");
                        let (ok, output) = (!result.flag("isError"), result.prose("output"));
                        let is_admitted = self.memory.contains_key(&format!("{ADMITTED}{id}"));
                        let has_run =
                            |call: &&Arc<Tool>| ok || (is_admitted && !is_refusal(call, &output));
                        if let Some(call) = calls.get(&id).filter(has_run) {
                            let tool = Tool { ended: entry.get("time"), ..Tool::clone(call) };
                            let (tool, output) = (tool.into(), output.into());
                            step.push(Report::ToolDone { tool, ok: Some(ok), output });
                        }
                    }
                    "step.end" | "turn.ended" => {
                        reports.append(&mut step);
                        for (id, _) in calls.drain() {
                            self.memory.remove(&format!("{ADMITTED}{id}"));
                        }
                        self.memory.insert(format!("{READ}{agent}"), at.to_string());
                    }
                    _ => {}
                }
            }
        }
        reports
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Running,
    /// The model is done, and the `Stop` hooks are not.
    Stopping,
    Completed,
    /// By an error or an interrupt.
    Broken,
}

/// How an agent's last turn stands, and since which millisecond.
fn last_turn(log: &Path) -> (Turn, u64) {
    let turn = |line: &Object| match line.text("type").as_str() {
        "turn.prompt" | "agent.turn.started" | "llm.request" => Some(Turn::Running),
        "agent.turn.ended" if line.text("outcome") == "done" => Some(Turn::Stopping),
        "turn.ended" if line.text("reason") == "completed" => Some(Turn::Completed),
        "turn.ended" => Some(Turn::Broken),
        _ => None,
    };
    transcripts::last_of(log, |line| Some((turn(line)?, line.get("time")?)))
        .unwrap_or((Turn::Running, 0))
}
