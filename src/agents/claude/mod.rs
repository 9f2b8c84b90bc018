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
use crate::config::Env;
use crate::connect::Version;

const DIALECT: Dialect = Dialect {
    result: |json, _| (output::has_succeeded(json), output::text(json)),
    decode: decode::decode,
    answer: answer::answer,
    ..described::DIALECT
};

fn running_version(env: &Env) -> Option<Version> {
    Version::find_in(&env.var("AI_AGENT")?.strip_prefix("claude-code_")?.replace('-', "."))
}

pub static AGENT: Agent = Agent {
    running_version,
    // One that is too old would wait for the hook.
    takes_wake_ups: |env| running_version(env) >= DIALECT.wakes_since,
    // Without this, a call that needs approval is denied once its hooks have ended.
    editor_asks: |args| args.join("=").contains("--permission-prompt-tool=stdio"),
    launch: setup::launch,
    obstacles: setup::obstacles,
    has_result_hooks: setup::has_result_hooks,
    call_duration: |json| json.raw("duration_ms")?.get().parse().ok().map(Duration::from_millis),
    transcripts: Some(transcript::TRANSCRIPTS),
    ..described::agent(&DIALECT, census::CENSUS)
};
