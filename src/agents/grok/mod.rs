//! Grok Build: command hooks in a file of Tenter's own.

mod census;
mod decode;
mod output;
mod setup;

use super::described::grok as described;
use crate::adapter::Agent;
use crate::adapter::dialect::Dialect;

const DIALECT: Dialect = Dialect {
    origin: decode::origin,
    tool: decode::tool,
    result: output::result,
    decode: decode::decode,
    answer: output::answer,
    ..described::DIALECT
};

pub static AGENT: Agent = Agent {
    // One odd field alone could be Claude's own.
    borrows: ("claude cursor", |json, _| json.has("hookEventName") && json.has("sessionId")),
    obstacles: setup::obstacles,
    is_server: |args| args.get(1).is_some_and(|word| word == "agent" || word == "leader"),
    ..described::agent(&DIALECT, census::CENSUS)
};
