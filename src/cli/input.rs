//! What commands read from stdin.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};

use super::{out, progress};
use crate::problem::Problem;
use crate::text;

pub fn read(limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    progress::hidden(|| io::stdin().take(limit as u64).read_to_end(&mut bytes))
        .context("cannot read stdin")?;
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
    Ok(ask(&format!("{question} [y/N] "))?.is_some_and(|answer| is_yes(&answer)))
}

/// A step that most people want, so Enter is a yes. Where nobody can be asked, the answer is no.
pub fn offer(question: &str) -> Result<bool> {
    let is_wanted = |answer: String| answer.is_empty() || is_yes(&answer);
    Ok(can_ask() && ask(&format!("{question} [Y/n] "))?.is_some_and(is_wanted))
}

/// Gives a reader time.
pub fn pause() -> Result<()> {
    if can_ask() {
        ask(&out::paint(out::DIM, "Press Enter to go on."))?;
    }
    Ok(())
}

/// `None` at the end of the input.
fn ask(words: &str) -> Result<Option<String>> {
    let mut answer = String::new();
    let length = progress::hidden(|| {
        io::Write::write_all(&mut anstream::stderr(), words.as_bytes())?;
        io::stdin().read_line(&mut answer)
    })?;
    Ok((length > 0).then(|| answer.trim().to_lowercase()))
}

fn is_yes(answer: &str) -> bool {
    matches!(answer, "y" | "yes")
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
