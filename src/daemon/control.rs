//! What the daemon's socket is asked. No public interface: `tenter watch --json` is.

use std::collections::HashSet;
use std::io;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Home;
use super::wake::Wake;
use crate::config::Env;
use crate::event::Time;
use crate::socket;
use crate::store::{Cache, Row, Shelf};

/// How long a caller waits for the first look at its tmux server.
const FIRST_LOOK: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Request {
    About,
    /// Keeps the daemon up, and has it watch the caller's tmux server too.
    Watch {
        tmux: Option<PathBuf>,
    },
    /// The same, and asks for the sessions.
    Rows {
        tmux: Option<PathBuf>,
    },
    Stop,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub pid: u32,
    pub version: String,
    pub started: Time,
    pub rows: Vec<Row>,
}

pub fn ask(env: &Env, request: &Request) -> io::Result<Reply> {
    socket::ask(&Home::of(env).map_err(io::Error::other)?.socket, request)
}

/// A cache of its own, so that a slow tmux server delays no answer.
struct Desk {
    cache: Cache,
    reloaded: Instant,
    servers: HashSet<Option<PathBuf>>,
}

pub(super) fn serve(listener: UnixListener, shelf: Shelf, waker: Sender<Wake>) {
    let desk = Arc::new(Mutex::new(Desk {
        cache: Cache::new(shelf),
        reloaded: Instant::now(),
        servers: HashSet::new(),
    }));
    let about = Reply {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        started: Time::now(),
        rows: Vec::new(),
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (desk, waker, about) = (desk.clone(), waker.clone(), about.clone());
            std::thread::spawn(move || {
                socket::answer(&stream, |request| {
                    Ok(Reply { rows: respond(request, &desk, &waker), ..about })
                })
            });
        }
    });
}

fn respond(request: Request, desk: &Mutex<Desk>, waker: &Sender<Wake>) -> Vec<Row> {
    let desk = || desk.lock().unwrap_or_else(PoisonError::into_inner);
    let wants_rows = matches!(request, Request::Rows { .. });
    match request {
        Request::About => {}
        Request::Stop => drop(waker.send(Wake::Stop)),
        Request::Watch { tmux } | Request::Rows { tmux } => {
            let (looked, done) = mpsc::channel();
            let is_new = desk().servers.insert(tmux.clone());
            let _ = waker.send(Wake::Wanted { tmux, looked: is_new.then_some(looked) });
            let _ = done.recv_timeout(FIRST_LOOK);
        }
    }
    if !wants_rows {
        return Vec::new();
    }
    let mut desk = desk();
    desk.cache.refresh();
    // The journal may have rotated twice since the last question.
    if desk.reloaded.elapsed() > Duration::from_secs(10) {
        desk.reloaded = Instant::now();
        desk.cache.reload();
    }
    desk.cache.rows()
}
