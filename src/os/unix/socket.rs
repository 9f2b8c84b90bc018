//! A Unix socket that only its owner can reach.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
pub use std::os::unix::net::UnixStream as Stream;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use crate::os::files;
use crate::os::process::{Process, ProcessId};
use crate::os::socket::Listener;

/// The shortest limit on a socket's path among the systems that Tenter runs on.
const MAX_PATH: usize = 100;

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

pub struct Server {
    pub socket: UnixListener,
}

impl Server {
    pub fn listen(path: &Path) -> io::Result<Self> {
        let folder = path.parent().unwrap_or(path);
        files::private_dir(folder)?;
        files::set_mode(folder, 0o700)?;
        files::remove(path)?;
        let socket = by_short_name(path, |path| UnixListener::bind(path))?;
        files::set_mode(path, 0o600)?;
        Ok(Self { socket })
    }

    #[expect(clippy::unused_self, reason = "the socket's mode has kept all others out")]
    pub fn admits(&self, _: &Stream) -> bool {
        true
    }
}

pub fn call(path: &Path) -> io::Result<Stream> {
    let stream = by_short_name(path, connect)?;
    if let Some(ProcessId { pid, .. }) = stopped_peer(&stream) {
        let cause = format!("its process ({pid}) is stopped");
        return Err(io::Error::new(io::ErrorKind::WouldBlock, cause));
    }
    Ok(stream)
}

/// What listens on `path`, if that is this user's socket. It never waits.
pub fn listener(path: &Path) -> Listener {
    let file = path.metadata();
    if !file.is_ok_and(|file| file.file_type().is_socket() && file.uid() == super::user_id()) {
        return Listener::Absent;
    }
    match by_short_name(path, connect).map(|stream| stopped_peer(&stream)) {
        Ok(None) => Listener::Up,
        Ok(stopped) => Listener::Stalled(stopped),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Listener::Stalled(None),
        Err(_) => Listener::Absent,
    }
}

fn stopped_peer(stream: &UnixStream) -> Option<ProcessId> {
    Process::of(peer(stream)?).filter(|process| process.stopped).map(|process| process.id)
}

/// Where the listener's queue is full, Linux would wait for ever.
#[cfg(target_os = "linux")]
fn connect(path: &Path) -> io::Result<UnixStream> {
    use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    net::connect(&socket, &SocketAddrUnix::new(path)?)?;
    let stream = UnixStream::from(socket);
    stream.set_nonblocking(false).map(|()| stream)
}

#[cfg(not(target_os = "linux"))]
fn connect(path: &Path) -> io::Result<UnixStream> {
    UnixStream::connect(path)
}

/// The pid at the other end. rustix has no room for the 0 that a sandbox gets.
fn peer(stream: &UnixStream) -> Option<u32> {
    // On Linux the pid comes before a user and a group.
    #[cfg(target_os = "linux")]
    let (level, option, mut words) = (libc::SOL_SOCKET, libc::SO_PEERCRED, [0_u32; 3]);
    #[cfg(not(target_os = "linux"))]
    let (level, option, mut words) = (libc::SOL_LOCAL, libc::LOCAL_PEERPID, [0_u32; 1]);
    let mut size = libc::socklen_t::try_from(size_of_val(&words)).ok()?;
    let (socket, buffer) = (stream.as_raw_fd(), words.as_mut_ptr().cast());
    // SAFETY: the descriptor is open, and `size` is that of the buffer.
    let failed = unsafe { libc::getsockopt(socket, level, option, buffer, &raw mut size) };
    Some(words[0]).filter(|pid| failed == 0 && *pid != 0)
}
