//! The quick tier: the real binary, with recorded messages in place of agents.

#[path = "../support/mod.rs"]
mod support;

mod abilities_table;
mod calls;
mod claude_format;
mod demo;
mod import;
mod options;
mod plugins;
mod recipes;
mod shell_commands;
mod status;
