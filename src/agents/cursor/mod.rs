//! Cursor, the editor and its CLI: command hooks in `hooks.json`. It needs an account, so all of
//! this follows its documentation, and none of it has run against the real agent.

mod decode;

use super::described::cursor as described;
use crate::adapter::Agent;
use crate::adapter::census::Census;
use crate::adapter::dialect::Dialect;

const DIALECT: Dialect = Dialect {
    origin: decode::origin,
    tool: decode::tool,
    last_words: |json| json.text("summary"),
    result: decode::result,
    decode: decode::decode,
    answer: decode::answer,
    ..described::DIALECT
};

const CENSUS: Census = Census {
    refine: |_, _, tool| {
        if tool.name == "Delete" {
            tool.deletes.listed.clone_from(&tool.paths);
        }
    },
    ..described::CENSUS
};

pub static AGENT: Agent = Agent {
    // One odd field alone could be Claude's own.
    borrows: ("claude", |json, _| json.has("cursor_version") && json.has("conversation_id")),
    ..described::agent(&DIALECT, CENSUS)
};
