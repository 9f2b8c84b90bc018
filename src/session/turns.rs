//! Which events a report fires, and what a verdict does: turns, retries and a start that has not
//! passed.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::MessageInfo;
use super::calls::Calls;
use super::mailbox::push_bounded;
use crate::event::{Decision, Event, Failure, Report, Tool, ToolKind, Verdict};

/// How often an end-of-turn gate is asked in one turn.
pub const MAX_TRIES: u32 = 5;
const MAX_PATHS: usize = 500;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turns {
    life: Life,
    turn: Turn,
    #[serde(flatten)]
    pub calls: Calls,
    subagent_tries: BTreeMap<String, u32>,
    /// This state cannot be saved, so it cannot count tries.
    #[serde(skip)]
    pub is_unsaved: bool,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Life {
    #[default]
    Unseen,
    /// The `session_start` gates have not passed yet.
    #[serde(rename = "held")]
    Starting {
        source: String,
    },
    Open,
    Over,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    tries: u32,
    edited: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    edited_more: bool,
    cancelled: bool,
    /// The digest of the reason with which the agent was just sent back.
    sent_back: Option<String>,
    /// The agent says that a hook has sent it back before.
    #[serde(skip)]
    again: bool,
}

/// What a verdict comes to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Decided(Decision),
    /// A gate failed where the agent cannot be stopped. The user gets this notice.
    Unheeded(String),
    /// An end-of-turn gate failed for the last time. The user gets this notice.
    GaveUp(String),
}

fn digest(reason: &str) -> String {
    crate::text::digest(reason.trim().as_bytes(), 16)
}

impl Turns {
    pub(super) fn without_texts(&self) -> Self {
        Self { life: self.life.clone(), ..Self::default() }
    }

    /// Whether a hook of this session has been heard, and the session has not ended since.
    pub fn is_live(&self) -> bool {
        matches!(self.life, Life::Starting { .. } | Life::Open)
    }

    pub(super) fn is_starting(&self) -> bool {
        matches!(self.life, Life::Starting { .. })
    }

    /// Whether `report` is only a gate's reason that returns as a prompt.
    pub(super) fn is_echo(&mut self, report: &Report) -> bool {
        let Report::Prompt { text } = report else { return false };
        self.turn.sent_back.take().is_some_and(|reason| digest(text) == reason)
    }

    pub fn events(&mut self, report: &Report, subagent: Option<&str>) -> Vec<Event> {
        match report {
            Report::Started { source } => vec![self.start(source)],
            Report::Cleared => vec![Event::SessionClear {}],
            Report::Ended { reason } => match std::mem::replace(&mut self.life, Life::Over) {
                Life::Over => Vec::new(),
                _ => vec![Event::SessionEnd { reason: reason.clone() }],
            },
            Report::Prompt { text } => self.prompt(text),
            Report::Working => {
                self.turn.cancelled = false;
                Vec::new()
            }
            Report::ToolCall(tool) => self.tool_call(tool, subagent),
            Report::Permission(tool) => vec![Event::PermissionRequest { tool: tool.clone() }],
            Report::ToolDone { tool, ok, output } => {
                self.calls.end(tool, subagent);
                self.tool_done(tool, *ok != Some(false));
                vec![Event::ToolResult { tool: tool.clone(), ok: *ok, output: output.clone() }]
            }
            Report::Reply { message } => vec![Event::ApiResponse { message: message.clone() }],
            Report::ApiFailed { error, fatal } => {
                if *fatal && subagent.is_none() {
                    self.turn = Turn::default();
                }
                vec![Event::ApiError { error: error.clone() }]
            }
            Report::SubagentStopped { message } => {
                let attempt =
                    self.subagent_tries.get(subagent.unwrap_or_default()).unwrap_or(&0) + 1;
                vec![Event::SubagentComplete { message: message.clone(), attempt }]
            }
            Report::Stop { message, again } => vec![self.stop(message, *again)],
            Report::Interrupted if subagent.is_some() || self.turn.cancelled => Vec::new(),
            Report::Interrupted => {
                self.turn = Turn { cancelled: true, ..Turn::default() };
                vec![Event::AgentCancelled {}]
            }
            Report::Compacted { trigger } => vec![Event::Compact { trigger: trigger.clone() }],
            Report::Question { .. }
            | Report::DialogClosed
            | Report::Awaiting { .. }
            | Report::RequestClosed { .. }
            | Report::SubagentStarted
            | Report::Waiting => Vec::new(),
        }
    }

    /// The session refuses prompts from before its gates run, so that a crash in between passes
    /// nothing.
    fn start(&mut self, source: &str) -> Event {
        let life = Life::Starting { source: source.to_owned() };
        *self = Self { life, is_unsaved: self.is_unsaved, ..Self::default() };
        Event::SessionStart { source: source.to_owned() }
    }

    fn prompt(&mut self, text: &str) -> Vec<Event> {
        let start = match self.life.clone() {
            Life::Open => None,
            Life::Starting { source } => Some(self.start(&source)),
            // Some agents announce only new sessions.
            Life::Unseen | Life::Over => Some(self.start("resume")),
        };
        self.turn.tries = 0;
        self.turn.cancelled = false;
        let prompt = [Event::UserMessage { prompt: text.to_owned() }, Event::AgentRunStart {}];
        start.into_iter().chain(prompt).collect()
    }

    fn tool_call(&mut self, tool: &Arc<Tool>, subagent: Option<&str>) -> Vec<Event> {
        self.calls.begin(tool, subagent);
        self.turn.cancelled &= subagent.is_some();
        let mcp = (tool.kind == ToolKind::Mcp).then(|| Event::McpCall { tool: tool.clone() });
        std::iter::once(Event::ToolUse { tool: tool.clone() }).chain(mcp).collect()
    }

    fn tool_done(&mut self, tool: &Tool, ok: bool) {
        if ok && tool.kind == ToolKind::Edit {
            for path in &tool.paths {
                let is_full = self.turn.edited.len() == MAX_PATHS;
                self.turn.edited_more |=
                    push_bounded(&mut self.turn.edited, path.clone(), MAX_PATHS) && is_full;
            }
        }
    }

    fn stop(&mut self, message: &str, again: bool) -> Event {
        self.turn.cancelled = false;
        self.turn.again = again;
        self.turn.tries = if again && self.is_unsaved { MAX_TRIES } else { self.turn.tries + 1 };
        let cut = match (self.turn.edited_more, self.is_unsaved) {
            (true, _) => Some("only the latest 500 paths are kept"),
            (_, true) => Some("the session's state could not be kept"),
            _ => None,
        };
        let unsure = cut.map(|why| format!("its list of paths was cut: {why}"));
        let (paths, attempt) = (self.turn.edited.clone(), self.turn.tries);
        Event::AgentComplete { message: message.to_owned(), paths, attempt, unsure }
    }

    pub fn decide(&mut self, event: &Event, verdict: &Verdict, info: &MessageInfo) -> Effect {
        if let Some(failure) = &verdict.failure {
            return self.refuse(event, failure, info);
        }
        match event {
            Event::SessionStart { .. } if self.is_live() => self.life = Life::Open,
            Event::AgentComplete { .. } => {
                self.turn = Turn::default();
                self.calls.end_all_of(None);
            }
            Event::SubagentComplete { .. } => {
                self.subagent_tries.remove(info.subagent.unwrap_or_default());
                self.calls.end_all_of(info.subagent.or(Some("")));
            }
            Event::ToolUse { tool } | Event::McpCall { tool } => {
                let tool = verdict.rewritten.as_ref().unwrap_or(tool);
                return Effect::Decided(self.admit(tool, verdict, info));
            }
            Event::PermissionRequest { tool } => {
                return Effect::Decided(self.approve(tool, verdict, info));
            }
            _ => {}
        }
        Effect::Decided(Decision::Pass)
    }

    fn admit(&mut self, tool: &Tool, verdict: &Verdict, info: &MessageInfo) -> Decision {
        let ask = verdict.ask.as_ref().map(|ask| ask.reason.as_str());
        if ask.is_some() || verdict.allow {
            self.calls.note(tool, info.subagent, ask);
        }
        match ask {
            Some(reason) => Decision::Ask(reason.to_owned()),
            None if verdict.allow && info.accepts.allow => Decision::Allow,
            None => Decision::Pass,
        }
    }

    /// The dialog is skipped only if some gate allowed this call and none asked about it.
    fn approve(&self, tool: &Tool, verdict: &Verdict, info: &MessageInfo) -> Decision {
        // Where nothing could be stored, an ask may have been lost.
        let asked = verdict.ask.is_some()
            || self.is_unsaved
            || self.calls.may_be_asked(tool, info.subagent);
        let allowed = verdict.allow || self.calls.is_allowed(tool, info.subagent);
        if allowed && !asked && info.accepts.allow { Decision::Allow } else { Decision::Pass }
    }

    fn refuse(&mut self, event: &Event, failure: &Failure, info: &MessageInfo) -> Effect {
        let reason = &failure.reason;
        event.tool().into_iter().for_each(|tool| self.calls.forget_plain(tool));
        let heeded = info.accepts.block && event.steers_agent();
        let gave_up =
            || Effect::GaveUp(format!("Tenter gave up after {MAX_TRIES} tries. {reason}"));
        // A full disk shows only when the count of tries is saved, which is after it was made.
        let uncounted = self.is_unsaved && self.turn.again;
        match event {
            Event::AgentComplete { attempt, .. }
                if heeded && *attempt < MAX_TRIES && !uncounted =>
            {
                self.turn.sent_back = Some(digest(reason));
            }
            Event::AgentComplete { .. } => {
                self.turn = Turn::default();
                return if heeded { gave_up() } else { Effect::GaveUp(reason.clone()) };
            }
            Event::SubagentComplete { .. } if heeded => {
                let id = info.subagent.unwrap_or_default();
                let tries = self.subagent_tries.remove(id).unwrap_or(0) + 1;
                if tries >= MAX_TRIES || self.is_unsaved {
                    return gave_up();
                }
                self.subagent_tries.insert(id.to_owned(), tries);
            }
            Event::SessionStart { .. } if !heeded => {
                let notice = format!("Prompts are refused until this passes. {reason}");
                return Effect::Unheeded(notice);
            }
            _ if !heeded => return Effect::Unheeded(reason.clone()),
            _ => {}
        }
        Effect::Decided(Decision::Block(reason.clone()))
    }
}
