//! The vocabulary: what agents report, what scripts see, and what they answer. No I/O.

mod call_text;
mod catalog;
mod facts;
mod read;
mod report;
mod request;
mod run;
mod status;
mod time;
mod tool;
mod verdict;

use std::sync::Arc;

use serde::Serialize;

pub use call_text::call_text;
pub use catalog::{CATALOG, EventInfo, check_name, info};
pub use facts::{
    ChangedLines, Effect, Facts, GitQuery, Invocation, Loss, Reach, Spelling, Stash, Use,
};
pub use report::{Accepts, Report};
pub use request::{Choice, Question, Request, RequestKind, Route};
pub use run::{Mode, Run, RunResult};
pub use status::{Evidence, Look, Source, State, Status};
pub use time::Time;
pub use tool::{Files, Lookup, ShellFacts, Tool, ToolKind, WindowsShell};
pub use verdict::{Answer, Decision, Failure, GateId, Verdict, merge_fields};

/// An event as scripts see it. It serialises to the payload's event-specific fields.
#[derive(Debug, Clone, Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
#[strum(serialize_all = "snake_case")]
#[rustfmt::skip]
pub enum Event {
    SessionStart { source: String },
    SessionEnd { reason: String },
    SessionClear {},
    UserMessage { prompt: String },
    AgentRunStart {},
    ToolUse { tool: Arc<Tool> },
    McpCall { tool: Arc<Tool> },
    PermissionRequest { tool: Arc<Tool> },
    ToolResult { tool: Arc<Tool>, ok: Option<bool>, output: Arc<String> },
    ApiResponse { message: String },
    ApiError { error: String },
    SubagentComplete { message: String, attempt: u32 },
    AgentComplete {
        message: String,
        paths: Vec<String>,
        attempt: u32,
        /// Why `paths` may lack some.
        #[serde(skip_serializing_if = "Option::is_none")]
        unsure: Option<String>,
    },
    AgentCancelled {},
    AgentIdle { reason: Option<&'static str> },
    Compact { trigger: String },
    HookFailed {
        failed_event: String,
        hook: String,
        exit_code: Option<i32>,
        reason: String,
        tool: Option<Arc<Tool>>,
    },
    StatusChange {
        from: Option<Status>,
        status: Status,
        reason: Option<&'static str>,
        detail: String,
    },
    Alert(Alert),
    /// An event of the user's own, or one emitted with data of the user's own.
    Named {
        #[serde(skip)]
        name: String,
    },
}

#[derive(Debug, Clone, Serialize)]
pub struct Alert {
    pub title: String,
    pub body: String,
    pub status: Status,
    pub reason: Option<&'static str>,
    pub host: String,
    pub branch: Option<String>,
    pub pane: Option<String>,
    pub request: Option<Box<Request>>,
}

impl Event {
    pub fn name(&self) -> &str {
        if let Self::Named { name } = self { name } else { self.into() }
    }

    pub fn tool(&self) -> Option<&Arc<Tool>> {
        match self {
            Self::ToolUse { tool }
            | Self::McpCall { tool }
            | Self::PermissionRequest { tool }
            | Self::ToolResult { tool, .. } => Some(tool),
            Self::HookFailed { tool, .. } => tool.as_ref(),
            _ => None,
        }
    }

    pub fn status(&self) -> Option<Status> {
        match self {
            Self::StatusChange { status, .. } | Self::Alert(Alert { status, .. }) => Some(*status),
            _ => None,
        }
    }

    /// A step on a prompt's way to the model.
    pub fn admits_prompt(&self) -> bool {
        matches!(
            self,
            Self::SessionStart { .. } | Self::UserMessage { .. } | Self::AgentRunStart {}
        )
    }

    /// A step on a tool call's way to being run.
    pub fn admits_tool(&self) -> bool {
        matches!(self, Self::ToolUse { .. } | Self::McpCall { .. } | Self::PermissionRequest { .. })
    }

    /// Whether a failed gate changes what the agent does next, given an agent that listens.
    pub fn steers_agent(&self) -> bool {
        self.admits_prompt()
            || self.admits_tool()
            || matches!(
                self,
                Self::ToolResult { .. }
                    | Self::SubagentComplete { .. }
                    | Self::AgentComplete { .. }
            )
    }
}

/// In what an adapter remembers of a session: an editor drives it.
pub const IN_EDITOR: &str = "editor";
