//! What `connect` must remember about a file for `disconnect` to leave no trace.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Site;
use super::formats::Leftovers;
use crate::config::Env;
use crate::os::files;
use crate::problem::Problem;
use crate::{stored, text};

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    v: u32,
    pub agent: String,
    pub file: PathBuf,
    /// The projects, and `None` for the user, that have an entry in the file.
    pub sites: BTreeSet<Option<PathBuf>>,
    pub made_file: bool,
    /// Innermost first.
    pub made_folders: Vec<PathBuf>,
    pub leftovers: Leftovers,
    /// The Tenter that last wrote the entry. Those before 0.2.0 did not say.
    pub release: Option<String>,
}

fn folder(env: &Env) -> Result<PathBuf> {
    Ok(env.state_dir()?.join("connections"))
}

fn path(env: &Env, agent: &str, file: &Path) -> Result<PathBuf> {
    Ok(folder(env)?.join(format!("{agent}-{}.json", text::digest_of_path(file, 16))))
}

impl Receipt {
    pub fn new(site: &Site, file: &Path) -> Self {
        let (agent, file) = (site.name.to_owned(), file.to_owned());
        Self { v: stored::VERSION, agent, file, ..Self::default() }
    }

    pub fn load(site: &Site, file: &Path) -> Option<Self> {
        stored::read(&path(site.env, site.name, file).ok()?)
    }

    /// A file that a newer Tenter connected is for that one to change.
    pub fn check_version(site: &Site, file: &Path) -> Result<(), Problem> {
        let Ok(path) = path(site.env, site.name, file) else { return Ok(()) };
        stored::check(&std::fs::read(&path).unwrap_or_default()).map_err(|newer| {
            let (path, file) = (path.display(), file.display());
            let cause = format!("cannot use {path}, the receipt for {file}: {newer}");
            Problem::new(cause, stored::UPDATE)
        })
    }

    pub fn all(env: &Env) -> Vec<Self> {
        let all = folder(env).map(|folder| files::newest_first(&folder)).unwrap_or_default();
        all.iter().filter_map(|(_, path)| stored::read(path)).collect()
    }

    pub fn save(&self, env: &Env) -> Result<()> {
        files::write_private(&path(env, &self.agent, &self.file)?, &serde_json::to_vec(self)?)
    }

    pub fn discard(&self, env: &Env) -> Result<()> {
        Ok(files::remove(&path(env, &self.agent, &self.file)?)?)
    }
}
