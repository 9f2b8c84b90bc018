//! The user's scripts. `tree` finds, trusts and changes them, and `run` runs them.

pub mod claude;
pub mod run;
pub mod tree;
