//! Starts an agent, goes to it, prompts it and stops it.

pub mod actions;
pub mod callbacks;
pub mod jump;
pub mod launch;
mod rounds;
mod strict;
