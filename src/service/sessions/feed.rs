//! True statuses for the commands that show them: from the daemon, else by looking for themselves.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use crate::config::Env;
use crate::daemon::control::{self, Request};
use crate::daemon::wake::{self, Wake};
use crate::daemon::{self, DaemonFiles};
use crate::monitor::{INTERVAL, Monitor};
use crate::os::watch::Watcher;
use crate::problem::Problem;
use crate::store::journal::Line;
use crate::store::{Cache, Row, Store};

/// Well within the time that an idle daemon stays.
const REMIND_DAEMON: Duration = Duration::from_secs(2);
/// How long a daemon may take to answer after taking its lock, or to free it after its last answer.
const HANDOVER: Duration = Duration::from_secs(2);

/// All sessions now, the most urgent first.
pub fn rows(env: &Env) -> Result<Vec<Row>, Problem> {
    rows_with(env, None)
}

/// With the counts of gates that the daemon knows, if the user's tree is in `config`.
pub(super) fn rows_with(env: &Env, config: Option<&Path>) -> Result<Vec<Row>, Problem> {
    let request = Request::Rows { tmux: env.tmux_socket(), config: config.map(Path::to_owned) };
    let (paths, start) = (DaemonFiles::of(env)?, Instant::now());
    loop {
        match control::ask(env, &request) {
            Ok(reply) => return Ok(reply.rows),
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => break,
            Err(_) => {}
        }
        // A daemon that starts or dies has its lock and no socket, and would keep the next from
        // starting.
        if start.elapsed() > HANDOVER || !paths.is_taken() {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let (mut cache, mut monitor) = (Cache::new(Store::open(env)?), Monitor::new(env));
    monitor.settle(&mut cache);
    if cache.records().any(|record| monitor.watches(record) || record.session.has_derived_events())
    {
        daemon::ensure(env);
    }
    Ok(cache.rows())
}

/// Follows the sessions as they change.
pub struct Feed<'a> {
    env: &'a Env,
    pub cache: Cache,
    wake_ups: Receiver<Wake>,
    /// Keeps the channel open where there is no watcher.
    _waker: mpsc::Sender<Wake>,
    watcher: Option<Watcher>,
    /// Stands in while there is no daemon.
    monitor: Option<Monitor<'a>>,
    next_look: Instant,
}

impl<'a> Feed<'a> {
    pub fn new(env: &'a Env) -> Result<Self, Problem> {
        let store = Store::open(env)?;
        let (waker, wake_ups) = mpsc::channel();
        let watcher = wake::on_journal(&store, waker.clone());
        let (cache, next_look) = (Cache::new(store), Instant::now());
        let mut feed =
            Self { env, cache, wake_ups, _waker: waker, watcher, monitor: None, next_look };
        feed.look();
        if let Some(monitor) = &mut feed.monitor {
            monitor.settle(&mut feed.cache);
        }
        feed.cache.refresh();
        Ok(feed)
    }

    fn look(&mut self) {
        let pause = if control::ask(self.env, &Request::Watch { tmux: self.env.tmux_socket() })
            .is_ok()
        {
            self.monitor = None;
            REMIND_DAEMON
        } else {
            daemon::ensure(self.env);
            let due =
                self.monitor.get_or_insert_with(|| Monitor::new(self.env)).sweep(&mut self.cache);
            due.map_or(INTERVAL, |due| due.min(INTERVAL))
        };
        self.next_look = Instant::now() + pause;
    }

    /// The journal's next lines, with the cache already changed by them. None if `timeout` runs
    /// out.
    pub fn next(&mut self, timeout: Duration) -> Vec<Line> {
        let start = Instant::now();
        loop {
            if Instant::now() >= self.next_look {
                self.look();
            }
            self.wake_ups.try_iter().for_each(drop);
            let (lines, left) = (self.cache.refresh(), timeout.saturating_sub(start.elapsed()));
            if !lines.is_empty() || left.is_zero() {
                return lines;
            }
            let pace = if self.watcher.is_some() { INTERVAL } else { INTERVAL / 10 };
            let _ = self.wake_ups.recv_timeout(
                left.min(pace).min(self.next_look.saturating_duration_since(Instant::now())),
            );
        }
    }
}
