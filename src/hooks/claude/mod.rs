//! `format=claude`: the input and the rules of Claude Code's hooks, under any agent. No I/O.

mod input;
mod matcher;
mod output;
mod tools;

use strum::IntoEnumIterator;

pub use input::Input;
pub use matcher::Matcher;
pub use output::{Ran, ScriptAnswer};

/// The events of Claude Code that Tenter can stand in for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(strum::EnumIter, strum::EnumString, strum::IntoStaticStr)]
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

impl ClaudeEvent {
    /// The event that a script in `folder` is run for: the one that it names, else the first that
    /// fits.
    pub fn in_folder(folder: &str, named: Option<Self>) -> Option<Self> {
        Self::iter().find(|event| {
            event.folders().contains(&folder) && named.is_none_or(|named| named == *event)
        })
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The folders whose events bring it about.
    pub fn folders(self) -> &'static [&'static str] {
        match self {
            Self::PreToolUse => &["tool_use", "mcp_call"],
            Self::PermissionRequest => &["permission_request"],
            Self::PostToolUse | Self::PostToolUseFailure => &["tool_result"],
            Self::UserPromptSubmit => &["user_message"],
            Self::Stop => &["agent_complete"],
            Self::SubagentStop => &["subagent_complete"],
            Self::StopFailure => &["api_error"],
            Self::Interrupt => &["agent_cancelled"],
            Self::PostCompact => &["compact"],
            Self::SessionStart => &["session_start", "compact"],
            Self::SessionEnd => &["session_end"],
        }
    }

    /// Claude Code ignores the matchers of the other events.
    pub fn takes_matcher(self) -> bool {
        !matches!(self, Self::UserPromptSubmit | Self::Stop | Self::Interrupt)
    }
}
