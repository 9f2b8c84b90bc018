//! The inside of the `tenter` command. No public API: the command line and the files are.

pub mod adapter;
pub mod agents;
pub mod alerts;
pub mod board;
pub mod checkpoint;
pub mod cli;
pub mod config;
pub mod connect;
pub mod daemon;
pub mod dispatch;
pub mod draft;
pub mod event;
pub mod facts;
pub mod hooks;
pub mod json;
mod json_scan;
pub mod model;
pub mod monitor;
pub mod os;
pub mod patch;
pub mod problem;
pub mod service;
pub mod session;
pub mod store;
pub mod stored;
pub mod terminal;
pub mod text;
