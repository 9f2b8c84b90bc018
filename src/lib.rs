//! The inside of the `tenter` command. No public API: the command line and the files are.

pub mod agents;
pub mod alerts;
pub mod board;
pub mod callbacks;
pub mod cli;
pub mod config;
pub mod config_edit;
pub mod daemon;
pub mod dispatch;
pub mod event;
pub mod files;
pub mod hooks;
pub mod import;
pub mod lookout;
pub mod overview;
pub mod problem;
pub mod recipes;
pub mod sensors;
pub mod session;
pub mod shell;
pub mod steer;
pub mod store;
pub mod text;
pub mod trust;
