//! Looks at agents from outside.

pub mod emulator;
pub mod process;
pub mod relay;
pub mod tmux;
