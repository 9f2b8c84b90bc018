//! Tells the project that was approved from another one that has since taken its path.

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::Repository;
use crate::os::{birth, files};
use crate::text;

/// In git's folder, which no clone copies.
pub const TOKEN_FILE: &str = "tenter-id";

#[derive(Debug, Clone)]
pub struct Project {
    /// The top of its main worktree, or the folder itself where there is no repository.
    top: PathBuf,
    base: PathBuf,
    git: Option<PathBuf>,
}

/// What a project is known by. One sign is enough, so that removing the other switches no gate off.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signs {
    /// When its folder was made.
    born: Option<u64>,
    /// The folder's number, which a later one may get too.
    number: Option<u64>,
    /// This outlasts a backup, and the layers of a container.
    token: Option<String>,
}

fn number(folder: &Path) -> Option<u64> {
    files::identity_at(folder).ok().map(|(_, number)| number)
}

impl Project {
    pub fn of(base: &Path, repository: Option<&Repository>) -> Self {
        Self {
            top: repository.map_or(base, |repository| &repository.identity).to_owned(),
            base: base.to_owned(),
            git: repository.and_then(|repository| repository.common_dir.clone()),
        }
    }

    pub fn has(&self, signs: &Signs) -> bool {
        // The folder may have become part of a repository since.
        let folders = [&self.top, &self.base];
        (signs.born.is_some() && folders.iter().any(|folder| birth::of(folder) == signs.born))
            || if signs.token.is_some() && self.git.is_some() {
                self.token() == signs.token
            } else {
                signs.born.is_none() && folders.iter().any(|folder| number(folder) == signs.number)
            }
    }

    pub fn signs(&self) -> Signs {
        let token = self.token().or_else(|| self.leave_token());
        Signs { born: birth::of(&self.top), number: number(&self.top), token }
    }

    fn token(&self) -> Option<String> {
        let path = self.git.as_ref()?.join(TOKEN_FILE);
        let bytes = files::read_regular(&path, 64).ok().filter(|bytes| !bytes.is_empty())?;
        Some(text::digest(&bytes, 32))
    }

    fn leave_token(&self) -> Option<String> {
        let (path, mut random) = (self.git.as_ref()?.join(TOKEN_FILE), [0; 16]);
        getrandom::fill(&mut random).ok()?;
        let mut file = files::create_new(&path, 0o644).ok()?;
        if file.write_all(text::hex(&random).as_bytes()).is_err() {
            fs::remove_file(path).ok()?;
        }
        self.token()
    }
}
