//! `on` and `off`.

use std::fs::{self, OpenOptions};

use anyhow::{Context, Result};

use crate::config::Env;
use crate::files;

pub fn run(env: &Env, on: bool) -> Result<()> {
    let switch = env.off_switch()?;
    if on {
        files::if_present(fs::remove_file(&switch))
            .with_context(|| format!("cannot remove {}", switch.display()))?;
        say!("Tenter is on.");
    } else {
        files::open_private(&switch, OpenOptions::new().write(true))
            .with_context(|| format!("cannot write {}", switch.display()))?;
        say!("Tenter is off: no script runs, and no gate blocks, until `tenter on`.");
    }
    Ok(())
}
