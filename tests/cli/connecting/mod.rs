//! `connect` and `disconnect`, which edit other programs' files.

mod files;
mod gone;
mod lasting;
mod lossless;
mod places;
mod powershell;
mod shell;
mod upgrading;
