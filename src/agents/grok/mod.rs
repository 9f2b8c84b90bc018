//! Grok Build: command hooks in a file of Tenter's own.

mod census;
mod decode;
mod output;
mod setup;

use crate::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk, event};
use crate::adapter::{Abilities, Agent, lacks_words};
use crate::connect::Version;
use crate::event::Accepts;

const EVENTS: &[HookEvent] = &[
    event("SessionEnd", Meaning::SessionEnd, Accepts::NOTHING),
    event("UserPromptSubmit", Meaning::Prompt, Accepts::BLOCK),
    // Its "allow" approves nothing, and under `--always-approve` it says yes to an "ask" by itself.
    event("PreToolUse", Meaning::ToolCall, Accepts { rewrite: true, ..Accepts::BLOCK_AND_CONTEXT }),
    event("Notification", Meaning::DialogShown, Accepts::NOTHING).matching("permission_prompt"),
    event("PostToolUse", Meaning::ToolDone, Accepts::OUTPUT),
    event("PostToolUseFailure", Meaning::ToolFailed, Accepts::CONTEXT),
    event("PreCompact", Meaning::Compacted, Accepts::NOTHING),
    event("SubagentStart", Meaning::SubagentStart, Accepts::NOTHING),
    event("SubagentStop", Meaning::SubagentStop, Accepts::BLOCK),
    event("Stop", Meaning::Stop, Accepts::BLOCK),
    event("StopFailure", Meaning::StopFailure, Accepts::NOTHING),
    event("StopCancelled", Meaning::Interrupt, Accepts::NOTHING),
];

const DIALECT: Dialect = Dialect {
    quirks: &[Quirk::CallsEveryEntry, Quirk::ExpandsVariables],
    origin: decode::origin,
    tool: decode::tool,
    result: output::result,
    decode: decode::decode,
    answer: output::answer,
    ..Dialect::new(EVENTS, ["GROK_HOME", ".grok", "hooks/tenter.json"], ".grok/hooks/tenter.json")
};

pub static AGENT: Agent = Agent {
    abilities: Abilities {
        observes: &["permission_request"],
        answers: &["block", "context", "ask", "rewrite", "output"],
        requests: ["keys", "keys", "waits"],
        ..Abilities::ALL
    },
    // One odd field alone could be Claude's own.
    borrows: ("claude cursor", |json, _| json.has("hookEventName") && json.has("sessionId")),
    hides_clears: true,
    obstacles: setup::obstacles,
    is_server: |args| args.get(1).is_some_and(|word| word == "agent" || word == "leader"),
    has_ui: |_, args| lacks_words(args, "-p --single --prompt-file --prompt-json"),
    shell_variables: "GROK_AGENT",
    credentials: "**/.grok/{auth,mcp_credentials}.json $GROK_HOME/{auth,mcp_credentials}.json",
    hook_config: "**/.grok/{hooks/,disabled-hooks,*.toml} \
        $GROK_HOME/{hooks/,disabled-hooks,*.toml}",
    rules: include_str!("rules.toml"),
    ..Agent::new("grok", "Grok Build", Version(1, 0, 41), &DIALECT, census::CENSUS)
};
