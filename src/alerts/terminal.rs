//! Alerts without a desktop: a tmux message, and a terminal notification with the bell.

use std::path::Path;

use super::Fallback;
use crate::os::tty;

pub fn show(line: &str, fallback: &Fallback) -> bool {
    let mut shown = false;
    for tmux in &fallback.tmux {
        for client in tmux.clients() {
            // Straight to the client's terminal, so tmux need not pass anything through.
            shown |= ring(Path::new(&client), line) | tmux.show_message(&client, line);
        }
    }
    fallback.terminals.iter().fold(shown, |shown, terminal| ring(terminal, line) | shown)
}

/// Terminals that know OSC 9 show a notification. The others ignore it, and ring.
fn ring(terminal: &Path, line: &str) -> bool {
    // The prefix keeps text such as `4;1;50` from being read as another OSC 9 command.
    tty::write(terminal, &format!("\x1b]9;Tenter: {line}\x1b\\\x07"))
}
