//! Crowds, crashes, broken machines and hostile projects.
#![cfg(target_os = "linux")]

mod bounds;
mod crashes;
mod crowd;
mod limits;
pub mod machine;
mod strangers;
