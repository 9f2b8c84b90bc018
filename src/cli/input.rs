//! What commands read from stdin.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result};

pub fn read(limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(limit as u64).read_to_end(&mut bytes).context("cannot read stdin")?;
    Ok(bytes)
}

/// Without a terminal, the answer is yes.
pub fn confirm(question: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(true);
    }
    io::Write::write_fmt(&mut anstream::stderr(), format_args!("{question} [y/N] "))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
