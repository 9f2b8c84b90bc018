//! The board, `jump`, `send` and callbacks on the real agents.

mod board;
mod callbacks;
mod interrupt;
mod send;
mod settings;
mod terminals;
