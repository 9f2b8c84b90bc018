use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::os::child::Exit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Sync,
    Async,
    /// An async script in `all/`.
    All,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunResult {
    Ended(Exit),
    /// It is async, and nobody has waited for its end.
    Started,
    NotStarted(String),
    Skipped(String),
    /// It was left out only because the event fits none of these options.
    FilteredOut(String),
}

impl fmt::Display for RunResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ended(Exit::Code(code)) => write!(f, "exit {code}"),
            Self::Ended(Exit::Signal(signal)) => write!(f, "killed by signal {signal}"),
            Self::Ended(Exit::TimedOut(limit)) => {
                write!(f, "timed out after {} s", (limit.as_secs_f64() * 10.0).round() / 10.0)
            }
            Self::Started => f.write_str("started"),
            Self::NotStarted(why) => write!(f, "cannot start: {why}"),
            Self::Skipped(why) => write!(f, "skipped: {why}"),
            Self::FilteredOut(options) => write!(f, "skipped: nothing fits {options}"),
        }
    }
}

/// What became of a script, for `why` and `test`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "StoredRun", try_from = "StoredRun")]
pub struct Run {
    /// Its path inside its tree.
    pub script: String,
    pub tree: String,
    pub mode: Mode,
    pub result: RunResult,
    /// What else a gate did, such as `ask` or `on trial`.
    pub notes: Vec<String>,
    pub ms: Option<u64>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn is_filtered_out(&self) -> bool {
        matches!(self.result, RunResult::FilteredOut(_))
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self.result, RunResult::Skipped(_) | RunResult::FilteredOut(_))
    }

    pub fn exit_code(&self) -> Option<i32> {
        if let RunResult::Ended(Exit::Code(code)) = self.result { Some(code) } else { None }
    }

    /// Such as `exit 0, ask`.
    pub fn summary(&self) -> String {
        [&[self.result.to_string()], &self.notes[..]].concat().join(", ")
    }
}

/// A run in the journal and in `why --json`, where its result is a text.
#[derive(Serialize, Deserialize)]
struct StoredRun {
    script: String,
    tree: String,
    mode: Mode,
    result: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ms: Option<u64>,
}

impl From<Run> for StoredRun {
    fn from(run: Run) -> Self {
        let (result, exit_code) = (run.summary(), run.exit_code());
        Self { script: run.script, tree: run.tree, mode: run.mode, result, exit_code, ms: run.ms }
    }
}

impl TryFrom<StoredRun> for Run {
    type Error = String;

    fn try_from(
        StoredRun { script, tree, mode, result: text, ms, .. }: StoredRun,
    ) -> Result<Self, String> {
        let mut parts = text.split(", ");
        let words: Vec<&str> = parts.next().unwrap_or_default().split(' ').collect();
        let why = || text.split_once(": ").map(|(_, why)| why.to_owned());
        let timed_out = |seconds| Duration::try_from_secs_f64(seconds).ok().map(Exit::TimedOut);
        let result = match words[..] {
            ["exit", code] => code.parse().ok().map(Exit::Code).map(RunResult::Ended),
            ["killed", .., signal] => signal.parse().ok().map(Exit::Signal).map(RunResult::Ended),
            ["timed", .., seconds, "s"] => {
                seconds.parse().ok().and_then(timed_out).map(RunResult::Ended)
            }
            ["started"] => Some(RunResult::Started),
            ["skipped:", ..] => why().map(RunResult::Skipped),
            _ => why().map(RunResult::NotStarted),
        };
        let result = result.ok_or_else(|| format!("{text:?} is no result"))?;
        let notes =
            parts.filter(|_| matches!(result, RunResult::Ended(_))).map(str::to_owned).collect();
        let (stdout, stderr) = Default::default();
        Ok(Self { script, tree, mode, result, notes, ms, stdout, stderr })
    }
}
