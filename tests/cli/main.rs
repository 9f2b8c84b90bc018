//! The quick tier: the real binary, with recorded messages in place of agents.

#[path = "../support/mod.rs"]
mod support;

mod abilities_table;
mod demo;
mod plugins;
