//! Kimi Code: command hooks in `config.toml`.

mod decode;
mod print;
mod setup;
mod wire;

use super::described::kimi as described;
use crate::adapter::Agent;
use crate::adapter::census::Census;
use crate::adapter::dialect::Dialect;

/// With a longer timeout on any hook, Kimi runs none.
const LONGEST_TIMEOUT: u64 = 600;

const DIALECT: Dialect = Dialect {
    origin: decode::origin,
    tool: |message| {
        let json = message.json;
        message.tool(json.string("tool_call_id"), json.text("tool_name"), json.raw("tool_input"))
    },
    last_words: |json| json.text("error_message"),
    decode: decode::decode,
    answer: decode::answer,
    admitted: wire::admit,
    entries: setup::entries,
    ..described::DIALECT
};

const CENSUS: Census = Census {
    // It takes a backslash for a slash.
    clean_path: |path| path.replace('\\', "/"),
    ..described::CENSUS
};

pub static AGENT: Agent = Agent {
    obstacles: setup::obstacles,
    early_exit: Some(print::EARLY_EXIT),
    ..described::agent(&DIALECT, CENSUS)
};
