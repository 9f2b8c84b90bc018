//! The terminal of an agent under `tenter run`: what the relay sees of it, and the socket through
//! which other processes look at it and type.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::backlog::Backlog;
use super::emulator::Emulator;
use super::{Terminal, View};
use crate::config::Env;
use crate::event::Time;
use crate::os::process::Process;
use crate::os::pty::{Keyboard, Observer};
use crate::os::{files, socket};
use crate::problem::Problem;
use crate::store::Pane;

/// An agent asks with this whether its terminal takes status reports. The same bytes say yes.
const STATUS_QUERY: &[u8] = b"\x1b]7501;?\x1b\\";
/// The query without its end, which may also be a bell.
const QUERY_LENGTH: usize = STATUS_QUERY.len() - 2;

/// What has passed through the relay.
#[derive(smart_default::SmartDefault)]
pub struct Traffic {
    pub backlog: Backlog,
    /// The last bytes, in which a query may have begun.
    seam: Vec<u8>,
    #[default(Time::now())]
    pub last_output: Time,
    /// When the user last typed there, or gave it the focus.
    pub last_input: Time,
    /// The terminal has said that it has the focus. It does if the agent asks for that.
    pub focused: bool,
}

#[derive(Clone)]
pub struct RelayedScreen {
    /// Apart from the emulator, so that no key waits for that.
    traffic: Arc<Mutex<Traffic>>,
    emulator: Arc<Mutex<Emulator>>,
    changes: Option<SyncSender<()>>,
}

impl RelayedScreen {
    /// The channel tells of each change, and closes when this is dropped.
    pub fn new() -> (Self, Receiver<()>) {
        let (sender, changes) = mpsc::sync_channel(1);
        let emulator = Arc::new(Mutex::new(Emulator::new(0, 0)));
        (Self { traffic: Arc::default(), emulator, changes: Some(sender) }, changes)
    }

    /// A copy that does not keep the channel open.
    pub fn reader(&self) -> Self {
        Self { changes: None, ..self.clone() }
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It has had all the output so far.
    pub fn emulator(&self) -> MutexGuard<'_, Emulator> {
        let mut emulator = self.emulator.lock().unwrap_or_else(PoisonError::into_inner);
        let output = self.traffic().backlog.take();
        emulator.feed(&output);
        emulator
    }

    fn change(&self) -> MutexGuard<'_, Traffic> {
        let traffic = self.traffic();
        let _ = self.changes.as_ref().map(|changes| changes.try_send(()));
        traffic
    }
}

impl Observer for RelayedScreen {
    fn output(&self, bytes: &[u8]) -> &'static [u8] {
        let mut traffic = self.change();
        traffic.last_output = Time::now();
        let (seam, most) = (&mut traffic.seam, bytes.len().min(QUERY_LENGTH - 1));
        seam.extend(&bytes[..most]);
        let has_query = |bytes| memmem::find(bytes, &STATUS_QUERY[..QUERY_LENGTH]).is_some();
        let is_asked = has_query(bytes) || has_query(seam);
        seam.extend(&bytes[most.max(bytes.len() - most)..]);
        seam.drain(..seam.len().saturating_sub(QUERY_LENGTH - 1));
        let is_due = traffic.backlog.push(bytes);
        drop(traffic);
        if is_due {
            drop(self.emulator());
        }
        if is_asked { STATUS_QUERY } else { &[] }
    }

    fn input(&self, bytes: &[u8]) {
        let mut traffic = self.change();
        match bytes {
            b"\x1b[O" => traffic.focused = false,
            b"\x1b[I" => (traffic.focused, traffic.last_input) = (true, Time::now()),
            // The terminal's answers to the agent's queries show no one at the keyboard.
            [0x1b, b']' | b'P' | b'_', ..]
            | [0x1b, b'[', b'?', ..]
            | [0x1b, b'[', .., b'R' | b'c' | b'n' | b't' | b'y'] => {}
            _ => traffic.last_input = Time::now(),
        }
    }

    fn resize(&self, rows: u16, columns: u16) {
        let mut emulator = self.emulator();
        emulator.resize(rows, columns);
        drop(self.change());
    }
}

/// Each is answered with the screen.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RelayRequest {
    Look,
    Paste(String),
    Press(String),
    /// The rows and columns of a terminal that is attached, and what was typed there.
    Visit(Option<(u16, u16)>, Vec<u8>),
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
            let takes_pastes = screen.emulator().cells().bracketed_paste();
            let keys = match request {
                RelayRequest::Look => Vec::new(),
                RelayRequest::Paste(text) if takes_pastes => {
                    format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r")).into()
                }
                RelayRequest::Paste(text) => text.replace('\n', " ").into(),
                RelayRequest::Press(key) => key.into(),
                RelayRequest::Visit(room, keys) => {
                    keyboard.fit(room, &screen);
                    if !keys.is_empty() {
                        screen.input(&keys);
                    }
                    keys
                }
            };
            keyboard.press(&keys).map_err(|error| error.to_string())?;
            Ok(View::of(screen.emulator().cells()))
        })?;
        Ok(TempPath::try_from_path(path)?)
    }

    /// Gives the agent the `keys`, and a size that fits into `room` as well as its own terminal.
    pub fn visit(&self, room: Option<(u16, u16)>, keys: Vec<u8>) -> io::Result<View> {
        socket::ask(&self.0, &RelayRequest::Visit(room, keys))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_is_answered_once_wherever_it_is_cut() {
        let output = [b"some text first", STATUS_QUERY, b"and more"].concat();
        for size in 1..=output.len() {
            let screen = RelayedScreen::new().0;
            let answers = output.chunks(size).flat_map(|chunk| screen.output(chunk));
            assert_eq!(answers.copied().collect::<Vec<_>>(), STATUS_QUERY, "{size}");
        }
    }
}
