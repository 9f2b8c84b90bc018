//! The path by which entries call Tenter. An entry whose binary is gone does nothing, so the path
//! must outlive an upgrade and a cleared cache.

mod places;
pub mod private_copy;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Version;
use crate::config::Env;

pub use places::{Risk, risk_of};

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What new entries call.
pub struct Binary {
    pub path: PathBuf,
    /// Why that is the private copy, and not this program.
    pub risk: Option<Risk>,
}

impl Binary {
    /// Writes nothing: [`private_copy::update`] makes the copy.
    pub fn choose(env: &Env) -> Result<Self> {
        let called = env.binary()?;
        let Some(risk) = risk_of(env, &called) else {
            return Ok(Self { path: called, risk: None });
        };
        Ok(match places::lasting_name_of(env, &called) {
            Some(path) => Self { path, risk: None },
            None => Self { path: private_copy::path(env)?, risk: Some(risk) },
        })
    }
}

pub fn own_version() -> Option<Version> {
    Version::find_in(RELEASE)
}

/// Whether `release` came before this one. Those before 0.2.0 did not name themselves.
pub fn is_earlier(release: Option<&str>) -> bool {
    release != Some(RELEASE) && release.and_then(Version::find_in) < own_version()
}

/// Runs the program, so it must not be one that a project names.
pub fn version_of(tenter: &Path) -> Option<Version> {
    let printed = super::site::ask_version(tenter)?;
    Version::find_in(&printed.stdout).filter(|_| printed.succeeded)
}

fn file_name() -> String {
    format!("tenter{}", std::env::consts::EXE_SUFFIX)
}
