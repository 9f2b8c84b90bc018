//! The command hooks of Claude Code, which other agents speak with differences. Those are data.

mod answer;
mod decode;
mod setup;

use anyhow::Result;
use serde_json::Value;

use crate::adapter::{Decoded, Memory, Message, Origin, Protocol};
use crate::connect::{Entry, Setup, Site, Version};
use crate::event::{Accepts, Answer, Tool};
use crate::json::Object;

pub use decode::origin;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub events: &'static [HookEvent],
    pub quirks: &'static [Quirk],
    /// The variable that names the agent's folder, that folder's default under the home folder, and
    /// the file in it.
    pub user_file: [&'static str; 3],
    pub project_file: &'static str,
    /// Assumed of an agent that is installed but does not tell its version. Without it, nobody asks.
    pub oldest: Option<Version>,
    /// The `decision` that refuses.
    pub block_word: &'static str,
    /// The field that holds a call's new arguments.
    pub rewrite_field: &'static str,
    // An agent replaces these only for what no table can say.
    pub origin: fn(&Object) -> Option<Origin>,
    /// Whether a tool succeeded, and the text that the model gets of it.
    pub result: fn(&Object, &Tool) -> (bool, Option<String>),
    pub decode: fn(&Self, &Message, &mut Memory) -> Decoded,
    pub answer: fn(&Self, &Object, &Answer) -> Value,
    pub entries: fn(&Self, &Site) -> Result<Vec<Entry>>,
}

/// A way in which an agent differs from Claude Code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    CommentsInConfig,
    TimeoutInMilliseconds,
    /// Each handler has a `name`.
    NamesHandlers,
    /// It replaces `$NAME` in a command, even inside single quotes.
    ExpandsVariables,
    /// It forgets its approval of a group that moves.
    ApprovesByPosition,
    /// It runs the same command once for each file that has it.
    CallsEveryEntry,
    /// A tool call is decided by `decision`, like any other event.
    NoPermissionDecision,
    /// It takes new arguments only beside an "allow", which then approves nothing.
    RewriteNeedsAllow,
    /// The reason for blocking a tool's result takes the place of that result.
    BlockReplacesResult,
    /// It does not show the user why a call was refused, and shows a notice in place of other reasons.
    HidesReasons,
}

/// One of the agent's events that Tenter hooks into.
#[derive(Debug, Clone, Copy)]
pub struct HookEvent {
    pub name: &'static str,
    pub meaning: Meaning,
    pub accepts: Accepts,
    /// A version that is known to have it.
    pub since: Version,
    /// Narrows the event, to spare calls that would report nothing.
    pub matcher: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    SessionStart,
    SessionEnd,
    Prompt,
    ToolCall,
    /// A shell command in the text of a skill or a slash command.
    InlineCommand,
    Permission,
    ToolDone,
    ToolFailed,
    Question,
    DialogClosed,
    BeforeCompaction,
    Compacted,
    SubagentStart,
    SubagentStop,
    Stop,
    StopFailure,
    Interrupt,
    /// Only the agent's own `decode` knows.
    Other,
}

pub const fn event(name: &'static str, meaning: Meaning, accepts: Accepts) -> HookEvent {
    HookEvent { name, meaning, accepts, since: Version(0, 0, 0), matcher: None }
}

impl HookEvent {
    pub const fn since(self, major: u32, minor: u32, patch: u32) -> Self {
        Self { since: Version(major, minor, patch), ..self }
    }
}

impl Dialect {
    /// Claude Code's format as it is, at these events and in these files.
    pub const fn new(
        events: &'static [HookEvent],
        user_file: [&'static str; 3],
        project_file: &'static str,
    ) -> Self {
        Self {
            events,
            quirks: &[],
            user_file,
            project_file,
            oldest: None,
            block_word: "block",
            rewrite_field: "updatedInput",
            origin,
            result: |json, _| {
                (!json.object("tool_response").flag("isError"), Some(json.prose("tool_response")))
            },
            decode: Self::plain_decode,
            answer: Self::plain_answer,
            entries: Self::plain_entries,
        }
    }

    fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    /// The event that a message is for.
    pub fn event(&self, json: &Object) -> HookEvent {
        let name = json.text("hook_event_name");
        let known = self.events.iter().find(|event| event.name == name);
        known.copied().unwrap_or(event("", Meaning::Other, Accepts::NOTHING))
    }
}

impl Setup for Dialect {
    fn entries(&self, site: &Site) -> Result<Vec<Entry>> {
        (self.entries)(self, site)
    }
}

impl Protocol for Dialect {
    fn origin(&self, json: &Object) -> Option<Origin> {
        (self.origin)(json)
    }

    fn decode(&self, message: &Message, memory: &mut Memory) -> Decoded {
        (self.decode)(self, message, memory)
    }

    fn answer(&self, json: &Object, answer: &Answer) -> Value {
        (self.answer)(self, json, answer)
    }

    fn events(&self) -> Vec<&'static str> {
        self.events.iter().map(|event| event.name).collect()
    }
}
