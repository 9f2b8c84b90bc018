//! The hook engine, through `tenter hook`.

mod interpreters;
mod logs;
mod messages;
mod payload;
mod replies;
mod running;
mod trees;
mod trust;
mod turns;
