//! What makes a watcher look before its time.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use crate::os::files;
use crate::os::watch::{self, Watcher};
use crate::store::{Store, journal};

pub enum Wake {
    Journal,
    /// An agent has written its status file.
    StatusFile,
    Stop,
    /// Someone wants statuses. `looked` is dropped once that tmux server has been looked at.
    Wanted {
        tmux: Option<PathBuf>,
        looked: Option<Sender<()>>,
    },
}

/// Without a watcher, as when the system has none to spare, changes show at the usual pace.
pub fn on_journal(store: &Store, waker: Sender<Wake>) -> Option<Watcher> {
    let folder = journal::folder(store);
    files::private_dir(&folder).ok()?;
    on_change(&folder, waker, || Wake::Journal)
}

pub fn on_change(folder: &Path, waker: Sender<Wake>, wake: fn() -> Wake) -> Option<Watcher> {
    watch::on_change(folder, move || drop(waker.send(wake())))
}
