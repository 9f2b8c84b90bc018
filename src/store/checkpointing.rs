//! What a session's record knows of its checkpoints.

use serde::{Deserialize, Serialize};

use crate::event::Time;
use crate::os::process::ProcessId;

const MAX_FOLDERS: usize = 50;

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpointing {
    /// When its current turn began. Zero after an undo, so that further work is a new turn.
    pub turn: Time,
    /// When it last went to work after a stop.
    pub since: Time,
    /// The fingerprints of the projects that it has worked in since then. Empty while it rests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<u64>,
    /// The folders that it has checkpoints of, each with the time of its latest. The latest is
    /// last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<(String, Time)>,
    /// These are not looked at again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub too_large: Vec<String>,
    /// The process that is taking a checkpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<ProcessId>,
    /// When a call that may write last went on without waiting for that. From then on nothing waits
    /// long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gave_up: Option<Time>,
    /// Since it went to work, it has run a command, and has been somewhere without a checkpoint.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_commands: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_gap: bool,
}

impl Checkpointing {
    pub fn has_given_up_since(&self, time: Time) -> bool {
        self.gave_up.is_some_and(|then| then >= time)
    }

    pub fn note_folder(&mut self, folder: &str) {
        self.folders.retain(|(known, _)| known != folder);
        self.folders.push((folder.to_owned(), Time::now()));
        self.folders.drain(..self.folders.len().saturating_sub(MAX_FOLDERS));
    }

    /// Those with a checkpoint from `time` on.
    pub fn folders_since(&self, time: Time) -> impl Iterator<Item = &str> {
        let recent = self.folders.iter().filter(move |(_, latest)| *latest >= time);
        recent.map(|(folder, _)| folder.as_str())
    }
}
