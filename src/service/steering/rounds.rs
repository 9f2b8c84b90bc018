//! Holds the end-of-turn gates for an agent that exits before they can run: Tenter runs them after
//! the exit, and resumes the session with the reason of one that fails.

use std::ffi::OsString;
use std::fs::{self, File};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use crate::adapter::EarlyExit;
use crate::config::Env;
use crate::dispatch::exits;
use crate::os::scratch::Scratch;
use crate::os::spawn;

/// `agent` makes its command, without arguments. The session counts the tries.
pub fn run(
    env: &Env,
    (early, args): (EarlyExit, &[OsString]),
    agent: impl Fn() -> Command,
    warn: impl Fn(&str),
) -> Result<ExitStatus> {
    let (awaited, prompt) = (Scratch::new()?, Scratch::new()?);
    let mut command = agent();
    command.args(args);
    loop {
        let status = spawn::wait_for(command.env(exits::AWAITED, awaited.path()))
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let id = fs::read_to_string(awaited.path())?;
        let Some((record, answer)) = exits::report_ends(env, &id, status.success()) else {
            return Ok(status);
        };
        answer.notice.iter().for_each(|notice| warn(notice));
        let Some((reason, session)) = answer.block_reason().zip(record.session_id) else {
            return Ok(status);
        };
        warn(reason);
        fs::write(prompt.path(), reason)?;
        command = agent();
        command.args((early.resume)(args, &session)).stdin(File::open(prompt.path())?);
    }
}
