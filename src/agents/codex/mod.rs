//! Codex: command hooks in `hooks.json`, and the `notify` program in `config.toml`.

mod calls;
mod decode;
mod past_calls;
mod review;
mod setup;
mod transcript;

use super::described::codex as described;
use crate::adapter::census::Census;
use crate::adapter::dialect::Dialect;
use crate::adapter::{Agent, has_words, paths};

const DIALECT: Dialect = Dialect {
    origin: decode::origin,
    result: decode::result,
    decode: decode::decode,
    entries: setup::entries,
    ..described::DIALECT
};

const CENSUS: Census =
    Census { clean_path: paths::literal, refine: calls::refine, ..described::CENSUS };

pub static AGENT: Agent = Agent {
    // A message's `cwd` follows the call's `workdir`. The hook itself starts in the session's
    // folder.
    start: |env| env.cwd().ok(),
    // The server that terminals share listens on a socket.
    is_in_editor: |args| {
        has_words(args, "app-server")
            && !has_words(args, "daemon proxy --managed-daemon")
            && (!has_words(args, "--listen") || args.concat().contains("stdio:"))
    },
    launch: setup::launch,
    obstacles: |site, cwd| review::obstacle(site, cwd).into_iter().collect(),
    approve: Some(review::approve),
    remarks: setup::remarks,
    transcripts: Some(past_calls::TRANSCRIPTS),
    ..described::agent(&DIALECT, CENSUS)
};
