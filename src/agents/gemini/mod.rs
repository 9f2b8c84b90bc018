//! Gemini CLI: command hooks in `settings.json`.

mod calls;
mod census;
mod decode;
mod editor;
mod setup;

use super::described::gemini as described;
use crate::adapter::Agent;
use crate::adapter::dialect::Dialect;

const DIALECT: Dialect = Dialect {
    decode: decode::decode,
    admitted: decode::admit,
    answer: editor::answer,
    ..described::DIALECT
};

/// It cannot be launched with hooks: the only settings file that a variable can add must belong to
/// root.
pub static AGENT: Agent = Agent {
    obstacles: setup::obstacles,
    has_ui: |_| decode::has_ui(),
    ..described::agent(&DIALECT, census::CENSUS)
};
