//! The environment, the paths and the settings.

mod env;
mod link;
mod reftable;
mod repository;
mod settings;
mod user_only;

pub use env::{Env, SELF_NAME, TimedOff};
pub use link::Link;
pub use repository::Repository;
pub use settings::{
    AlertSettings, Channel, HistorySettings, RequestSettings, Settings, parse_duration, parse_toml,
    read_if_present,
};
pub use user_only::USER_ONLY;
