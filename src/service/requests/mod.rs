//! Calls that wait for the user or were blocked, and what the user says to them.

pub mod allow;
pub mod answer;
pub mod holding;
pub mod phone;
