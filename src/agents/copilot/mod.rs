//! GitHub Copilot CLI: command hooks in a file of Tenter's own.
//!
//! Under Claude Code's names for the events it sends Claude Code's fields and tool names, with its
//! own arguments.

mod census;
mod decode;

use std::path::Path;

use serde_json::Value;

use crate::adapter::dialect::{self, Dialect, HookEvent, Meaning, Quirk, event};
use crate::adapter::{Abilities, Agent, lacks_words};
use crate::config::Repository;
use crate::connect::edits::read_json;
use crate::connect::formats::json::Syntax;
use crate::connect::hooks::Layout;
use crate::connect::{Site, Version};
use crate::event::Accepts;
use crate::problem::Problem;

const EVENTS: &[HookEvent] = &[
    event("SessionStart", Meaning::SessionStart, Accepts::CONTEXT),
    event("SessionEnd", Meaning::SessionEnd, Accepts::NOTHING),
    event("UserPromptSubmit", Meaning::Prompt, Accepts::BLOCK_AND_CONTEXT),
    event("PreToolUse", Meaning::ToolCall, Accepts::EVERYTHING),
    event("notification", Meaning::DialogShown, Accepts::NOTHING),
    event("PostToolUse", Meaning::ToolDone, Accepts::OUTPUT),
    event("PostToolUseFailure", Meaning::ToolFailed, Accepts::BLOCK_AND_CONTEXT),
    event("ErrorOccurred", Meaning::Other, Accepts::NOTHING),
    event("PreCompact", Meaning::Compacted, Accepts::NOTHING),
    event("SubagentStop", Meaning::SubagentStop, Accepts::BLOCK),
    event("Stop", Meaning::Stop, Accepts::BLOCK),
];

const DIALECT: Dialect = Dialect {
    quirks: &[Quirk::CallsEveryEntry, Quirk::FailsClosed],
    layout: Layout::Handlers,
    origin: decode::origin,
    tool: decode::tool,
    last_words: decode::last_words,
    result: decode::result,
    decode: decode::decode,
    answer: decode::answer,
    ..Dialect::new(
        EVENTS,
        ["COPILOT_HOME", ".copilot", "hooks/tenter.json"],
        ".github/hooks/tenter.json",
    )
};

pub static AGENT: Agent = Agent {
    abilities: Abilities {
        observes: &["permission_request"],
        derived: &["agent_cancelled"],
        requests: ["keys"; 3],
        ..Abilities::ALL
    },
    // A Claude Code that Copilot has started would inherit the variable, but sends no time.
    borrows: ("claude", |json, env| {
        json.has("timestamp") && env.var_os("COPILOT_PROJECT_DIR").is_some()
    }),
    hides_clears: true,
    start: |env| env.var_os("COPILOT_PROJECT_DIR").map(Into::into),
    obstacles,
    is_server: |args| args.iter().any(|word| word == "--server" || word == "--acp"),
    has_ui: |_, args| lacks_words(args, "-p --prompt"),
    shell_variables: "COPILOT_CLI",
    credentials: "**/.copilot/{config.json,mcp-oauth-config/} \
        $COPILOT_HOME/{config.json,mcp-oauth-config/}",
    hook_config: "**/{.copilot,.github}/hooks/ **/{.copilot,.github/copilot}/settings*.json \
        $COPILOT_HOME/{hooks/,settings.json}",
    rules: include_str!("rules.toml"),
    ..Agent::new("copilot", "GitHub Copilot CLI", Version(1, 0, 102), &DIALECT, census::CENSUS)
};

fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let Ok(folder) = site.env.folder("COPILOT_HOME", ".copilot") else { return Vec::new() };
    let root = Repository::root_of(cwd);
    let settings = ["settings.json", "settings.local.json"]
        .map(|name| root.join(".github/copilot").join(name));
    let own = ["settings.json", "config.json"].map(|name| folder.join(name));
    let files = own.iter().cloned().chain(settings).chain(DIALECT.file(site.env, site.project));
    let mut problems = dialect::switched_off(site.env, "disableAllHooks", files);
    let trusts = |file: &Path| {
        let folders = &read_json(file, Syntax::WithComments)["trustedFolders"];
        let mut folders = folders.as_array().into_iter().flatten().filter_map(Value::as_str);
        folders.any(|trusted| cwd.starts_with(trusted))
    };
    if site.project.is_some() && !own.iter().any(|file| trusts(file)) {
        let cwd = site.env.pretty(cwd);
        let cause = format!("Copilot does not trust {cwd}, and runs a project's hooks only then");
        let hint = "start `copilot` there, and have it remember the folder";
        problems.push(Problem::new(cause, hint));
    }
    problems
}
