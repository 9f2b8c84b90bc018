//! Crowds, crashes, broken machines and hostile projects.

mod bounds;
mod crashes;
mod crowd;
mod limits;
pub mod machine;
mod strangers;
