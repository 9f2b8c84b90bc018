//! Runs one command of Tenter's on another machine, or for a session wherever that is.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};

use super::login::{self, MARK};
use super::unreachable;
use crate::config::Link;
use crate::os::spawn;
use crate::service::sessions::SessionInfo;
use crate::text;

pub struct Ran {
    pub stdout: Vec<u8>,
    pub code: i32,
}

/// What the login prints is left out. `aside` gets each line of Tenter's stderr as it comes.
pub fn run(link: &Link, args: &[&str], stdin: Stdio, mut aside: impl FnMut(&str)) -> Result<Ran> {
    let mut child = login::start(link, args, stdin).map_err(|cause| unreachable(link, &cause))?;
    let (stdout, stderr) = (child.stdout.take(), login::lines_of(child.stderr.take()));
    let reader = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        stdout.map(|mut pipe| pipe.read_to_end(&mut bytes));
        bytes
    });
    let of_login: Vec<String> = stderr.iter().take_while(|line| !login::is_mark(line)).collect();
    for line in stderr {
        aside(&line);
    }
    let (mut stdout, code) = (reader.join().unwrap_or_default(), child.wait()?.code());
    let start = memchr::memmem::find(&stdout, format!("{MARK}\n").as_bytes());
    let (Some(start), Some(code @ ..login::NOT_FOUND)) = (start, code) else {
        let said = if start.is_some() { &[] } else { &of_login[..] };
        bail!(unreachable(link, &login::why_it_ended(code, said)));
    };
    stdout.drain(..=start + MARK.len());
    Ok(Ran { stdout, code })
}

pub struct Said {
    pub printed: String,
    pub aside: String,
    /// It exited with 3: some of its work is left undone.
    pub has_left_some: bool,
}

/// Runs `tenter ARGS` on the session's machine, which may be this one, for text to show.
pub fn run_for(session: &SessionInfo, args: &[&str], input: &str) -> Result<Said> {
    let (mut stdin, mut aside) = (tempfile::tempfile()?, String::new());
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
    let Ran { stdout, code } = if session.is_remote() {
        run(current_link(session)?, args, stdin.into(), |line| aside += line)?
    } else {
        let output = spawn::own_command(None)?.args(args).stdin(stdin).output()?;
        aside += &text::decode(&output.stderr);
        Ran { stdout: output.stdout, code: output.status.code().unwrap_or(1) }
    };
    let [printed, aside] =
        [text::decode(&stdout), aside.into()].map(|said| text::printable(&said).into_owned());
    let host = session.link.as_ref().map(|link| format!("{}: ", link.name)).unwrap_or_default();
    ensure!(
        matches!(code, 0 | 3),
        "{host}{}",
        aside.trim().trim_start_matches("error: ").replace("\n hint:", ";")
    );
    Ok(Said { printed, aside, has_left_some: code == 3 })
}

/// A command that needs this terminal.
pub fn on_its_host(session: &SessionInfo, args: &[&str]) -> Result<Command> {
    Ok(login::with_terminal(current_link(session)?, args))
}

fn current_link(session: &SessionInfo) -> Result<&Link> {
    let link = session.link.as_ref().filter(|_| !session.stale);
    link.ok_or_else(|| anyhow::anyhow!("{} is out of reach; it is being retried", session.row.host))
}
