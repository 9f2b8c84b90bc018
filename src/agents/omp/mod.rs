//! Oh-My-Pi: an extension, `plugin.js`.

mod census;
mod decode;
mod edits;
mod paths;
mod programs;
mod setup;

use super::{Abilities, Agent, Version, plugin};

/// Oh-My-Pi exits this long after it has announced the end of a session.
const SHUTDOWN_SECONDS: u64 = 2;

pub static AGENT: Agent = Agent {
    name: "omp",
    title: "Oh-My-Pi",
    tested: Version(18, 2, 3),
    abilities: Abilities {
        blocks: &Abilities::STEERING,
        derived: &[],
        absent: &[],
        answers: &Abilities::ANSWERS,
        hurried: &[("session_end", SHUTDOWN_SECONDS)],
    },
    census: census::CENSUS,
    origin: plugin::origin,
    foreign: |_| None,
    start: |_| None,
    decode: decode::decode,
    answer: plugin::answer,
    entries: setup::entries,
    launch: setup::launch,
    obstacles: |_, _| Vec::new(),
    is_server: |_| false,
    resume: &["--resume"],
    rules: include_str!("rules.toml"),
};
