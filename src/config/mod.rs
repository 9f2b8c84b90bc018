//! The environment, the paths and the settings.

mod env;
mod repository;
mod settings;

pub use env::{Env, SELF_NAME};
pub use repository::Repository;
pub use settings::{AlertSettings, Channel, Settings, parse_duration, parse_toml};
