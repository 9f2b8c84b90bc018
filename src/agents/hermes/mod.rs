//! Hermes: a plugin, `plugin.py`. Its shell hooks are silent in `hermes --tui`.

mod calls;
mod census;
mod decode;
mod setup;

use std::path::PathBuf;

use crate::adapter::plugin::Plugin;
use crate::adapter::{Abilities, Agent};
use crate::connect::Version;

const PLUGIN: Plugin = Plugin::new(census::EVENTS, decode::decode, setup::entries);

pub static AGENT: Agent = Agent {
    abilities: Abilities { requests: ["plugin"; 3], ..Abilities::ALL },
    // Hermes sets it at launch, and a `cd` in its terminal does not move it.
    start: |env| {
        env.var_os("TERMINAL_CWD").map(PathBuf::from).filter(|folder| folder.is_absolute())
    },
    // Hermes loads a plugin only if its config names it, and has no flag that adds to the config.
    launch: |_, _| Ok(None),
    obstacles: setup::obstacles,
    is_server: |args| args.iter().any(|word| word == "gateway" || word == "dashboard"),
    shell_variables: "HERMES_SESSION_ID",
    credentials: "**/.hermes/**/{auth.json,.env} $HERMES_HOME/**/{auth.json,.env} \
        $LOCALAPPDATA/hermes/**/{auth.json,.env}",
    hook_config: "**/.hermes/**/{config.yaml,active_profile} **/.hermes/**/plugins/tenter*/ \
        $HERMES_HOME/config.yaml $HERMES_HOME/plugins/tenter*/ \
        $LOCALAPPDATA/hermes/**/{config.yaml,plugins/tenter*/}",
    rules: include_str!("rules.toml"),
    ..Agent::new("hermes", "Hermes", Version(0, 19, 0), &PLUGIN, census::CENSUS)
};
