//! Pi: an extension, `plugin.js`.

mod census;
mod decode;
mod setup;

use super::described::pi as described;
use crate::adapter::Agent;
use crate::adapter::plugin::Plugin;

const PLUGIN: Plugin = Plugin::new(described::EVENTS, decode::decode, setup::entries);

pub static AGENT: Agent = Agent {
    launch: setup::launch,
    obstacles: setup::obstacles,
    ..described::agent(&PLUGIN, census::CENSUS)
};
