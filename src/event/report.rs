use std::sync::Arc;
use std::time::Duration;

use super::{Route, Tool};

/// One fact that an agent reported. The session decides which events follow from it.
#[derive(Debug, Clone)]
#[rustfmt::skip]
pub enum Report {
    Started { source: String },
    /// The conversation was wiped. Comes before the new session's `Started`.
    Cleared,
    Ended { reason: String },
    /// The user sent a prompt.
    Prompt { text: String },
    /// The agent is at work, with no prompt from the user to show for it.
    Working,
    ToolCall(Arc<Tool>),
    Permission(Arc<Tool>),
    /// A dialog opened that is not a call of a question tool.
    Question { detail: String },
    DialogClosed,
    /// A plugin waits for the user's choice on this request.
    Awaiting { request: String },
    /// The user has answered it in the agent's own dialog.
    RequestClosed { request: String },
    ToolDone {
        tool: Arc<Tool>,
        /// `None` where the agent does not tell.
        ok: Option<bool>,
        /// Can be many megabytes, which an `Arc<str>` would copy.
        output: Arc<String>,
    },
    Reply { message: String },
    /// `fatal` is false while the agent still retries.
    ApiFailed { error: String, fatal: bool },
    SubagentStarted,
    SubagentStopped { message: String },
    /// The agent wants to end its turn. `again` is set if a hook sent it back before.
    Stop { message: String, again: bool },
    /// The agent paused until its background subagents report.
    Waiting,
    Interrupted,
    Compacted { trigger: String },
}

impl Report {
    /// Why its call is too large for any script to judge.
    pub fn excess(&self) -> Option<&str> {
        match self {
            Self::ToolCall(tool) | Self::Permission(tool) | Self::ToolDone { tool, .. } => {
                tool.excess.as_deref()
            }
            _ => None,
        }
    }

    /// A session's start. A clear starts a new session, under a new id.
    pub fn start(source: String) -> Vec<Self> {
        let cleared = (source == "clear").then_some(Self::Cleared);
        cleared.into_iter().chain([Self::Started { source }]).collect()
    }
}

/// What an agent accepts in answer to one message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent ability")]
pub struct Accepts {
    pub block: bool,
    pub ask: bool,
    pub allow: bool,
    /// Another shell command.
    pub rewrite: bool,
    /// Other arguments, for any tool.
    pub input: bool,
    /// Another text in place of a tool's output.
    pub output: bool,
    /// A file of variables for its shell commands, as Claude Code has in `CLAUDE_ENV_FILE`.
    pub env_file: bool,
    /// Text for the model.
    pub context: bool,
    /// Text for the user.
    pub notice: bool,
    /// Text for the user, but only as a part of a block's reason.
    pub notice_in_reason: bool,
    /// How a dialog that follows this message can be answered.
    pub route: Route,
    /// How long the agent waits before it lets the action through.
    pub timeout: Duration,
}

impl Accepts {
    /// The time limit that entries declare wherever the agent allows it.
    pub const TIMEOUT: Duration = Duration::from_hours(1);

    pub const NOTHING: Self = Self {
        block: false,
        ask: false,
        allow: false,
        rewrite: false,
        input: false,
        output: false,
        env_file: false,
        context: false,
        notice: false,
        notice_in_reason: false,
        route: Route::Keys,
        timeout: Self::TIMEOUT,
    };
    pub const fn within(seconds: u64) -> Self {
        Self { timeout: Duration::from_secs(seconds), ..Self::NOTHING }
    }

    pub const NOTICE: Self = Self { notice: true, ..Self::NOTHING };
    pub const CONTEXT: Self = Self { context: true, ..Self::NOTICE };
    pub const BLOCK: Self = Self { block: true, ..Self::NOTICE };
    pub const BLOCK_AND_CONTEXT: Self = Self { context: true, ..Self::BLOCK };
    pub const APPROVAL: Self = Self { allow: true, ..Self::BLOCK };
    pub const OUTPUT: Self = Self { output: true, ..Self::BLOCK_AND_CONTEXT };
    pub const EVERYTHING: Self =
        Self { ask: true, allow: true, rewrite: true, ..Self::BLOCK_AND_CONTEXT };
}
