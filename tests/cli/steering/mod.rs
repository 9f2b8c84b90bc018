//! The board, tmux, `send`, callbacks and hosts, with staged sessions and a toy agent.

mod board;
mod callbacks;
mod host_commands;
mod hosts;
mod send;
mod terminals;
mod tmux;
mod toy;

/// Would act in tmux, a shell or a terminal, if any of them took it for more than text.
const HOSTILE: &str = "#(touch pwned)#[fg=red]#{pid}'\"$(touch pwned)\x1b]2;pwned\x07;";
/// How the start of [`HOSTILE`] reads.
const HOSTILE_START: &str = "#(touch pwned)#";
