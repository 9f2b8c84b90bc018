//! OpenCode: a plugin, `plugin.js`.

pub(super) mod calls;
mod decode;
pub(super) mod setup;

use super::described::opencode as described;
use crate::adapter::Agent;
use crate::adapter::census::Census;
use crate::adapter::paths;
use crate::adapter::plugin::Plugin;
use setup::OPENCODE;

pub(super) const PLUGIN: Plugin = Plugin {
    origin: decode::origin,
    ..Plugin::new(described::EVENTS, decode::decode, |site| OPENCODE.entries(site))
};

pub(super) const CENSUS: Census =
    Census { clean_path: paths::literal, refine: calls::refine, ..described::CENSUS };

pub static AGENT: Agent = Agent {
    launch: |site, args| OPENCODE.launch(site, args),
    obstacles: |site, _| OPENCODE.obstacles(site),
    is_server: |args| {
        let command = args.iter().skip(1).find(|word| !word.starts_with('-'));
        command.is_some_and(|word| word == "serve" || word == "web")
    },
    ..described::agent(&PLUGIN, CENSUS)
};
