use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Sync,
    Async,
    /// An async script in `all/`.
    All,
}

/// What became of a script, for `why` and `test`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    /// Its path inside its tree.
    pub script: String,
    pub tree: String,
    pub mode: Mode,
    /// Such as `exit 0`, `started` or `skipped: a gate failed`.
    pub result: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
    #[serde(skip)]
    pub stdout: String,
    #[serde(skip)]
    pub stderr: String,
}
