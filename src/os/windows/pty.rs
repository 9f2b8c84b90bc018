//! Tenter relays no terminal on Windows, so these types have no values.

use std::io;
use std::process::{Command, ExitStatus};

use crate::os::pty::Observer;

pub fn can_relay() -> bool {
    false
}

pub enum Keyboard {}

impl Keyboard {
    pub fn press(&self, _: &[u8]) -> io::Result<()> {
        match *self {}
    }

    pub fn fit(&self, _: Option<(u16, u16)>, _: &dyn Observer) {
        match *self {}
    }
}

pub enum Pty {}

impl Pty {
    pub fn start(_: Command, _: &dyn Observer) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn keyboard(&self) -> io::Result<Keyboard> {
        match *self {}
    }

    pub fn job_id(&self) -> u32 {
        match *self {}
    }

    pub fn run(self) -> io::Result<ExitStatus> {
        match self {}
    }
}

pub mod job {
    use std::ffi::OsString;
    use std::io;
    use std::process::{ExitCode, ExitStatus};

    pub const COMMAND: &str = "monitor";
    pub const TERMINAL: &str = "TENTER_RELAYED_TERMINAL";

    pub fn run(_: Option<OsString>, _: impl Iterator<Item = OsString>) -> io::Result<ExitCode> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn end_like(status: ExitStatus) -> ExitCode {
        std::process::exit(status.code().unwrap_or(1))
    }
}
