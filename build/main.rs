//! Compiles the TOML files of the programs and the agents, so that a hook parses none.

mod agents;
#[path = "../src/facts/programs/format.rs"]
#[expect(dead_code, reason = "the crate uses the rest")]
mod format;
mod programs;

use std::path::PathBuf;

use anyhow::Result;

#[expect(clippy::disallowed_methods, clippy::print_stdout, reason = "cargo speaks in this way")]
fn main() -> Result<()> {
    for folder in ["src/facts/programs", "src/agents", "recipes"] {
        println!("cargo:rerun-if-changed={folder}");
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    programs::compile(&out)?;
    agents::compile(&out)
}
