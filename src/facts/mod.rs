//! What a call does, told without running it.

pub mod call;
pub mod filter;
pub mod line;
pub mod made;
mod options;
pub mod places;
pub mod programs;
pub mod secrets;
mod special;
mod usage;
pub mod work;
