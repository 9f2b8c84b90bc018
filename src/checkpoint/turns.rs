//! The list of a project's turns.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::Checkpoints;
use crate::event::Time;
use crate::os::files;
use crate::problem::Problem;
use crate::store::Store;
use crate::stored::{self, Unreadable};

pub const FILE: &str = "turns.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) commit: String,
    /// That of its files, or empty if it has none.
    pub(super) tree: String,
    /// Of the user's repository.
    pub branch: Option<String>,
    pub head: Option<String>,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// Tenter's id of it.
    pub session: String,
    pub agent: String,
    /// Its start.
    pub prompt: String,
    pub began: Time,
    pub ended: Option<Time>,
    pub before: Option<Checkpoint>,
    pub after: Option<Checkpoint>,
    /// The same for all turns of one undo.
    pub undone: Option<Time>,
    /// An undo or a redo of it has begun and not ended, so each file may be in either state.
    pub is_partial: bool,
    /// What the model has yet to be told of an undo or a redo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub news: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    v: u32,
    /// For whoever looks into the folder.
    project: String,
    turns: T,
}

pub fn load(store: &Store, folder: &Path) -> Result<Vec<Turn>> {
    let path = folder.join(FILE);
    let bytes =
        files::if_present(fs::read(&path)).with_context(|| format!("cannot read {}", path.display()))?;
    match bytes.as_deref().map(stored::parse::<Stored<_>>).transpose() {
        Ok(stored) => Ok(stored.map(|stored| stored.turns).unwrap_or_default()),
        Err(Unreadable::Damaged(_)) => store.set_aside(&path).map(|()| Vec::new()).map_err(Into::into),
        Err(newer) => {
            bail!(Problem::new(format!("{} is left alone: {newer}", path.display()), stored::UPDATE))
        }
    }
}

impl Checkpoints {
    pub fn save(&self) -> Result<()> {
        let stored = Stored {
            v: stored::VERSION,
            project: self.root.to_string_lossy().into_owned(),
            turns: &self.turns,
        };
        files::write_private(&self.folder.join(FILE), &serde_json::to_vec(&stored)?)
    }
}
