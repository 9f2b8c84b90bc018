//! Claude Code: command hooks in `settings.json`.

mod answer;
mod census;
mod decode;
mod output;
mod setup;
mod tasks;

use super::{Abilities, Agent, Version, hook_json};

pub static AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    tested: Version(2, 1, 358),
    abilities: Abilities {
        blocks: &Abilities::STEERING,
        derived: &[],
        absent: &[],
        answers: &Abilities::ANSWERS,
        hurried: &[],
    },
    census: census::CENSUS,
    origin: hook_json::origin,
    foreign: decode::foreign,
    start: |env| env.var_os("CLAUDE_PROJECT_DIR").map(Into::into),
    decode: decode::decode,
    answer: answer::answer,
    entries: setup::entries,
    launch: setup::launch,
    obstacles: setup::obstacles,
    is_server: |_| false,
    rules: include_str!("rules.toml"),
    resume: &["--resume"],
};
