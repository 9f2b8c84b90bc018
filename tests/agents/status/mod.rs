//! Statuses on the real agents.

mod walk;
