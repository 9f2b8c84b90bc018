//! The socket through which a `tenter run` shows its agent's screen and takes a prompt.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use super::View;
use crate::config::Env;
use crate::problem::Problem;
use crate::sensors::process::Process;
use crate::sensors::relay::{Relay, SharedGlass};
use crate::{files, socket, text};

const PATIENCE: Timespec = Timespec { tv_sec: 4, tv_nsec: 0 };

/// Each is answered with the screen.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Knock {
    Look,
    Paste(String),
    Enter,
}

/// The socket goes when this is dropped.
pub struct Door(PathBuf);

pub(super) fn path(env: &Env, relay: u32) -> Result<PathBuf, Problem> {
    let host = text::digest(env.host().as_bytes(), 8);
    Ok(env.state_dir()?.join("relays").join(host).join(relay.to_string()))
}

impl Door {
    pub fn open(env: &Env, relay: &Relay) -> io::Result<Self> {
        let path = path(env, std::process::id()).map_err(io::Error::other)?;
        path.parent().into_iter().for_each(remove_leftovers);
        let (listener, keyboard, glass) = (socket::listen(&path)?, relay.keyboard()?, relay.glass());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let _ = socket::answer(&stream, |knock| {
                    answer(knock, &keyboard, &glass).map_err(|error| error.to_string())
                });
            }
        });
        Ok(Self(path))
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// The sockets of relays that were killed.
fn remove_leftovers(folder: &Path) {
    for (_, path) in files::newest_first(folder) {
        let pid = path.file_name().and_then(|name| name.to_str()?.parse().ok());
        if pid.and_then(Process::of).is_none() {
            let _ = std::fs::remove_file(path);
        }
    }
}

fn answer(knock: Knock, keyboard: &OwnedFd, glass: &SharedGlass) -> io::Result<View> {
    let takes_pastes = glass.lock().emulator.cells().bracketed_paste();
    let keys = match knock {
        Knock::Look => String::new(),
        Knock::Paste(text) if takes_pastes => format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r")),
        Knock::Paste(text) => text.replace('\n', " "),
        Knock::Enter => "\r".to_owned(),
    };
    let mut rest = keys.as_bytes();
    while !rest.is_empty() {
        match rustix::io::write(keyboard, rest) {
            Ok(taken) => rest = &rest[taken..],
            Err(Errno::AGAIN | Errno::INTR) => {
                if poll(&mut [PollFd::new(keyboard, PollFlags::OUT)], Some(&PATIENCE)) == Ok(0) {
                    return Err(io::Error::other("the agent does not read its terminal"));
                }
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(View::of(glass.lock().emulator.cells()))
}
