//! What a user can do, on this machine or another. The command line and the board both call it, and it
//! prints nothing.

pub mod actions;
pub mod allow;
pub mod answer;
pub mod callbacks;
pub mod caller;
pub mod connections;
pub mod doctor;
pub mod examples;
pub mod explain;
mod feed;
pub mod history;
pub mod holding;
pub mod hosts;
pub mod launch;
pub mod notify;
pub mod overview;
pub mod phone;
pub mod preview;
pub mod purge;
pub mod recipes;
pub mod rehearsal;
pub mod replay;
pub mod rule;
pub mod scripts;
pub mod secrets;
pub mod sessions;
pub mod switch;
pub mod turns;
pub mod wait;
pub mod watch;
