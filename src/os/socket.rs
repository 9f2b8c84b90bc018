//! A private socket that carries one line of JSON each way.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::process::ProcessId;
pub use super::system::socket::listener;
use super::system::socket::{Server, Stream, call};

pub const MAX_MESSAGE: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listener {
    Absent,
    Up,
    /// It takes no calls. With its process, if a signal has stopped that.
    Stalled(Option<ProcessId>),
}

pub fn read_message<T: DeserializeOwned>(stream: impl Read) -> io::Result<T> {
    let mut line = Vec::with_capacity(64 << 10);
    BufReader::with_capacity(64 << 10, stream.take(MAX_MESSAGE as u64 + 1))
        .read_until(b'\n', &mut line)?;
    if line.len() > MAX_MESSAGE {
        return Err(io::Error::other("the message is over the limit of 1 MiB"));
    }
    Ok(serde_json::from_slice(&line)?)
}

fn write_message(mut stream: &Stream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

fn set_timeouts(stream: &Stream) -> io::Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))
}

/// Fails with `WouldBlock` if something listens and does not answer.
pub fn ask<T: DeserializeOwned>(path: &Path, request: &impl Serialize) -> io::Result<T> {
    let stream = call(path)?;
    set_timeouts(&stream)?;
    write_message(&stream, request)?;
    read_message::<Result<T, String>>(&stream)?.map_err(io::Error::other)
}

/// Answers each request on a thread of its own, until the process ends. The caller must know that
/// no live process owns the socket: a stale one is replaced.
pub fn serve<Q: DeserializeOwned, A: Serialize>(
    path: &Path,
    respond: impl Fn(Q) -> Result<A, String> + Send + Sync + 'static,
) -> io::Result<()> {
    let (server, respond) = (Arc::new(Server::listen(path)?), Arc::new(respond));
    thread::spawn(move || {
        for stream in server.socket.incoming().flatten() {
            let (server, respond) = (server.clone(), respond.clone());
            thread::spawn(move || {
                set_timeouts(&stream)?;
                if !server.admits(&stream) {
                    return Ok(());
                }
                let request = read_message(&stream).map_err(|error| error.to_string());
                write_message(&stream, &request.and_then(&*respond))
            });
        }
    });
    Ok(())
}
