//! Claude Code: command hooks in `settings.json`.

mod answer;
mod census;
mod decode;
mod output;
mod setup;
mod tasks;
mod transcript;

use std::time::Duration;

use super::described::claude as described;
use crate::adapter::Agent;
use crate::adapter::dialect::Dialect;
use crate::connect::Version;

const DIALECT: Dialect = Dialect {
    result: |json, _| (output::has_succeeded(json), output::text(json)),
    decode: decode::decode,
    answer: answer::answer,
    ..described::DIALECT
};

pub static AGENT: Agent = Agent {
    running_version: |env| {
        Version::find_in(&env.var("AI_AGENT")?.strip_prefix("claude-code_")?.replace('-', "."))
    },
    launch: setup::launch,
    obstacles: setup::obstacles,
    has_result_hooks: setup::has_result_hooks,
    call_duration: |json| json.raw("duration_ms")?.get().parse().ok().map(Duration::from_millis),
    transcripts: Some(transcript::TRANSCRIPTS),
    ..described::agent(&DIALECT, census::CENSUS)
};
