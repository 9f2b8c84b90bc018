//! Looks at agents from outside.

pub mod process;
