//! Gemini CLI: command hooks in `settings.json`.

mod calls;
mod census;
mod decode;
mod setup;

use super::{Abilities, Agent, Version, hook_json};

pub static AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    tested: Version(0, 72, 0),
    abilities: Abilities {
        blocks: &[
            "session_start",
            "user_message",
            "agent_run_start",
            "tool_use",
            "mcp_call",
            "tool_result",
            "subagent_complete",
            "agent_complete",
        ],
        derived: &["agent_cancelled"],
        absent: &[],
        answers: &["block", "context", "ask", "rewrite", "output"],
        hurried: &[],
    },
    census: census::CENSUS,
    origin: hook_json::origin,
    foreign: |_| None,
    start: |env| env.var_os("GEMINI_PROJECT_DIR").map(Into::into),
    decode: decode::decode,
    answer: decode::answer,
    entries: setup::entries,
    // The only settings file that a variable can add must belong to root.
    launch: |_, _| Ok(None),
    obstacles: setup::obstacles,
    is_server: |_| false,
    rules: include_str!("rules.toml"),
    resume: &["--resume"],
};
