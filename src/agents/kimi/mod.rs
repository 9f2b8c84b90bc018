//! Kimi Code: command hooks in `config.toml`.

mod census;
mod decode;
mod setup;
mod wire;

use crate::adapter::dialect::{Dialect, HookEvent, Meaning, event};
use crate::adapter::{Abilities, Agent, lacks_words};
use crate::connect::Version;
use crate::connect::command::Shell;
use crate::event::Accepts;

/// With a longer timeout on any hook, Kimi runs none.
const LONGEST_TIMEOUT: u64 = 600;

const NOTHING: Accepts = Accepts::within(LONGEST_TIMEOUT);
const BLOCK: Accepts = Accepts { block: true, notice_in_reason: true, ..NOTHING };

const EVENTS: &[HookEvent] = &[
    event("SessionStart", Meaning::SessionStart, NOTHING),
    event("SessionEnd", Meaning::SessionEnd, NOTHING),
    // The one message here goes to both the user and the model.
    event("UserPromptSubmit", Meaning::Prompt, Accepts { context: true, notice: true, ..BLOCK }),
    event("PreToolUse", Meaning::ToolCall, BLOCK),
    event("PermissionRequest", Meaning::Permission, NOTHING),
    event("PermissionResult", Meaning::DialogClosed, NOTHING),
    event("PostCompact", Meaning::Compacted, NOTHING),
    event("Stop", Meaning::Stop, Accepts { block: true, ..NOTHING }),
    event("StopFailure", Meaning::StopFailure, NOTHING),
    event("Interrupt", Meaning::Interrupt, NOTHING),
];

const DIALECT: Dialect = Dialect {
    origin: decode::origin,
    tool: |message| {
        let json = message.json;
        message.tool(json.string("tool_call_id"), json.text("tool_name"), json.raw("tool_input"))
    },
    last_words: |json| json.text("error_message"),
    decode: decode::decode,
    answer: decode::answer,
    admitted: wire::admit,
    entries: setup::entries,
    windows_shell: Shell::Cmd,
    ..Dialect::new(EVENTS, ["KIMI_CODE_HOME", ".kimi-code", "config.toml"], "")
};

pub static AGENT: Agent = Agent {
    abilities: Abilities {
        observes: &["permission_request", "tool_result"],
        answers: &["block", "context", "ask"],
        requests: ["keys", "keys", "waits"],
        timeouts: &[("*", LONGEST_TIMEOUT)],
        ..Abilities::ALL
    },
    processes: "kimi-code",
    hides_clears: true,
    obstacles: setup::obstacles,
    is_server: |args| args.iter().any(|word| word == "web" || word == "acp"),
    has_ui: |_, args| lacks_words(args, "-p --prompt"),
    // It sets none of its own.
    shell_variables: "TERM=dumb NO_COLOR=1 GIT_TERMINAL_PROMPT",
    credentials: "**/.kimi-code/{credentials/,config.toml} \
        $KIMI_CODE_HOME/{credentials/,config.toml}",
    hook_config: "**/.kimi-code/config.toml $KIMI_CODE_HOME/config.toml",
    rules: include_str!("rules.toml"),
    resume: &["--session"],
    ..Agent::new("kimi", "Kimi Code", Version(2, 1, 0), &DIALECT, census::CENSUS)
};
