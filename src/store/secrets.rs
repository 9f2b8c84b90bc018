//! Where a session's secrets are to be found.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Record;
use crate::config::{Env, Repository};
use crate::facts::secrets::{self, Found, Secrets};
use crate::text::fingerprint;

/// The secret files of the projects that a session has worked in. No value of theirs is stored.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SecretFiles {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
    /// Tells the project that was last searched.
    project: u64,
    /// That of its top folder and of the session's working folder, where a new one most often turns
    /// up.
    stamp: u64,
}

fn stamp(project: &Path, cwd: &Path) -> u64 {
    fingerprint(&(secrets::stamp(project), (cwd != project).then(|| secrets::stamp(cwd))))
}

impl SecretFiles {
    fn add(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.paths.retain(|file| Path::new(file).is_file());
        self.paths
            .extend(files.into_iter().filter_map(|file| file.into_os_string().into_string().ok()));
        self.paths.sort();
        self.paths.dedup();
    }

    pub fn are_of(&self, project: &Path) -> bool {
        self.project == fingerprint(&project)
    }

    /// Looks only into these two folders, and only if one has changed. Returns whether one has.
    pub fn look_at_the_top(&mut self, project: &Path, cwd: &Path) -> bool {
        let before = std::mem::replace(&mut self.stamp, stamp(project, cwd));
        if before != self.stamp {
            self.add([project, cwd].into_iter().dedup().flat_map(secrets::files_in));
        }
        before != self.stamp
    }
}

impl Record {
    pub fn secrets(&self) -> Secrets {
        let files = self.secret_files.iter().flat_map(|found| &found.paths).map(PathBuf::from);
        let public = self.session_id.iter().chain([&self.cwd, &self.host]).cloned();
        Secrets::new(files.collect(), self.find_agent().map(|agent| agent.id.pid), public.collect())
    }

    /// Searches `project` and the one where the session started. Returns what to tell the user of
    /// one that is too large.
    pub fn find_secret_files(&mut self, env: &Env, project: &Path, cwd: &Path) -> Option<String> {
        let start = Repository::project_of(env, self.cwd.as_ref());
        let known = self.secret_files.get_or_insert_default();
        (known.project, known.stamp) = (fingerprint(&project), stamp(project, cwd));
        // A scratch session leaves nothing behind.
        let state = env.state_dir().ok().map(|state| (state, !self.id.is_empty()));
        let Found { files, unfinished } =
            secrets::search(&[&start, project], env.home().ok(), state);
        known.add(files);
        Some(format!(
            "Tenter: {} is too large to be searched at once, so secret files deep in it may be \
             unknown yet.",
            env.pretty(unfinished.first()?)
        ))
    }
}
