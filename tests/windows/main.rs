//! The real binary on Windows or under Wine, with recorded messages in place of agents.
#![cfg(windows)]
#![allow(clippy::disallowed_methods)]

mod commands;
mod connecting;
mod gates;
mod paths;
mod proof;
mod sandbox;
mod state;
mod status;
mod undo;
