//! Hermes: a plugin, `plugin.py`. Its shell hooks would not do, as they are silent in `hermes --tui`.

mod census;
mod decode;
mod setup;

use super::{Abilities, Agent, Version, plugin};

pub static AGENT: Agent = Agent {
    name: "hermes",
    title: "Hermes",
    tested: Version(0, 19, 0),
    abilities: Abilities {
        blocks: &Abilities::STEERING,
        derived: &[],
        absent: &[],
        answers: &["block", "context", "ask", "allow", "rewrite"],
        hurried: &[],
    },
    census: census::CENSUS,
    origin: plugin::origin,
    foreign: |_| None,
    start: |_| None,
    decode: decode::decode,
    answer: plugin::answer,
    entries: setup::entries,
    // Hermes loads a plugin only if its config names it, and has no flag that adds to the config.
    launch: |_, _| Ok(None),
    obstacles: setup::obstacles,
    is_server: |args| args.iter().any(|word| word == "gateway" || word == "dashboard"),
    resume: &["--resume"],
    rules: include_str!("rules.toml"),
};
