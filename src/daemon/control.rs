//! What the daemon's socket is asked. No public interface: `tenter watch --json` is.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::DaemonFiles;
use super::gates::Counts;
use super::wake::Wake;
use crate::config::Env;
use crate::event::Time;
use crate::os::socket;
use crate::store::{Cache, Row, Store};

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
        /// The caller's config folder, if it wants the counts of gates that are known.
        #[serde(default)]
        config: Option<PathBuf>,
    },
    Stop,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Response {
    pub pid: u32,
    pub version: String,
    pub started: Time,
    pub rows: Vec<Row>,
}

pub fn ask(env: &Env, request: &Request) -> io::Result<Response> {
    socket::ask(&DaemonFiles::of(env).map_err(io::Error::other)?.socket, request)
}

/// A cache of its own, so that a slow tmux server delays no answer.
struct Shared {
    cache: Cache,
    reloaded: Instant,
    servers: HashSet<Option<PathBuf>>,
}

pub(super) fn serve(env: &Env, path: &Path, store: Store, waker: Sender<Wake>) -> io::Result<()> {
    let (cache, reloaded) = (Cache::new(store), Instant::now());
    let shared = Mutex::new(Shared { cache, reloaded, servers: HashSet::new() });
    let (pid, version) = (std::process::id(), env!("CARGO_PKG_VERSION").to_owned());
    let about = Response { pid, version, started: Time::now(), rows: Vec::new() };
    let counts = Counts::new(env);
    socket::serve(path, move |request: Request| {
        let mut rows = respond(request.clone(), &shared, &waker);
        if let Request::Rows { config: Some(config), .. } = request {
            counts.fill(&mut rows, &config);
        }
        Ok(Response { rows, ..about.clone() })
    })
}

fn respond(request: Request, shared: &Mutex<Shared>, waker: &Sender<Wake>) -> Vec<Row> {
    let shared = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let wants_rows = matches!(request, Request::Rows { .. });
    match request {
        Request::About => {}
        Request::Stop => drop(waker.send(Wake::Stop)),
        Request::Watch { tmux } | Request::Rows { tmux, .. } => {
            let (looked, done) = mpsc::channel();
            let is_new = shared().servers.insert(tmux.clone());
            let _ = waker.send(Wake::Wanted { tmux, looked: is_new.then_some(looked) });
            let _ = done.recv_timeout(FIRST_LOOK);
        }
    }
    if !wants_rows {
        return Vec::new();
    }
    let mut shared = shared();
    shared.cache.refresh();
    // A writer may have been killed before its journal line.
    if shared.reloaded.elapsed() > Duration::from_secs(10) {
        shared.reloaded = Instant::now();
        shared.cache.reload();
    }
    shared.cache.rows()
}
