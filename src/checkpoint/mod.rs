//! The record of a work tree at each prompt, who changed what in it, and putting files back.
//!
//! A project has one [`listing`] of its files, as they were at its last checkpoint. Each checkpoint
//! stores how it differs from the one before, and a turn is a run of those. The content is in a git
//! repository of Tenter's own, which gets bytes and never sees the work tree, so no attribute,
//! filter or `autocrlf` changes them.

pub mod borrow;
pub mod calls;
mod compare;
mod copy;
mod entry;
mod git;
mod index;
mod judge;
mod listing;
mod makers;
mod name;
mod only_copy;
mod owner;
mod patch;
mod plan;
mod restore;
mod rules;
mod scan;
mod take;
mod tidy;
mod turns;
mod undos;
mod v1;
mod wishes;
mod write_out;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::config::{Env, HistorySettings};
use crate::os::files;
use crate::problem::Problem;
use crate::store::Store;
use crate::{stored, text};
use git::Git;
use listing::Listing;

pub use entry::{Entry, Nanos, Stat};
pub use makers::Makers;
pub use name::Name;
pub use owner::{Account, Owner};
pub use patch::Layer;
pub use plan::{Plan, Step};
pub use scan::TooLarge;
pub use turns::{Head, Part, Turns};
pub use undos::Undo;
pub use wishes::Left;

/// Another session's first checkpoint may be under way.
const LOCK_TIMEOUT: Duration = Duration::from_secs(100);

/// One project's checkpoints, under their lock.
pub struct Checkpoints<'a> {
    pub root: PathBuf,
    pub turns: Turns,
    /// What the user should hear once.
    pub notices: Vec<String>,
    env: &'a Env,
    store: Store,
    folder: PathBuf,
    git: Git,
    bounds: HistorySettings,
    /// Set once a checkpoint has been taken.
    listing: Listing,
    lock: File,
}

/// Fails for a folder that many programs share.
pub fn check_place(env: &Env, root: &Path) -> Result<(), Problem> {
    let shared = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    let is_in_state = env.state_dir().is_ok_and(|state| root.starts_with(files::resolve(state)));
    if root.parent().is_none()
        || env.home().is_ok_and(|home| files::resolve(home).starts_with(root))
        || shared.iter().any(|folder| files::resolve(folder) == root)
        || is_in_state
    {
        let cause = format!("{} is not a project's folder", env.pretty(root));
        return Err(Problem::new(cause, "only the repositories below it are covered"));
    }
    Ok(())
}

impl<'a> Checkpoints<'a> {
    fn folder(store: &Store, root: &Path) -> PathBuf {
        store.root().join("checkpoints").join(text::digest_of_path(root, 16))
    }

    pub fn exist(store: &Store, root: &Path) -> bool {
        Self::folder(store, root).join(turns::FILE).exists()
    }

    /// `root` must be a real path.
    pub fn open(env: &'a Env, root: &Path) -> Result<Self> {
        let store = Store::open(env)?;
        let folder = Self::folder(&store, root);
        let failed = || format!("cannot keep checkpoints in {}", env.pretty(&folder));
        // Beside the folder, which may be removed under it.
        let lock = files::lock_file(&folder.with_extension("lock")).with_context(failed)?;
        let is_locked = files::lock_within(&lock, LOCK_TIMEOUT)?;
        ensure!(is_locked, "another process keeps this project's checkpoints locked");
        files::private_dir(&folder).with_context(failed)?;
        let mut bounds = HistorySettings::load(env);
        if bounds.keep.is_zero() {
            bounds.keep = Duration::from_hours(24);
        }
        let (git, root) = (Git::new(folder.join("git")), root.to_owned());
        let (turns, notices, listing) = Default::default();
        let mut checkpoints =
            Self { root, turns, notices, env, store, folder, git, bounds, listing, lock };
        checkpoints.load_turns()?;
        Ok(checkpoints)
    }

    /// Reads one of this project's JSON files.
    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.folder.join(name);
        let Some(bytes) = files::if_present(fs::read(&path))? else {
            bail!(missing(&format!("{} is gone", self.env.pretty(&path))));
        };
        stored::parse(&bytes)
            .map_err(|error| missing(&format!("{}: {error}", self.env.pretty(&path))).into())
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_bytes(name, &serde_json::to_vec(value)?)
    }

    /// In one step, but with no flush, which would delay the prompt for as long as the disk is
    /// busy.
    fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (path, draft) = (self.folder.join(name), self.folder.join("draft"));
        let written = files::create_private(&draft)
            .and_then(|mut file| file.write_all(bytes))
            .and_then(|()| files::swap(&draft, &path));
        let _ = fs::remove_file(draft);
        written.with_context(|| format!("cannot write {}", self.env.pretty(&path)))
    }
}

fn missing(what: &str) -> Problem {
    let cause = format!("a part of the checkpoint is missing: {what}");
    Problem::new(cause, "this does not affect later turns")
}
