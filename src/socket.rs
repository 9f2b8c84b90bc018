//! A private socket that carries one line of JSON each way.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files;

pub const MAX_MESSAGE: usize = 1 << 20;
/// The shortest limit on a socket's path among the systems that Tenter runs on.
const MAX_PATH: usize = 100;
const PATIENCE: Duration = Duration::from_secs(5);

/// Calls `act` with a name for `path` that is short enough for a socket.
fn by_short_name<T>(path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return act(path) };
    if path.as_os_str().len() <= MAX_PATH {
        return act(path);
    }
    let near = tempfile::Builder::new().prefix("tenter").tempdir_in("/tmp")?;
    std::os::unix::fs::symlink(folder, near.path().join("d"))?;
    act(&near.path().join("d").join(name))
}

/// The caller must know that no live process owns the socket: a stale one is replaced.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    let folder = path.parent().unwrap_or(path);
    files::private_dir(folder)?;
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    files::if_present(fs::remove_file(path))?;
    let listener = by_short_name(path, |path| UnixListener::bind(path))?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub fn read_message<T: DeserializeOwned>(stream: impl Read) -> io::Result<T> {
    let mut line = Vec::with_capacity(64 << 10);
    BufReader::with_capacity(64 << 10, stream.take(MAX_MESSAGE as u64 + 1)).read_until(b'\n', &mut line)?;
    if line.len() > MAX_MESSAGE {
        return Err(io::Error::other("the message is over the limit of 1 MiB"));
    }
    Ok(serde_json::from_slice(&line)?)
}

fn write_message(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

fn limit_patience(stream: &UnixStream) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))
}

pub fn ask<T: DeserializeOwned>(path: &Path, request: &impl Serialize) -> io::Result<T> {
    let stream = by_short_name(path, |path| UnixStream::connect(path))?;
    limit_patience(&stream)?;
    write_message(&stream, request)?;
    read_message::<Result<T, String>>(&stream)?.map_err(io::Error::other)
}

/// Reads one request and writes `respond`'s answer, or why the request was refused.
pub fn answer<Q: DeserializeOwned, A: Serialize>(
    stream: &UnixStream,
    respond: impl FnOnce(Q) -> Result<A, String>,
) -> io::Result<()> {
    limit_patience(stream)?;
    write_message(stream, &read_message(stream).map_err(|error| error.to_string()).and_then(respond))
}
