//! Tells when something in a folder has changed.

use std::path::Path;

use notify::{EventKind, RecursiveMode, Watcher as _};

/// It watches until it is dropped.
pub type Watcher = notify::RecommendedWatcher;

/// `None` if the system has no watcher to spare.
pub fn on_change(folder: &Path, tell: impl Fn() + Send + 'static) -> Option<Watcher> {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
            tell();
        }
    })
    .ok()?;
    watcher.watch(folder, RecursiveMode::Recursive).ok()?;
    Some(watcher)
}
