//! A port on the loopback. The socket's file, which is private, contains the port and a key that a
//! caller must send.

use std::fs;
use std::io::{self, Read, Write};
pub use std::net::TcpStream as Stream;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::time::Duration;

use crate::os::files;
use crate::os::socket::Listener;

/// Windows tries a closed port for two seconds.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Server {
    pub socket: TcpListener,
    key: [u8; 32],
}

impl Server {
    pub fn listen(path: &Path) -> io::Result<Self> {
        let mut server =
            Self { socket: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, key: [0; 32] };
        getrandom::fill(&mut server.key).map_err(io::Error::other)?;
        let port = server.socket.local_addr()?.port().to_be_bytes();
        files::write_atomic(path, &[&port[..], &server.key].concat())?;
        Ok(server)
    }

    pub fn admits(&self, mut stream: &Stream) -> bool {
        let mut key = [0; 32];
        stream.read_exact(&mut key).is_ok() && key == self.key
    }
}

pub fn call(path: &Path) -> io::Result<Stream> {
    let file = fs::read(path)?;
    let (port, key) = file.split_first_chunk().ok_or(io::ErrorKind::ConnectionRefused)?;
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, u16::from_be_bytes(*port)));
    let mut stream = Stream::connect_timeout(&address, CONNECT_TIMEOUT)?;
    stream.set_nodelay(true)?;
    stream.write_all(key).map(|()| stream)
}

pub fn listener(path: &Path) -> Listener {
    if call(path).is_ok() { Listener::Up } else { Listener::Absent }
}
