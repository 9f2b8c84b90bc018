//! Kilo, a fork of OpenCode: OpenCode's plugin under another name.

mod census;

use std::sync::LazyLock;

use super::opencode::setup::{Brand, OPENCODE};
use super::opencode::{self, AGENT as ORIGINAL};
use crate::adapter::Agent;
use crate::adapter::plugin::Plugin;
use crate::connect::Version;

static KILO: Brand = Brand {
    plugin: LazyLock::new(plugin),
    config_dir: "KILO_CONFIG_DIR",
    inline_config: "KILO_CONFIG_CONTENT",
    switches: ["KILO_PURE", "KILO_DISABLE_PROJECT_CONFIG"],
};

const PLUGIN: Plugin = Plugin { entries: |site| KILO.entries(site), ..opencode::PLUGIN };

pub static AGENT: Agent = Agent {
    abilities: ORIGINAL.abilities,
    // Its npm package starts a hidden copy of the program.
    processes: ".kilo kilocode",
    launch: |site, args| KILO.launch(site, args),
    obstacles: |site, _| KILO.obstacles(site),
    is_server: ORIGINAL.is_server,
    resume: ORIGINAL.resume,
    shell_variables: "KILO",
    credentials: "**/kilo/{auth,mcp-auth}.json **/.kilocode/cli/config.json",
    hook_config: "**/{kilo,.kilo}/plugin/tenter.js $KILO_CONFIG_DIR/plugin/tenter.js",
    rules: ORIGINAL.rules,
    ..Agent::new("kilo", "Kilo", Version(7, 7, 9), &PLUGIN, census::CENSUS)
};

fn plugin() -> String {
    // `kilo run` cannot be stopped at a reply, but waits for a prompt that is sent as it goes idle.
    let changes = [
        (r#"Carrier("opencode")"#, r#"Carrier("kilo")"#),
        ("EXITS_AT_IDLE = ONE_SHOT", "EXITS_AT_IDLE = false"),
    ];
    changes.iter().fold(OPENCODE.plugin.clone(), |plugin, (old, new)| plugin.replace(old, new))
}
