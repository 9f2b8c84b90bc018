//! What the test binaries share. Each includes this folder with `#[path]` and uses a part of it.
#![allow(dead_code, unused_imports, clippy::disallowed_methods)]

pub mod agent;
pub mod board;
pub mod editor;
mod facts;
pub mod lab;
pub mod processes;
pub mod sandbox;
pub mod status;
pub mod tmux;
pub mod transcript;
pub mod tree;
pub mod ui;

pub use agent::Agent;
pub use lab::Lab;
pub use sandbox::{Output, Sandbox, wait_for};
pub use tmux::{Pane, Tmux};
pub use ui::Ui;
