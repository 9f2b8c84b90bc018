//! The sessions on other machines that are muted on this one.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::Env;
use crate::os::files;
use crate::service::sessions::SessionInfo;
use crate::stored;

const MAX_MUTES: usize = 200;

pub(super) fn path(env: &Env, name: &str) -> io::Result<PathBuf> {
    Ok(env.state_dir().map_err(io::Error::other)?.join("hosts").join(name))
}

#[derive(Serialize, Deserialize)]
struct Mutes {
    v: u32,
    sessions: Vec<String>,
}

pub fn read(env: &Env) -> Vec<String> {
    let mutes = path(env, "muted.json").ok().and_then(|file| stored::read::<Mutes>(&file));
    mutes.map(|mutes| mutes.sessions).unwrap_or_default()
}

pub fn set(env: &Env, id: &str, muted: bool) -> io::Result<()> {
    let file = path(env, "muted.json")?;
    stored::check(&std::fs::read(&file).unwrap_or_default()).map_err(io::Error::other)?;
    let others = read(env).into_iter().filter(|other| other != id);
    let sessions = muted.then(|| id.to_owned()).into_iter().chain(others).take(MAX_MUTES).collect();
    files::private_dir(&path(env, "")?)?;
    files::write_atomic(&file, &serde_json::to_vec(&Mutes { v: stored::VERSION, sessions })?)
}

/// On its own machine or on this one.
pub fn is_muted(env: &Env, session: &SessionInfo) -> bool {
    session.details().muted || read(env).contains(&session.row.id)
}
