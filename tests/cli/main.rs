//! The quick tier: the real binary, with recorded messages in place of agents.

#[path = "../support/mod.rs"]
mod support;

mod abilities_table;
mod calls;
mod claude_format;
mod demo;
mod options;
mod plugins;
mod shell_commands;
