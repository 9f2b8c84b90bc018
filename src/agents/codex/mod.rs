//! Codex: command hooks in `hooks.json`, and the `notify` program in `config.toml`.

mod census;
mod decode;
mod review;
mod setup;

use super::{Abilities, Agent, Version};

/// Codex waits no longer than this at `SessionEnd` and `Interrupt`.
const HURRIED_SECONDS: u64 = 3;

pub static AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    tested: Version(0, 177, 3),
    abilities: Abilities {
        blocks: &Abilities::STEERING,
        derived: &["api_error"],
        absent: &[],
        answers: &["block", "context", "allow", "rewrite"],
        hurried: &[("session_end", HURRIED_SECONDS), ("agent_cancelled", HURRIED_SECONDS)],
    },
    census: census::CENSUS,
    origin: decode::origin,
    foreign: |_| None,
    start: |_| None,
    decode: decode::decode,
    answer: decode::answer,
    entries: setup::entries,
    launch: setup::launch,
    obstacles: review::obstacles,
    is_server: |args| args.iter().any(|word| word == "app-server"),
    rules: include_str!("rules.toml"),
    resume: &["resume"],
};
