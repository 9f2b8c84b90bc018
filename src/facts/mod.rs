//! What Tenter knows of a call's files and text without running anything.

pub mod line;
pub mod made;
pub mod secrets;
