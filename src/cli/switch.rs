//! `on` and `off`.

use anyhow::Result;

use crate::config::Env;
use crate::service::connections;

pub fn run(env: &Env, on: bool) -> Result<()> {
    connections::switch(env, on)?;
    let off = "off: no script runs, and no gate blocks, until `tenter on`";
    say!("Tenter is {}.", if on { "on" } else { off });
    Ok(())
}
