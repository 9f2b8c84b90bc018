//! Tests on the real agents, each against a scripted model. `scripts/test` installs what they need.

#[path = "../support/mod.rs"]
mod support;

mod abilities;
mod census;
mod connecting;
mod editors;
mod gaps;
mod guide;
mod harness;
mod imported;
mod installing;
mod older;
mod owners;
mod prompts;
mod proof;
mod races;
mod readme;
mod recipes;
mod requests;
mod rules;
mod scripts;
mod status;
mod steering;
mod subagents;
mod together;
mod tools;
mod trace;
mod turns;
mod unattended;
mod undo;
mod unguarded;

fn main() {
    harness::main();
}
