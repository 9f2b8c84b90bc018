//! Runs Tenter on the machine that a session is on.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::link;
use crate::os::spawn;
use crate::service::sessions::SessionInfo;
use crate::text;

/// Answers a request on another machine, and returns what was printed there.
pub fn answer_there(session: &SessionInfo, id: &str, words: &str) -> Result<String> {
    Ok(run_for(session, &["answer", "--local", "--", id, "-"], words)?.printed)
}

pub struct Said {
    pub printed: String,
    pub aside: String,
    /// It exited with 3: some of its work is left undone.
    pub has_left_some: bool,
}

/// Runs `tenter ARGS` on the session's machine, which may be this one.
pub fn run_for(session: &SessionInfo, args: &[&str], input: &str) -> Result<Said> {
    let mut command;
    if session.is_remote {
        command = on_its_host(session, args, false)?;
    } else {
        command = spawn::own_command(None)?;
        command.args(args);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut ssh = command.spawn().context("cannot start ssh")?;
    let _ = ssh.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
    let output = ssh.wait_with_output()?;
    let [printed, complaint] = [&output.stdout, &output.stderr]
        .map(|bytes| text::printable(&text::decode(bytes)).into_owned());
    let host = if session.is_remote { format!("{}: ", session.row.host) } else { String::new() };
    let has_left_some = output.status.code() == Some(3);
    let cause = complaint.trim().trim_start_matches("error: ");
    anyhow::ensure!(output.status.success() || has_left_some, "{host}{cause}");
    Ok(Said { printed, aside: complaint, has_left_some })
}

pub fn on_its_host(session: &SessionInfo, args: &[&str], with_terminal: bool) -> Result<Command> {
    anyhow::ensure!(!session.stale, "{} is out of reach; it is being retried", session.row.host);
    Ok(link::command(&session.row.host, args, with_terminal))
}
