//! What makes a watcher look before its time.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::os::files;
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
pub fn on_journal(store: &Store, waker: Sender<Wake>) -> Option<RecommendedWatcher> {
    let folder = journal::folder(store);
    files::private_dir(&folder).ok()?;
    on_change(&folder, waker, || Wake::Journal)
}

pub fn on_change(folder: &Path, waker: Sender<Wake>, wake: fn() -> Wake) -> Option<RecommendedWatcher> {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
            let _ = waker.send(wake());
        }
    })
    .ok()?;
    watcher.watch(folder, RecursiveMode::Recursive).ok()?;
    Some(watcher)
}
