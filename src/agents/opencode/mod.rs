//! OpenCode: a plugin, `plugin.js`.

mod calls;
mod census;
mod decode;
mod events;
mod setup;

use super::{Abilities, Agent, Version, plugin};

/// OpenCode's UI waits this long for a plugin when it exits.
const SHUTDOWN_SECONDS: u64 = 5;

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    tested: Version(1, 19, 5),
    abilities: Abilities {
        blocks: &Abilities::STEERING,
        derived: &[],
        absent: &[],
        answers: &["block", "context", "allow", "rewrite", "output"],
        hurried: &[("session_end", SHUTDOWN_SECONDS)],
    },
    census: census::CENSUS,
    origin: decode::origin,
    foreign: |_| None,
    start: |_| None,
    decode: decode::decode,
    answer: plugin::answer,
    entries: setup::entries,
    launch: setup::launch,
    obstacles: setup::obstacles,
    is_server: |args| {
        args.iter()
            .skip(1)
            .find(|word| !word.starts_with('-'))
            .is_some_and(|word| word == "serve" || word == "web")
    },
    resume: &["--session"],
    rules: include_str!("rules.toml"),
};
