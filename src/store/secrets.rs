//! Where a session's secrets are to be found.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Record;
use crate::config::{Env, Repository};
use crate::facts::secrets::{self, Secrets};

/// The secret files of the projects that a session has worked in. No value of theirs is stored.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SecretFiles {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
    /// That of the folders where a new one most often turns up.
    stamp: Option<u64>,
}

impl Record {
    pub fn secrets(&self) -> Secrets {
        let files = self.secret_files.iter().flat_map(|found| &found.paths).map(PathBuf::from);
        let public = self.session_id.iter().chain([&self.cwd, &self.host]).cloned();
        Secrets::new(files.collect(), self.find_agent().map(|agent| agent.id.pid), public.collect())
    }

    /// Whether a file may have come to the top of `project` or to `cwd` since the last search.
    pub fn may_have_new_secret_files(&self, project: &Path, cwd: &Path) -> bool {
        let stamp = self.secret_files.as_ref().and_then(|found| found.stamp);
        stamp.is_none() || stamp != secrets::stamp(&[project, cwd])
    }

    /// Searches `project` and the one where the session started. Returns what to tell the user of one
    /// that is too large.
    pub fn find_secret_files(&mut self, env: &Env, project: &Path, cwd: &Path) -> Option<String> {
        let (stamp, start) =
            (secrets::stamp(&[project, cwd]), Repository::project_of(env, Path::new(&self.cwd)));
        // A scratch session leaves nothing behind.
        let state = env.state_dir().ok().filter(|_| !self.id.is_empty());
        let found = secrets::search(&[&start, project], env.home().ok(), state);
        let earlier = self.secret_files.take().unwrap_or_default().paths;
        let mut paths: Vec<String> =
            found.files.iter().filter_map(|file| Some(file.to_str()?.to_owned())).collect();
        paths.extend(earlier.into_iter().filter(|file| Path::new(file).is_file()));
        paths.sort();
        paths.dedup();
        self.secret_files = Some(SecretFiles { paths, stamp });
        let project = env.pretty(found.unfinished.first()?);
        Some(format!(
            "Tenter: {project} is too large to be searched at once, so the values of secret files deep in it may not be hidden."
        ))
    }
}
