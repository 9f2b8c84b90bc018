//! Compiles the TOML files of the programs and the agents, so that a hook parses none, and
//! chooses how the binary is linked.

mod agents;
#[path = "../src/facts/programs/format.rs"]
#[expect(dead_code, reason = "the crate uses the rest")]
mod format;
mod link;
mod programs;

use std::path::PathBuf;

use anyhow::Result;

#[expect(clippy::disallowed_methods, clippy::print_stdout, reason = "cargo speaks in this way")]
fn main() -> Result<()> {
    for folder in ["src/facts/programs", "src/agents", "recipes", "build/hot.ld"] {
        println!("cargo:rerun-if-changed={folder}");
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    for argument in link::arguments(&out)? {
        println!("cargo:rustc-link-arg-bins={argument}");
    }
    programs::compile(&out)?;
    agents::compile(&out)
}
