//! An agent's `proof.toml`: how to start it against the scripted model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::adapter::Agent;
use crate::config::Env;
use crate::os::files;
use crate::problem::Problem;

/// Lists are words with spaces between them. `docs/adding-an-agent.md` describes each key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Plan {
    pub folder: String,
    pub entry: String,
    pub args: String,
    pub windows_args: Option<String>,
    pub passes: String,
    pub alone: String,
    pub variables: BTreeMap<String, String>,
    pub keeps: BTreeMap<String, String>,
    pub project_keeps: BTreeMap<String, String>,
    pub adds: BTreeMap<String, Value>,
    pub lacks: BTreeMap<String, String>,
    managed: Managed,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Managed {
    files: Vec<String>,
    keys: String,
}

impl Plan {
    pub fn of(agent: &Agent) -> Result<Self> {
        let hint = "try a gate in a session of your own";
        let cause = "it cannot be pointed at a model on this machine";
        anyhow::ensure!(!agent.proof.is_empty(), Problem::new(cause, hint));
        Ok(toml_edit::de::from_str(agent.proof)?)
    }

    /// Managed settings outrank the proof's own, so they could send its prompts to a real model.
    pub fn managed_model(&self, env: &Env) -> Option<Problem> {
        let found = |name: &String| -> Vec<PathBuf> {
            match name.strip_prefix('$') {
                Some(variable) => env.var_os(variable).map(Into::into).into_iter().collect(),
                None => glob::glob(name).into_iter().flatten().flatten().collect(),
            }
        };
        self.managed.files.iter().flat_map(found).find_map(|file| {
            // Some are binary property lists, which hold their keys as plain text too.
            let content = files::read_regular(&file, 16 << 20).ok()?;
            let is_set = |key: &&str| memchr::memmem::find(&content, key.as_bytes()).is_some();
            let key = self.managed.keys.split_whitespace().find(is_set)?;
            let cause = format!("`{key}` in {} chooses its model", env.pretty(&file));
            Some(Problem::new(cause, "try a gate in a session of your own"))
        })
    }
}
