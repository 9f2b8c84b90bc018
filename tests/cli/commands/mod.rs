//! Each command's output, errors and exit code.

mod findings;
mod help;
mod rehearsal;
mod scripts;
