//! Hermes: a plugin, `plugin.py`. Its shell hooks are silent in `hermes --tui`.

mod calls;
mod decode;
mod setup;

use std::path::PathBuf;

use super::described::hermes as described;
use crate::adapter::Agent;
use crate::adapter::census::Census;
use crate::adapter::plugin::Plugin;

const PLUGIN: Plugin = Plugin::new(described::EVENTS, decode::decode, setup::entries);

const CENSUS: Census = Census { refine: calls::refine, ..described::CENSUS };

/// It cannot be launched with hooks: it loads only a plugin that its config names.
pub static AGENT: Agent = Agent {
    // Hermes sets it at launch, and a `cd` in its terminal does not move it.
    start: |env| {
        env.var_os("TERMINAL_CWD").map(PathBuf::from).filter(|folder| folder.is_absolute())
    },

    obstacles: setup::obstacles,
    ..described::agent(&PLUGIN, CENSUS)
};
