//! Gemini CLI: command hooks in `settings.json`.

mod calls;
mod census;
mod decode;
mod setup;

use crate::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk, event};
use crate::adapter::{Abilities, Agent};
use crate::connect::Version;
use crate::event::Accepts;

const EVENTS: &[HookEvent] = &[
    // Context here would be put in front of a headless prompt, so it waits for that prompt.
    event("SessionStart", Meaning::SessionStart, Accepts::NOTICE),
    event("SessionEnd", Meaning::SessionEnd, Accepts::NOTHING),
    event("BeforeAgent", Meaning::Prompt, Accepts::BLOCK_AND_CONTEXT),
    event("AfterAgent", Meaning::Stop, Accepts::BLOCK),
    event("AfterModel", Meaning::Other, Accepts::NOTHING),
    event("BeforeTool", Meaning::ToolCall, Accepts { rewrite: true, ..Accepts::BLOCK }),
    event("AfterTool", Meaning::ToolDone, Accepts::OUTPUT),
    // An automatic one comes before every model call, with nothing compressed.
    event("PreCompress", Meaning::Compacted, Accepts::NOTICE).matching("manual"),
    event("Notification", Meaning::Other, Accepts::NOTICE),
];

const DIALECT: Dialect = Dialect {
    quirks: &[
        Quirk::CommentsInConfig,
        Quirk::TimeoutInMilliseconds,
        Quirk::NamesHandlers,
        Quirk::ExpandsVariables,
        Quirk::NoPermissionDecision,
        Quirk::BlockReplacesResult,
        Quirk::HidesReasons,
    ],
    block_word: "deny",
    rewrite_field: "tool_input",
    decode: decode::decode,
    ..Dialect::new(
        EVENTS,
        ["GEMINI_CLI_HOME", "", ".gemini/settings.json"],
        ".gemini/settings.json",
    )
};

/// It cannot be launched with hooks: the only settings file that a variable can add must belong to
/// root.
pub static AGENT: Agent = Agent {
    abilities: Abilities {
        observes: &["permission_request"],
        derived: &["agent_cancelled"],
        answers: &["block", "context", "ask", "rewrite", "output"],
        requests: ["keys", "keys", "keys"],
        ..Abilities::ALL
    },
    start: |env| env.var_os("GEMINI_PROJECT_DIR").map(Into::into),
    obstacles: setup::obstacles,
    has_ui: |message, _| decode::has_ui(message),
    shell_variables: "GEMINI_CLI",
    credentials: "**/.gemini/{*creds,*credentials,mcp-oauth-tokens}.json",
    hook_config: "**/.gemini/{settings,trustedFolders}.json",
    rules: include_str!("rules.toml"),
    ..Agent::new("gemini", "Gemini CLI", Version(0, 72, 0), &DIALECT, census::CENSUS)
};
