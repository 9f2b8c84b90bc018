//! The version field `v` of every stored format. What a newer Tenter wrote is left alone.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub const VERSION: u32 = 1;
/// The hint for data of a newer version.
pub const UPDATE: &str = "update Tenter, or use only the newer one";

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("a newer Tenter wrote it, in format {0}")]
    Newer(u64),
    #[error(transparent)]
    Damaged(serde_json::Error),
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    check(bytes)?;
    serde_json::from_slice(bytes).map_err(Unreadable::Damaged)
}

/// `None` for a file that is missing, damaged or newer.
pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    parse(&std::fs::read(path).ok()?).ok()
}

/// Fails only for a newer version.
pub fn check(bytes: &[u8]) -> Result<(), Unreadable> {
    version(bytes).filter(|v| *v > VERSION.into()).map_or(Ok(()), |v| Err(Unreadable::Newer(v)))
}

pub fn version(bytes: &[u8]) -> Option<u64> {
    #[derive(Deserialize)]
    struct Versioned {
        v: u64,
    }
    // This Tenter writes the version first, which spares a second pass.
    if let Some([digit @ b'1'..=b'9', b',', ..]) = bytes.strip_prefix(br#"{"v":"#) {
        return Some((digit - b'0').into());
    }
    serde_json::from_slice(bytes).ok().map(|Versioned { v }| v)
}
