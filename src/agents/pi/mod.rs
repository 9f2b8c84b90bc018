//! Pi: an extension, `plugin.js`.

mod census;
mod decode;
mod setup;

use super::{Abilities, Agent, Version, plugin};

pub static AGENT: Agent = Agent {
    name: "pi",
    title: "Pi",
    tested: Version(1, 10, 0),
    abilities: Abilities {
        blocks: &[
            "session_start",
            "user_message",
            "agent_run_start",
            "tool_use",
            "mcp_call",
            "tool_result",
            "agent_complete",
        ],
        derived: &[],
        absent: &[
            ("permission_request", "Pi never asks for approval"),
            ("subagent_complete", "Pi has no subagents"),
        ],
        answers: &["block", "context", "ask", "rewrite", "output"],
        hurried: &[],
    },
    census: census::CENSUS,
    origin: plugin::origin,
    foreign: |_| None,
    start: |_| None,
    decode: decode::decode,
    answer: plugin::answer,
    entries: setup::entries,
    launch: setup::launch,
    obstacles: setup::obstacles,
    is_server: |_| false,
    resume: &["--session"],
    rules: include_str!("rules.toml"),
};
