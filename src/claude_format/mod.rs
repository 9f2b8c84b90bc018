//! `format=claude`: the input and the rules of Claude Code's hooks, under any agent. No I/O.

mod input;
mod matcher;
mod output;
pub mod response;
mod schema;
mod tools;

pub use input::{Input, Scene};
pub use matcher::Matcher;
pub use output::{Ran, Reading};
pub use schema::{SPECIFIC, remove_unknown};

/// The events of Claude Code that Tenter can stand in for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClaudeEvent {
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    PostToolUseFailure,
    UserPromptSubmit,
    Stop,
    SubagentStop,
    StopFailure,
    Interrupt,
    PostCompact,
    SessionStart,
    SessionEnd,
}

/// Each with its name and the folders whose events bring it about. A script that names no event
/// gets the first that lists its folder.
const EVENTS: [(ClaudeEvent, &str, &[&str]); 12] = [
    (ClaudeEvent::PreToolUse, "PreToolUse", &["tool_use", "mcp_call"]),
    (ClaudeEvent::PermissionRequest, "PermissionRequest", &["permission_request"]),
    (ClaudeEvent::PostToolUse, "PostToolUse", &["tool_result"]),
    (ClaudeEvent::PostToolUseFailure, "PostToolUseFailure", &["tool_result"]),
    (ClaudeEvent::UserPromptSubmit, "UserPromptSubmit", &["user_message"]),
    (ClaudeEvent::Stop, "Stop", &["agent_complete"]),
    (ClaudeEvent::SubagentStop, "SubagentStop", &["subagent_complete"]),
    (ClaudeEvent::StopFailure, "StopFailure", &["api_error"]),
    (ClaudeEvent::Interrupt, "Interrupt", &["agent_cancelled"]),
    (ClaudeEvent::PostCompact, "PostCompact", &["compact"]),
    (ClaudeEvent::SessionStart, "SessionStart", &["session_start", "compact"]),
    (ClaudeEvent::SessionEnd, "SessionEnd", &["session_end"]),
];

impl ClaudeEvent {
    pub fn parse(name: &str) -> Option<Self> {
        EVENTS.iter().find(|(_, known, _)| *known == name).map(|(event, ..)| *event)
    }

    /// The event that a script in `folder` is run for, if any.
    pub fn in_folder(folder: &str, named: Option<Self>) -> Option<Self> {
        let events = EVENTS.iter().filter(|(.., folders)| folders.contains(&folder));
        events.map(|(event, ..)| *event).find(|event| named.is_none_or(|named| named == *event))
    }

    pub fn name(self) -> &'static str {
        EVENTS[self as usize].1
    }

    pub fn folders(self) -> &'static [&'static str] {
        EVENTS[self as usize].2
    }

    /// Claude Code ignores the matchers of the other events.
    pub fn takes_matcher(self) -> bool {
        !matches!(self, Self::UserPromptSubmit | Self::Stop | Self::Interrupt)
    }
}
