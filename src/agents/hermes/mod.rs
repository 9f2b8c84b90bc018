//! Hermes: a plugin, `plugin.py`. Its shell hooks would not do, as they are silent in `hermes --tui`.

mod calls;
mod census;
mod decode;
mod setup;

use std::path::PathBuf;

use super::{Abilities, Agent, Version, plugin};

pub static AGENT: Agent = Agent {
    name: "hermes",
    title: "Hermes",
    tested: Version(0, 19, 0),
    abilities: Abilities {
        blocks: &Abilities::STEERING,
        derived: &[],
        absent: &[],
        answers: &Abilities::ANSWERS,
        hurried: &[],
    },
    census: census::CENSUS,
    origin: plugin::origin,
    foreign: |_| None,
    // Hermes sets it at launch, and a `cd` in its terminal does not move it.
    start: |env| env.var_os("TERMINAL_CWD").map(PathBuf::from).filter(|folder| folder.is_absolute()),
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
