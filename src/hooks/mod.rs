//! The user's scripts. `tree` finds, trusts and changes them, and `run` runs them. Neither knows an agent.

pub mod run;
pub mod tree;
