//! Claude Code: command hooks in `settings.json`.

mod answer;
mod census;
mod decode;
mod output;
mod setup;
mod tasks;
mod transcript;

use std::time::Duration;

use crate::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk, event};
use crate::adapter::{Agent, lacks_words};
use crate::connect::Version;
use crate::event::Accepts;

/// An event that Claude does not know opens a dialog at every start, so each has a version.
/// `WorktreeCreate` must never be here: a hook on it replaces the creation.
#[rustfmt::skip]
const EVENTS: &[HookEvent] = &[
    event("SessionStart", Meaning::SessionStart, Accepts::CONTEXT).since(1, 0, 62),
    event("SessionEnd", Meaning::SessionEnd, Accepts::NOTHING).since(1, 0, 85),
    event("UserPromptSubmit", Meaning::Prompt, Accepts::BLOCK_AND_CONTEXT).since(1, 0, 54),
    event("PreToolUse", Meaning::ToolCall, Accepts { input: true, ..Accepts::EVERYTHING })
        .since(1, 0, 38),
    // Claude can only leave such a command out.
    event("PreSkillShellCommand", Meaning::InlineCommand, Accepts::ONLY_BLOCK).since(2, 1, 358),
    event("PermissionRequest", Meaning::Permission, Accepts { input: true, ..Accepts::APPROVAL })
        .since(2, 0, 45),
    event("PostToolUse", Meaning::ToolDone, Accepts::OUTPUT).since(1, 0, 38),
    // Claude ignores a replacement of this output.
    event("PostToolUseFailure", Meaning::ToolFailed, Accepts::BLOCK_AND_CONTEXT).since(2, 1, 78),
    event("Elicitation", Meaning::Question, Accepts::NOTHING).since(2, 1, 76),
    event("ElicitationResult", Meaning::DialogClosed, Accepts::NOTHING).since(2, 1, 76),
    event("PreCompact", Meaning::BeforeCompaction, Accepts::NOTHING).since(1, 0, 48),
    event("SubagentStart", Meaning::SubagentStart, Accepts::NOTHING).since(2, 0, 43),
    event("SubagentStop", Meaning::SubagentStop, Accepts::BLOCK).since(1, 0, 41),
    // Context at this point would restart the turn.
    event("Stop", Meaning::Stop, Accepts::BLOCK).since(1, 0, 38),
    event("StopFailure", Meaning::StopFailure, Accepts::NOTHING).since(2, 1, 78),
    event("Interrupt", Meaning::Interrupt, Accepts::NOTHING).since(2, 1, 358),
];

const DIALECT: Dialect = Dialect {
    quirks: &[Quirk::NamesShell],
    oldest: Some(Version(2, 0, 0)),
    result: |json, _| (output::has_succeeded(json), output::text(json)),
    decode: decode::decode,
    answer: answer::answer,
    ..Dialect::new(
        EVENTS,
        ["CLAUDE_CONFIG_DIR", ".claude", "settings.json"],
        ".claude/settings.local.json",
    )
};

pub static AGENT: Agent = Agent {
    start: |env| env.var_os("CLAUDE_PROJECT_DIR").map(Into::into),
    launch: setup::launch,
    obstacles: setup::obstacles,
    has_result_hooks: setup::has_result_hooks,
    call_duration: |json| json.raw("duration_ms")?.get().parse().ok().map(Duration::from_millis),
    has_ui: |_, args| lacks_words(args, "-p --print"),
    shell_variables: "CLAUDECODE",
    credentials: "**/.claude/.credentials.json $CLAUDE_CONFIG_DIR/.credentials.json",
    hook_config: "**/.claude/settings*.json **/.claude/hooks/ $CLAUDE_CONFIG_DIR/settings*.json",
    rules: include_str!("rules.toml"),
    transcripts: Some(transcript::TRANSCRIPTS),
    ..Agent::new("claude", "Claude Code", Version(2, 1, 358), &DIALECT, census::CENSUS)
};
