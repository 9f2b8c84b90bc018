//! Codex: command hooks in `hooks.json`, and the `notify` program in `config.toml`.

mod calls;
mod census;
mod decode;
mod review;
mod setup;
mod transcript;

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
        answers: &["block", "context", "allow", "rewrite", "output"],
        hurried: &[("session_end", HURRIED_SECONDS), ("agent_cancelled", HURRIED_SECONDS)],
    },
    census: census::CENSUS,
    origin: decode::origin,
    foreign: |_| None,
    // A message's `cwd` follows the call's `workdir`. The hook itself starts in the session's folder.
    start: |env| env.cwd().ok(),
    decode: decode::decode,
    answer: decode::answer,
    entries: setup::entries,
    launch: setup::launch,
    obstacles: review::obstacles,
    is_server: |args| args.iter().any(|word| word == "app-server"),
    rules: include_str!("rules.toml"),
    resume: &["resume"],
};
