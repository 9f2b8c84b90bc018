//! The machine that this process runs on, and the part of it that it can see.

use super::process::{self, Namespace};
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Host {
    /// A laptop's name can change with its network.
    pub name: String,
    /// Stays the same when the name changes.
    pub id: Option<String>,
    pub namespace: Namespace,
}

impl Host {
    pub fn own() -> Self {
        Self { name: name(), id: process::machine_id(), namespace: Namespace::own() }
    }
}

pub fn name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// A file name for what belongs to the processes of one host and namespace.
pub fn key(name: &str, namespace: Namespace) -> String {
    let inner =
        if namespace == Namespace::FIRST { String::new() } else { format!(" {namespace:?}") };
    text::digest(format!("{name}{inner}").as_bytes(), 8)
}
