//! Statuses on the real agents.

mod cases;
mod walk;
