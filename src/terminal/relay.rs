//! The terminal of an agent under `tenter run`: what the relay sees of it, and the socket through
//! which other processes look at it and type.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::emulator::{Emulator, STATUS_QUERY};
use super::{Terminal, View};
use crate::config::Env;
use crate::event::Time;
use crate::os::process::Process;
use crate::os::pty::{Keyboard, Observer};
use crate::os::{files, socket};
use crate::problem::Problem;
use crate::store::Pane;

/// What has passed through the relay.
#[derive(smart_default::SmartDefault)]
pub struct Observed {
    #[default(Emulator::new(0, 0))]
    pub emulator: Emulator,
    #[default(Time::now())]
    pub last_output: Time,
    pub last_input: Time,
    /// The terminal has said that it has the focus. It does if the agent asks for that.
    pub focused: bool,
}

#[derive(Clone)]
pub struct RelayedScreen {
    observed: Arc<Mutex<Observed>>,
    changes: Option<SyncSender<()>>,
}

impl RelayedScreen {
    /// The channel tells of each change, and closes when this is dropped.
    pub fn new() -> (Self, Receiver<()>) {
        let (sender, changes) = mpsc::sync_channel(1);
        (Self { observed: Arc::default(), changes: Some(sender) }, changes)
    }

    /// A copy that does not keep the channel open.
    pub fn reader(&self) -> Self {
        Self { changes: None, ..self.clone() }
    }

    pub fn lock(&self) -> MutexGuard<'_, Observed> {
        self.observed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self) -> MutexGuard<'_, Observed> {
        let observed = self.lock();
        let _ = self.changes.as_ref().map(|changes| changes.try_send(()));
        observed
    }
}

impl Observer for RelayedScreen {
    fn output(&self, bytes: &[u8]) -> &'static [u8] {
        let mut observed = self.change();
        observed.last_output = Time::now();
        if observed.emulator.feed(bytes) > 0 { STATUS_QUERY } else { &[] }
    }

    fn input(&self, bytes: &[u8]) {
        let mut observed = self.change();
        match bytes {
            b"\x1b[I" | b"\x1b[O" => observed.focused = bytes == b"\x1b[I",
            // The terminal's answers to the agent's queries show no one at the keyboard.
            [0x1b, b']' | b'P' | b'_', ..] | [0x1b, b'[', .., b'R' | b'c' | b'n' | b't' | b'y'] => {
            }
            _ => observed.last_input = Time::now(),
        }
    }

    fn resize(&self, rows: u16, columns: u16) {
        self.change().emulator.resize(rows, columns);
    }
}

/// Each is answered with the screen.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RelayRequest {
    Look,
    Paste(String),
    Press(String),
}

pub struct RelaySocket(PathBuf);

impl RelaySocket {
    pub fn of(env: &Env, pane: &Pane) -> Result<Self, Problem> {
        let folder = pane.relay_folder.as_deref().unwrap_or_default();
        let relay = pane.relay.map_or(0, |relay| relay.pid);
        Ok(Self(env.state_dir()?.join("relays").join(folder).join(relay.to_string())))
    }

    /// Serves this process's socket, which goes when the result is dropped.
    pub fn serve(
        env: &Env,
        pane: &Pane,
        keyboard: Keyboard,
        screen: RelayedScreen,
    ) -> Result<TempPath> {
        let Self(path) = Self::of(env, pane)?;
        path.parent().into_iter().for_each(remove_leftovers);
        socket::serve(&path, move |request| {
            let takes_pastes = screen.lock().emulator.cells().bracketed_paste();
            let keys = match request {
                RelayRequest::Look => String::new(),
                RelayRequest::Paste(text) if takes_pastes => {
                    format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r"))
                }
                RelayRequest::Paste(text) => text.replace('\n', " "),
                RelayRequest::Press(key) => key,
            };
            keyboard.press(keys.as_bytes()).map_err(|error| error.to_string())?;
            Ok(View::of(screen.lock().emulator.cells()))
        })?;
        Ok(TempPath::try_from_path(path)?)
    }
}

impl Terminal for RelaySocket {
    fn look(&self) -> io::Result<View> {
        socket::ask(&self.0, &RelayRequest::Look)
    }

    fn paste(&self, text: &str) -> io::Result<()> {
        socket::ask::<View>(&self.0, &RelayRequest::Paste(text.to_owned())).map(drop)
    }

    fn press(&self, key: &str) -> io::Result<()> {
        socket::ask::<View>(&self.0, &RelayRequest::Press(key.to_owned())).map(drop)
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
