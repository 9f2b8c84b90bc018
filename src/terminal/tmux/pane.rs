//! One pane of a tmux server.

use std::io::{self, IsTerminal};
use std::process::Command;

use super::Tmux;
use crate::config::Env;
use crate::os::host::Host;
use crate::os::process::Process;
use crate::problem::Problem;
use crate::store::Record;
use crate::terminal::tab::Tab;
use crate::terminal::{Terminal, View};
use crate::text;

/// tmux refuses a command line over 16 KiB.
const CHUNK: usize = 8 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TmuxPane {
    tmux: Tmux,
    id: String,
}

impl TmuxPane {
    /// The session's pane, if it is on this machine.
    pub fn of(env: &Env, record: &Record) -> Option<Self> {
        let pane = record.pane.as_ref().filter(|_| record.is_on(&Host::own()))?;
        let is_id = pane.name.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok());
        let tmux = Tmux::new(&super::Program::new(env).path()?, pane.tmux.as_ref()?);
        is_id.then(|| Self { tmux, id: pane.name.clone() })
    }

    /// The one that the user is in.
    pub fn current(env: &Env) -> Option<Self> {
        let tmux = Tmux::own(env)?;
        let id = tmux.ask(&["display-message", "-p", "#{pane_id}"]).ok()?.trim_end().to_owned();
        Some(Self { tmux, id })
    }

    /// Shows the pane of `session`. Where no client is attached to its server, returns the command
    /// that attaches this terminal.
    pub fn jump(&self, env: &Env, session: &str) -> Result<Option<Command>, Problem> {
        let Self { tmux, id: pane } = self;
        let failed = |error| {
            let cause = format!("cannot jump to session {session}: {error}");
            Problem::new(cause, "`tenter status` lists the sessions")
        };
        let select = ["select-window", "-t", pane, ";", "select-pane", "-t", pane];
        if !tmux.clients().is_empty() {
            // In one step, since `switch-client` forgets a prefix key that was pressed in between.
            let switch = [&select[..], &[";", "switch-client", "-t", pane]].concat();
            let client =
                tmux.ask(&[&switch[..], &[";", "display-message", "-p", "#{client_pid}"]].concat());
            let client = client.map_err(failed)?.trim().parse().ok().and_then(Process::of);
            let is_elsewhere = |_: &Process| env.tmux_socket().as_ref() != Some(&tmux.socket);
            let tab = client.filter(is_elsewhere).and_then(|client| Tab::of(env, &client).ok()?);
            let _ = tab.map(|tab| tab.show());
            return Ok(None);
        }
        tmux.ask(&select).map_err(failed)?;
        if env.tmux_socket().as_ref() == Some(&tmux.socket) {
            return Ok(None);
        }
        if !io::stdin().is_terminal() {
            let socket = text::shell_word(&tmux.socket.to_string_lossy());
            let cause = format!("no terminal is attached to the tmux server of session {session}");
            return Err(Problem::new(cause, format!("run `tmux -S {socket} attach -t {pane}`")));
        }
        let mut attach = Command::new(&tmux.program);
        attach.env_remove("TMUX").arg("-S").arg(&tmux.socket).args(["attach-session", "-t", pane]);
        Ok(Some(attach))
    }

    /// Unlike `send-keys`, a buffer reaches this pane alone, also in copy mode or with synchronised
    /// panes.
    fn through_buffer(&self, mut text: &str, flags: &str) -> io::Result<()> {
        let Self { tmux, id: pane } = self;
        let buffer = format!("tenter-{}{pane}", std::process::id());
        let mut fill = || {
            let mut mode = "-b";
            while !text.is_empty() {
                let (chunk, rest) = text.split_at(text.floor_char_boundary(CHUNK));
                // tmux takes a final semicolon for the end of its command.
                let escaped = chunk.strip_suffix(';').map(|start| format!("{start}\\;"));
                tmux.ask(&[
                    "set-buffer",
                    mode,
                    &buffer,
                    "--",
                    escaped.as_deref().unwrap_or(chunk),
                ])?;
                (text, mode) = (rest, "-ab");
            }
            // In copy mode or a chooser, tmux does not mark a paste as one, and each line break is
            // an Enter.
            let leave_modes: &[&str] =
                if flags.contains('p') { &["copy-mode", "-q", "-t", pane, ";"] } else { &[] };
            tmux.ask(&[leave_modes, &["paste-buffer", flags, "-b", &buffer, "-t", pane]].concat())
                .map(drop)
        };
        fill().inspect_err(|_| drop(tmux.run(&["delete-buffer", "-b", &buffer])))
    }
}

impl Terminal for TmuxPane {
    fn look(&self) -> io::Result<View> {
        let size = ["display-message", "-p", "-t", &self.id, View::TMUX_FORMAT, ";"];
        let printed =
            self.tmux.ask(&[&size[..], &["capture-pane", "-p", "-e", "-t", &self.id]].concat())?;
        View::from_tmux(&printed).ok_or_else(|| io::Error::other("tmux does not know the pane"))
    }

    fn paste(&self, text: &str) -> io::Result<()> {
        self.through_buffer(text, "-dp")
    }

    fn press(&self, key: &str) -> io::Result<()> {
        // A newer tmux makes a buffer's control characters harmless, unless it is given a flag that
        // an older one lacks.
        let is_control = key.contains(|c: char| c.is_control() && c != '\r' && c != '\t');
        if is_control && self.through_buffer(key, "-dS").is_ok() {
            return Ok(());
        }
        self.through_buffer(&key.replace('\r', "\n"), "-d")
    }
}
