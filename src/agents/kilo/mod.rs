//! Kilo, a fork of OpenCode: OpenCode's plugin under another name.

use std::sync::LazyLock;

use super::described::kilo as described;
use super::opencode::setup::{Brand, OPENCODE};
use super::opencode::{self, AGENT as ORIGINAL};
use crate::adapter::Agent;
use crate::adapter::census::Census;
use crate::adapter::plugin::Plugin;
use crate::event::ToolKind;

static KILO: Brand = Brand {
    plugin: LazyLock::new(plugin),
    config_dir: "KILO_CONFIG_DIR",
    inline_config: "KILO_CONFIG_CONTENT",
    switches: ["KILO_PURE", "KILO_DISABLE_PROJECT_CONFIG"],
};

const PLUGIN: Plugin = Plugin { entries: |site| KILO.entries(site), ..opencode::PLUGIN };

const CENSUS: Census = Census {
    inherited: Some(&opencode::CENSUS),
    clean_path: opencode::CENSUS.clean_path,
    refine: |message, fields, tool| {
        // Its other actions follow or end a command that has met the gates.
        if tool.name == "background_process" && !fields.has("command") {
            tool.set_kind(ToolKind::Other);
        }
        opencode::calls::refine(message, fields, tool);
    },
    ..described::CENSUS
};

pub static AGENT: Agent = Agent {
    abilities: ORIGINAL.abilities,
    launch: |site, args| KILO.launch(site, args),
    obstacles: |site, _| KILO.obstacles(site),
    is_server: ORIGINAL.is_server,
    resume: ORIGINAL.resume,
    rules: ORIGINAL.rules,
    ..described::agent(&PLUGIN, CENSUS)
};

fn plugin() -> String {
    // `kilo run` cannot be stopped at a reply, but waits for a prompt that is sent as it goes idle.
    let changes = [
        (r#"Carrier("opencode")"#, r#"Carrier("kilo")"#),
        ("EXITS_AT_IDLE = ONE_SHOT", "EXITS_AT_IDLE = false"),
    ];
    changes.iter().fold(OPENCODE.plugin.clone(), |plugin, (old, new)| plugin.replace(old, new))
}
