//! Starts an agent, goes to it, prompts it and stops it.

pub mod actions;
pub mod callbacks;
pub mod launch;
mod rounds;
mod strict;
