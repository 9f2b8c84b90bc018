//! OpenCode: a plugin, `plugin.js`.

pub(super) mod calls;
pub(super) mod census;
mod decode;
mod events;
pub(super) mod setup;

use crate::adapter::plugin::Plugin;
use crate::adapter::{Abilities, Agent};
use crate::connect::Version;
use setup::OPENCODE;

/// OpenCode's UI waits this long for a plugin when it exits.
const SHUTDOWN_SECONDS: u64 = 5;

pub(super) const PLUGIN: Plugin = Plugin {
    origin: decode::origin,
    ..Plugin::new(events::MAPPED, decode::decode, |site| OPENCODE.entries(site))
};

pub static AGENT: Agent = Agent {
    abilities: Abilities {
        requests: ["plugin", "plugin", "waits"],
        timeouts: &[("session_end", SHUTDOWN_SECONDS)],
        ..Abilities::ALL
    },
    launch: |site, args| OPENCODE.launch(site, args),
    obstacles: |site, _| OPENCODE.obstacles(site),
    is_server: |args| {
        let command = args.iter().skip(1).find(|word| !word.starts_with('-'));
        command.is_some_and(|word| word == "serve" || word == "web")
    },
    resume: &["--session"],
    shell_variables: "OPENCODE",
    credentials: "**/opencode/{auth,mcp-auth}.json",
    hook_config: "**/{opencode,.opencode}/plugin/tenter.js $OPENCODE_CONFIG_DIR/plugin/tenter.js",
    rules: include_str!("rules.toml"),
    ..Agent::new("opencode", "OpenCode", Version(1, 19, 5), &PLUGIN, census::CENSUS)
};
