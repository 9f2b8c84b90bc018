//! The quick tier: the real binary, with recorded messages in place of agents.

#[path = "../support/mod.rs"]
mod support;

mod abilities_table;
mod calls;
mod claude_format;
mod commands;
mod connecting;
mod cursor;
mod demo;
mod dialect;
mod engine;
mod first_steps;
mod gaps;
mod history;
mod import;
mod inside;
mod kimi;
mod layout;
mod options;
mod packaging;
mod plugins;
mod proof;
mod reading_back;
mod readme;
mod recipes;
mod reliability;
mod requests;
mod rules;
mod scene;
mod secrets;
mod shell_commands;
mod status;
mod steering;
mod undo;
mod unguarded;
