//! Codex: command hooks in `hooks.json`, and the `notify` program in `config.toml`.

mod calls;
mod census;
mod decode;
mod past_calls;
mod review;
mod setup;
mod transcript;

use crate::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk, event};
use crate::adapter::{Abilities, Agent};
use crate::connect::Version;
use crate::event::Accepts;

/// Codex waits no longer than this at `SessionEnd` and `Interrupt`.
const SHORT_TIMEOUT: u64 = 3;

const EVENTS: &[HookEvent] = &[
    event("SessionStart", Meaning::SessionStart, Accepts::CONTEXT),
    event("SessionEnd", Meaning::SessionEnd, Accepts::within(SHORT_TIMEOUT)),
    event("UserPromptSubmit", Meaning::Prompt, Accepts::BLOCK_AND_CONTEXT),
    // Codex runs a tool that a hook asks about. An "allow" waits for its permission request.
    event("PreToolUse", Meaning::ToolCall, Accepts { rewrite: true, ..Accepts::BLOCK_AND_CONTEXT }),
    event("PermissionRequest", Meaning::Permission, Accepts::APPROVAL),
    event("PostToolUse", Meaning::ToolDone, Accepts::OUTPUT),
    event("PostCompact", Meaning::Compacted, Accepts::NOTICE),
    event("SubagentStart", Meaning::SubagentStart, Accepts::NOTHING),
    event("SubagentStop", Meaning::SubagentStop, Accepts::BLOCK),
    event("Stop", Meaning::Stop, Accepts::BLOCK),
    event("Interrupt", Meaning::Interrupt, Accepts::within(SHORT_TIMEOUT)),
];

const DIALECT: Dialect = Dialect {
    quirks: &[
        Quirk::ApprovesByPosition,
        Quirk::CallsEveryEntry,
        Quirk::RewriteNeedsAllow,
        Quirk::BlockReplacesResult,
    ],
    origin: decode::origin,
    result: decode::result,
    decode: decode::decode,
    entries: setup::entries,
    ..Dialect::new(EVENTS, ["CODEX_HOME", ".codex", "hooks.json"], ".codex/hooks.json")
};

pub static AGENT: Agent = Agent {
    abilities: Abilities {
        derived: &["api_error"],
        requests: ["keys", "keys", "waits"],
        timeouts: &[("session_end", SHORT_TIMEOUT), ("agent_cancelled", SHORT_TIMEOUT)],
        ..Abilities::ALL
    },
    // A message's `cwd` follows the call's `workdir`. The hook itself starts in the session's
    // folder.
    start: |env| env.cwd().ok(),
    launch: setup::launch,
    obstacles: |site, cwd| review::obstacle(site, cwd).into_iter().collect(),
    remarks: setup::remarks,
    is_server: |args| args.iter().any(|word| word == "app-server"),
    has_ui: |_, args| {
        args.is_some_and(|args| !args.iter().any(|word| ["exec", "e", "review"].contains(&&**word)))
    },
    shell_variables: "CODEX_THREAD_ID",
    credentials: "**/.codex/auth.json $CODEX_HOME/auth.json",
    hook_config: "**/.codex/{hooks.json,config.toml} $CODEX_HOME/{hooks.json,config.toml}",
    rules: include_str!("rules.toml"),
    resume: &["resume"],
    transcripts: Some(past_calls::TRANSCRIPTS),
    ..Agent::new("codex", "Codex", Version(0, 177, 3), &DIALECT, census::CENSUS)
};
