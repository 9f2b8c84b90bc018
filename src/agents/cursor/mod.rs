//! Cursor, the editor and its CLI: command hooks in `hooks.json`. It needs an account, so all of
//! this follows its documentation, and none of it has run against the real agent.

mod census;
mod decode;

use crate::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk, event};
use crate::adapter::{Abilities, Agent, lacks_words};
use crate::connect::Version;
use crate::connect::command::Shell;
use crate::connect::hooks::Layout;
use crate::event::Accepts;

const CONTEXT: Accepts = Accepts { context: true, ..Accepts::NOTHING };
const BLOCK: Accepts = Accepts { notice_in_reason: true, ..Accepts::ONLY_BLOCK };

const EVENTS: &[HookEvent] = &[
    event("sessionStart", Meaning::SessionStart, CONTEXT),
    event("sessionEnd", Meaning::SessionEnd, Accepts::NOTHING),
    event("beforeSubmitPrompt", Meaning::Prompt, BLOCK),
    // It does not heed an "ask" here. New arguments go with an "allow", which may skip its approval
    // dialog.
    event("preToolUse", Meaning::ToolCall, BLOCK),
    event("postToolUse", Meaning::ToolDone, Accepts { block: true, ..CONTEXT }),
    event("postToolUseFailure", Meaning::ToolFailed, Accepts::NOTHING),
    event("afterAgentResponse", Meaning::Other, Accepts::NOTHING),
    event("preCompact", Meaning::Compacted, Accepts::NOTICE),
    event("subagentStop", Meaning::SubagentStop, Accepts::ONLY_BLOCK),
    event("stop", Meaning::Stop, Accepts::ONLY_BLOCK),
];

const DIALECT: Dialect = Dialect {
    quirks: &[Quirk::CallsEveryEntry],
    layout: Layout::Handlers,
    origin: decode::origin,
    tool: decode::tool,
    last_words: |json| json.text("summary"),
    result: decode::result,
    decode: decode::decode,
    answer: decode::answer,
    windows_shell: Shell::PowerShellPipe,
    ..Dialect::new(EVENTS, ["", ".cursor", "hooks.json"], ".cursor/hooks.json")
};

pub static AGENT: Agent = Agent {
    program: "cursor-agent",
    tested: None,
    abilities: Abilities {
        absent: &[
            ("session_clear", "Cursor reports a new chat like any other"),
            ("permission_request", "no hook of Cursor's tells of its approval dialog"),
        ],
        answers: &["block", "context", "ask"],
        requests: ["", "", "waits"],
        ..Abilities::ALL
    },
    // One odd field alone could be Claude's own.
    borrows: ("claude", |json, _| json.has("cursor_version") && json.has("conversation_id")),
    has_ui: |_, args| lacks_words(args, "-p --print"),
    shell_variables: "CURSOR_AGENT",
    credentials: "**/{.cursor,.config/cursor}/auth.json",
    hook_config: "**/.cursor/{hooks.json,hooks/}",
    rules: include_str!("rules.toml"),
    ..Agent::new("cursor", "Cursor", Version(0, 0, 0), &DIALECT, census::CENSUS)
};
