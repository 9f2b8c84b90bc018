//! A session's terminal: reads its screen, types into it, and takes the user there.

pub mod attach;
pub mod backlog;
pub mod banner;
pub mod dialogs;
pub mod emulator;
pub mod relay;
pub mod rules;
pub mod tab;
pub mod tmux;
mod typing;
mod view;

use std::io;

use crate::config::Env;
use crate::os::host::Host;
use crate::problem::Problem;
use crate::store::Record;
use relay::RelaySocket;
use tmux::TmuxPane;

pub use typing::{Obstacle, Prompt, Typist};
pub use view::View;

/// A tmux pane, or the terminal that `tenter run` relays.
pub trait Terminal: Send {
    fn look(&self) -> io::Result<View>;
    fn paste(&self, text: &str) -> io::Result<()>;
    /// The bytes of one key.
    fn press(&self, key: &str) -> io::Result<()>;
}

/// Fails on a system where no session has a terminal that Tenter can reach.
pub fn ensure_supported() -> Result<(), Problem> {
    if cfg!(windows) {
        return Err(Problem::new(
            "on Windows, Tenter cannot read an agent's terminal, type into it or jump to it",
            "switch to the agent's own window, or run it and Tenter in WSL",
        ));
    }
    Ok(())
}

pub fn of(env: &Env, record: &Record) -> Result<Box<dyn Terminal>, Problem> {
    let id = &record.id;
    if !record.is_on(&Host::own()) {
        let cause = format!("session {id} runs on {}", record.host);
        return Err(Problem::new(cause, "run the command there"));
    }
    ensure_supported()?;
    if let Some(pane) = record.pane.as_ref().filter(|pane| pane.relay.is_some()) {
        return Ok(Box::new(RelaySocket::of(env, pane)?));
    }
    let hint = if record.is_in_editor() {
        "do it in its editor; to answer its dialogs from here, have the editor start `tenter run \
         AGENT`"
    } else {
        "run `tenter connect --shell` and restart the agent, or start it with `tenter run AGENT`"
    };
    let none = || Problem::new(format!("session {id} has no pane that Tenter can type into"), hint);
    Ok(Box::new(TmuxPane::of(env, record).ok_or_else(none)?))
}
