//! What commands read from stdin.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};

use crate::problem::Problem;
use crate::text;

pub fn read(limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(limit as u64).read_to_end(&mut bytes).context("cannot read stdin")?;
    Ok(bytes)
}

/// Whether someone would see a question, and could answer it.
pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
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

/// Fails with `undone`, such as "nothing was imported", unless the user says yes or has added
/// --yes.
pub fn require_yes(yes: bool, question: &str, undone: &str) -> Result<()> {
    ensure!(yes || confirm(question)?, Problem::new(undone, "answer `y`, or add --yes"));
    Ok(())
}

/// `word`, or stdin if that is `-`.
pub fn text_or_stdin(word: &str, limit: usize) -> Result<String> {
    Ok(if word == "-" { text::decode(&read(limit)?).into_owned() } else { word.to_owned() })
}
