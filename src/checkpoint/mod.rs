//! Snapshots of a project's files around each turn, and putting files back.
//!
//! The content is in a git repository of Tenter's own. It gets bytes and never sees the working tree, so no
//! attribute, filter or `autocrlf` changes them. The user's repository is only asked which files it ignores.

mod changes;
mod git;
mod name;
mod restore;
mod scan;
mod snapshot;
mod take;
mod tidy;
mod turns;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::config::{Env, HistorySettings};
use crate::os::files;
use crate::store::Store;
use crate::text;
use git::Git;

pub use changes::{Change, Changes};
pub use name::Name;
pub use snapshot::Entry;
pub use turns::{Checkpoint, Turn};

/// Another session's first snapshot may be under way.
const LOCK_TIMEOUT: Duration = Duration::from_secs(100);

/// One project's checkpoints, under their lock.
pub struct Checkpoints {
    pub root: PathBuf,
    /// Oldest first, of all sessions.
    pub turns: Vec<Turn>,
    /// A turn outlasts its session, so without a history it has no prompt.
    pub keeps_prompts: bool,
    store: Store,
    folder: PathBuf,
    git: Git,
    bounds: HistorySettings,
    _lock: File,
}

impl Checkpoints {
    fn folder(store: &Store, root: &Path) -> PathBuf {
        store.root().join("checkpoints").join(text::digest(root.as_os_str().as_encoded_bytes(), 16))
    }

    pub fn exist(store: &Store, root: &Path) -> bool {
        Self::folder(store, root).join(turns::FILE).exists()
    }

    /// `root` must be a real path.
    pub fn open(env: &Env, root: &Path) -> Result<Self> {
        let store = Store::open(env)?;
        let folder = Self::folder(&store, root);
        let failed = || format!("cannot keep checkpoints in {}", folder.display());
        // Beside the folder, which may be removed under it.
        let lock = files::lock_file(&folder.with_extension("lock")).with_context(failed)?;
        ensure!(
            files::lock_within(&lock, LOCK_TIMEOUT)?,
            "another process keeps this project's checkpoints locked"
        );
        files::private_dir(&folder).with_context(failed)?;
        let mut bounds = HistorySettings::load(env);
        let keeps_prompts = !bounds.is_off();
        if bounds.keep.is_zero() {
            bounds.keep = Duration::from_hours(24);
        }
        let (git, turns) = (Git::open(env, folder.join("git"))?, turns::load(&store, &folder)?);
        Ok(Self { root: root.to_owned(), turns, keeps_prompts, store, folder, git, bounds, _lock: lock })
    }
}
