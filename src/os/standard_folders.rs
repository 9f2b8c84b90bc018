//! The home folder, and the folders for config and state.

use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, Windows, Xdg};

pub const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

#[derive(Debug, Clone)]
pub struct StandardFolders {
    pub home: Option<PathBuf>,
    /// `$XDG_CONFIG_HOME` or its default, which some agents use on Windows too.
    pub xdg_config: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub state: Option<PathBuf>,
}

impl StandardFolders {
    /// Only what a variable names counts. A program that clears its environment to keep out of the
    /// user's home must not get there through the user database.
    pub fn read(is_set: impl Fn(&str) -> bool) -> Self {
        let xdg = Xdg::new().ok();
        let named_by =
            |variable| xdg.as_ref().filter(|_| is_set(HOME_VARIABLE) || is_set(variable));
        let home = named_by(HOME_VARIABLE).map(|xdg| xdg.home_dir().to_owned());
        let xdg_config = named_by("XDG_CONFIG_HOME").map(Xdg::config_dir);
        let (mut config, mut state) =
            (xdg_config.clone(), named_by("XDG_STATE_HOME").and_then(Xdg::state_dir));
        if cfg!(windows) {
            let app_data = |variable, default, folder: fn(&Windows) -> PathBuf| match Windows::new()
            {
                Ok(windows) if is_set(variable) => Some(folder(&windows)),
                _ => Some(home.as_ref()?.join("AppData").join(default)),
            };
            if !is_set("XDG_CONFIG_HOME") {
                config = app_data("APPDATA", "Roaming", Windows::config_dir);
            }
            if !is_set("XDG_STATE_HOME") {
                state = app_data("LOCALAPPDATA", "Local", Windows::cache_dir);
            }
        }
        Self { home, xdg_config, config, state }
    }
}
