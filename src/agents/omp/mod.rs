//! Oh-My-Pi: an extension, `plugin.js`.

mod census;
mod decode;
mod edits;
mod paths;
mod programs;
mod setup;

use super::described::omp as described;
use crate::adapter::Agent;
use crate::adapter::plugin::Plugin;

const PLUGIN: Plugin = Plugin::new(described::EVENTS, decode::decode, setup::entries);

pub static AGENT: Agent =
    Agent { launch: setup::launch, ..described::agent(&PLUGIN, census::CENSUS) };
