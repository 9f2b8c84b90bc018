//! Qwen Code: command hooks in `settings.json`.

mod census;
mod decode;

use std::path::Path;

use crate::adapter::dialect::{self, Dialect, HookEvent, Meaning, Quirk, event};
use crate::adapter::{Abilities, Agent, lacks_words};
use crate::connect::{Site, Version};
use crate::event::Accepts;
use crate::problem::Problem;

/// Qwen shows a notice only at the end of a turn.
const CONTEXT: Accepts = Accepts { context: true, ..Accepts::NOTHING };
const BLOCK_AND_CONTEXT: Accepts = Accepts { block: true, ..CONTEXT };

const EVENTS: &[HookEvent] = &[
    event("SessionStart", Meaning::SessionStart, CONTEXT),
    event("SessionEnd", Meaning::SessionEnd, Accepts::NOTHING),
    event("UserPromptSubmit", Meaning::Prompt, BLOCK_AND_CONTEXT),
    event(
        "PermissionRequest",
        Meaning::Permission,
        Accepts { allow: true, ask: true, ..Accepts::ONLY_BLOCK },
    ),
    // It comes after the approval dialog, and takes no other arguments.
    event("PreToolUse", Meaning::ToolCall, Accepts { ask: true, ..Accepts::ONLY_BLOCK }),
    event("Notification", Meaning::DialogShown, Accepts::NOTHING).matching("permission_prompt"),
    event("PostToolUse", Meaning::ToolDone, Accepts { output: true, ..BLOCK_AND_CONTEXT }),
    event("PostToolUseFailure", Meaning::ToolFailed, BLOCK_AND_CONTEXT),
    event("PreCompact", Meaning::Compacted, Accepts::NOTHING),
    event("SubagentStart", Meaning::SubagentStart, Accepts::NOTHING),
    event("SubagentStop", Meaning::SubagentStop, Accepts::ONLY_BLOCK),
    event("Stop", Meaning::Stop, Accepts::BLOCK),
    event("StopFailure", Meaning::StopFailure, Accepts::NOTHING),
];

const DIALECT: Dialect = Dialect {
    quirks: &[
        Quirk::NamesShell,
        Quirk::CommentsInConfig,
        // It takes a timeout below 1000 for seconds.
        Quirk::TimeoutInMilliseconds,
        Quirk::NamesHandlers,
        Quirk::ExpandsVariables,
        Quirk::CallsEveryEntry,
    ],
    result: |json, _| (Some(true), Some(json.object("tool_response").prose("llmContent"))),
    decode: decode::decode,
    answer: decode::answer,
    ..Dialect::new(EVENTS, ["QWEN_HOME", ".qwen", "settings.json"], ".qwen/settings.json")
};

pub static AGENT: Agent = Agent {
    abilities: Abilities {
        derived: &["agent_cancelled"],
        answers: &["block", "context", "ask", "allow", "output"],
        requests: ["keys"; 3],
        ..Abilities::ALL
    },
    start: |env| env.var_os("QWEN_PROJECT_DIR").map(Into::into),
    obstacles,
    is_server: |args| args.iter().any(|word| word == "serve"),
    has_ui: |_, args| lacks_words(args, "-p --prompt"),
    shell_variables: "QWEN_CODE",
    credentials: "**/.qwen/{oauth_creds,mcp-oauth-tokens}.json \
        $QWEN_HOME/{oauth_creds,mcp-oauth-tokens}.json",
    hook_config: "**/.qwen/{settings,trustedFolders}.json \
        $QWEN_HOME/{settings,trustedFolders}.json",
    rules: include_str!("rules.toml"),
    ..Agent::new("qwen", "Qwen Code", Version(0, 24, 4), &DIALECT, census::CENSUS)
};

fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let files =
        [None, Some(cwd)].into_iter().filter_map(|project| DIALECT.file(site.env, project).ok());
    let mut problems = dialect::switched_off(site.env, "disableAllHooks", files);
    problems.extend(site.switched_off_by(&["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"]));
    problems
}
