//! What a user can do, on this machine or another. The command line and the board both call it, and
//! it prints nothing.

pub mod caller;
pub mod doctor;
pub mod editors;
pub mod history;
pub mod hosts;
pub mod import;
pub mod proof;
pub mod recipes;
pub mod replay;
pub mod requests;
pub mod scripts;
pub mod sessions;
pub mod setup;
pub mod steering;
pub mod turns;
