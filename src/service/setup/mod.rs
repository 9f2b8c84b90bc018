//! Where Tenter is connected, and taking it away again.

pub mod connections;
pub mod purge;
pub mod shell;
pub mod skill;
pub mod standing;
