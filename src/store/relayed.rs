//! Which sessions have a relay between them and their editor. A hook must know that before the
//! session has a record.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::Store;
use crate::os::files;
use crate::os::process::{Process, ProcessId};

fn has_its_relay(mark: &Path) -> bool {
    let relay = std::fs::read(mark).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    relay.is_some_and(|relay: ProcessId| relay.is_alive())
}

impl Store {
    fn marks(&self) -> PathBuf {
        self.root().join("editors")
    }

    /// This process is the session's relay until the result is dropped.
    pub fn mark_relayed(&self, record: &str) -> Result<TempPath> {
        for (_, mark) in files::newest_first(&self.marks()) {
            if !has_its_relay(&mark) {
                files::remove(&mark)?;
            }
        }
        let own = Process::of(std::process::id()).context("this process cannot be found")?;
        let mark = self.marks().join(record);
        files::write_private(&mark, &serde_json::to_vec(&own.id)?)?;
        Ok(TempPath::try_from_path(mark)?)
    }

    pub fn is_relayed(&self, record: &str) -> bool {
        has_its_relay(&self.marks().join(record))
    }
}
