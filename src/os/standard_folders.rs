//! The home folder, and the folders for config and state.

use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, Xdg};

#[derive(Debug, Clone)]
pub struct StandardFolders {
    pub home: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub state: Option<PathBuf>,
}

impl StandardFolders {
    /// Only what a variable names counts. A program that clears its environment to keep out of the
    /// user's home must not get there through the user database.
    pub fn read(is_set: impl Fn(&str) -> bool) -> Self {
        let xdg = Xdg::new().ok();
        let named_by = |variable| xdg.as_ref().filter(|_| is_set("HOME") || is_set(variable));
        Self {
            home: named_by("HOME").map(|xdg| xdg.home_dir().to_owned()),
            config: named_by("XDG_CONFIG_HOME").map(Xdg::config_dir),
            state: named_by("XDG_STATE_HOME").and_then(Xdg::state_dir),
        }
    }
}
