//! Factory's Droid: command hooks in `hooks.json`. Its terminal UI needs an account, so the lab has
//! only `droid exec`.

mod census;
mod setup;

use serde_json::json;

use crate::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk, event, plain_result};
use crate::adapter::{
    Abilities, Agent, Decoded, Memory, Message, lacks_words, mcp_tool, transcripts,
};
use crate::connect::Version;
use crate::connect::command::Shell;
use crate::connect::hooks::Layout;
use crate::event::{Accepts, Answer, Report, Tool, ToolKind};
use crate::json::Object;

/// Droid only logs a notice.
const CONTEXT: Accepts = Accepts { context: true, ..Accepts::NOTHING };
const BLOCK: Accepts = Accepts { notice_in_reason: true, ..Accepts::ONLY_BLOCK };

const EVENTS: &[HookEvent] = &[
    event("SessionStart", Meaning::SessionStart, CONTEXT),
    event("SessionEnd", Meaning::SessionEnd, Accepts::NOTHING),
    event("UserPromptSubmit", Meaning::Prompt, Accepts { context: true, ..BLOCK }),
    // It runs a tool that a hook asks about.
    event("PreToolUse", Meaning::ToolCall, Accepts { allow: true, rewrite: true, ..BLOCK }),
    event("Notification", Meaning::DialogShown, Accepts::NOTHING),
    event("PostToolUse", Meaning::ToolDone, Accepts { block: true, ..CONTEXT }),
    event("PreCompact", Meaning::Compacted, Accepts::NOTHING),
    event("Stop", Meaning::Stop, Accepts::ONLY_BLOCK),
];

const DIALECT: Dialect = Dialect {
    quirks: &[Quirk::CommentsInConfig, Quirk::CallsEveryEntry, Quirk::BlockReplacesResult],
    layout: Layout::BareGroups,
    tool: |message| match (message.json.text("tool_name"), message.json.raw("tool_input")) {
        (name, input) if name.contains("___") => mcp_tool(None, name, input),
        (name, input) => message.tool(None, name, input),
    },
    last_words,
    result,
    decode,
    answer,
    entries: setup::entries,
    windows_shell: Shell::Cmd,
    ..Dialect::new(
        EVENTS,
        ["FACTORY_HOME_OVERRIDE", "", ".factory/hooks.json"],
        ".factory/hooks.json",
    )
};

pub static AGENT: Agent = Agent {
    abilities: Abilities {
        observes: &["permission_request"],
        absent: &[
            ("api_error", "no hook of Droid's tells of a failed model call"),
            ("session_clear", "Droid reports the session after a clear like any other"),
            ("subagent_complete", "Droid's hook names no subagent, and its answer is ignored"),
        ],
        answers: &["block", "context", "ask", "allow", "rewrite"],
        requests: ["", "", "waits"],
        ..Abilities::ALL
    },
    start: |env| env.var_os("FACTORY_PROJECT_DIR").map(Into::into),
    obstacles: setup::obstacles,
    is_server: |args| args.iter().any(|word| word == "daemon"),
    has_ui: |_, args| lacks_words(args, "exec"),
    shell_variables: "BUN_PTY_LIB GCM_INTERACTIVE",
    credentials: "**/.factory/auth.*",
    hook_config: "**/.factory/{hooks.json,hooks/,settings*.json}",
    rules: include_str!("rules.toml"),
    ..Agent::new("droid", "Droid", Version(0, 215, 0), &DIALECT, census::CENSUS)
};

fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    // Unlike Claude Code, it sends this only after an interrupt.
    if message.json.text("notification_type") == "idle_prompt" {
        return Decoded::new(Accepts::NOTHING, [Report::Interrupted]);
    }
    dialect.plain_decode(message, memory)
}

/// Droid sends a prompt on in spite of `decision: block`.
fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    match answer.block_reason().filter(|_| dialect.event(json).meaning == Meaning::Prompt) {
        Some(reason) => json!({"continue": false, "stopReason": reason}).to_string(),
        None => dialect.plain_answer(json, answer),
    }
}

/// The last line of a command's output tells its exit code.
fn result(json: &Object, tool: &Tool) -> (Option<bool>, Option<String>) {
    let (ok, output) = plain_result(json, tool);
    let of_a_command = output.as_deref().filter(|_| tool.kind == ToolKind::Shell);
    let last = of_a_command.and_then(|text| text.lines().next_back());
    let code = last.and_then(|line| line.strip_prefix("[Process exited with code "));
    (code.map(|code| code == "0]").or(ok), output)
}

fn last_words(json: &Object) -> String {
    let reply = |line: &Object| {
        let message = line.object("message");
        let parts = message.objects("content").filter_map(|part| part.string("text"));
        (message.text("role") == "assistant").then(|| parts.collect())
    };
    transcripts::last_of(json.text("transcript_path").as_ref(), reply).unwrap_or_default()
}
