//! The way to a session's terminal: its tmux pane, or the `tenter run` that relays it.

use std::io;
use std::path::PathBuf;

use super::View;
use super::door::{self, Knock};
use crate::config::Env;
use crate::problem::Problem;
use crate::sensors::tmux::Tmux;
use crate::socket;
use crate::store::Record;

/// tmux refuses a command line over 16 KiB.
const CHUNK: usize = 8 << 10;

#[derive(Debug, Clone)]
pub enum Port {
    Tmux(Tmux, String),
    Relay(PathBuf),
}

/// The session's tmux server and pane, if they are on this machine.
pub(super) fn tmux_pane(env: &Env, record: &Record) -> Option<(Tmux, String)> {
    let pane = record.pane.as_ref().filter(|_| record.host == env.host())?;
    let is_id = pane.name.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok());
    Some((Tmux::new(&env.which("tmux")?, pane.tmux.as_ref().filter(|_| is_id)?), pane.name.clone()))
}

impl Port {
    pub fn of(env: &Env, record: &Record) -> Result<Self, Problem> {
        let id = &record.id;
        if record.host != env.host() {
            return Err(Problem::new(
                format!("session {id} runs on {}", record.host),
                "run the command there",
            ));
        }
        if let Some(relay) = record.pane.as_ref().and_then(|pane| pane.relay) {
            return Ok(Self::Relay(door::path(env, relay.pid)?));
        }
        tmux_pane(env, record).map(|(tmux, pane)| Self::Tmux(tmux, pane)).ok_or_else(|| {
            Problem::new(
                format!("session {id} has no pane that Tenter can type into"),
                "start the agent in tmux, or with `tenter run AGENT`",
            )
        })
    }

    pub fn look(&self) -> io::Result<View> {
        match self {
            Self::Relay(door) => socket::ask(door, &Knock::Look),
            Self::Tmux(tmux, pane) => {
                let size = ["display-message", "-p", "-t", pane, View::TMUX_FORMAT, ";"];
                let printed = run(tmux, &[&size[..], &["capture-pane", "-p", "-e", "-t", pane]].concat())?;
                View::from_tmux(&printed).ok_or_else(|| io::Error::other("tmux does not know the pane"))
            }
        }
    }

    pub(super) fn paste(&self, text: &str) -> io::Result<()> {
        match self {
            Self::Relay(door) => socket::ask::<View>(door, &Knock::Paste(text.to_owned())).map(drop),
            Self::Tmux(tmux, pane) => through_buffer(tmux, pane, text, "-dp"),
        }
    }

    pub(super) fn press_enter(&self) -> io::Result<()> {
        match self {
            Self::Relay(door) => socket::ask::<View>(door, &Knock::Enter).map(drop),
            Self::Tmux(tmux, pane) => through_buffer(tmux, pane, "\n", "-d"),
        }
    }
}

pub(super) fn run(tmux: &Tmux, args: &[&str]) -> io::Result<String> {
    match tmux.run(args) {
        Some((printed, true)) => Ok(printed),
        Some(_) => Err(io::Error::other("its tmux pane is gone")),
        None => Err(io::Error::other("tmux does not answer")),
    }
}

/// Unlike `send-keys`, a buffer reaches this pane alone, also in copy mode or with synchronised panes.
fn through_buffer(tmux: &Tmux, pane: &str, mut text: &str, flags: &str) -> io::Result<()> {
    let buffer = format!("tenter-{}{pane}", std::process::id());
    let mut fill = || {
        let mut mode = "-b";
        while !text.is_empty() {
            let (chunk, rest) = text.split_at(text.floor_char_boundary(CHUNK));
            // tmux takes a final semicolon for the end of its command.
            let chunk =
                chunk.strip_suffix(';').map_or_else(|| chunk.to_owned(), |start| format!("{start}\\;"));
            run(tmux, &["set-buffer", mode, &buffer, "--", &chunk])?;
            (text, mode) = (rest, "-ab");
        }
        run(tmux, &["paste-buffer", flags, "-b", &buffer, "-t", pane]).map(drop)
    };
    fill().inspect_err(|_| drop(tmux.run(&["delete-buffer", "-b", &buffer])))
}
