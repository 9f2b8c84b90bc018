//! True statuses for the commands that show them: from the daemon, else by looking for themselves.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::RecommendedWatcher;

use super::Home;
use super::control::{self, Request};
use super::wake::{self, Wake};
use crate::config::Env;
use crate::lookout::{Lookout, PACE};
use crate::problem::Problem;
use crate::store::journal::Line;
use crate::store::{Cache, Row, Shelf};

/// Well within the time that an idle daemon stays.
const REMIND_DAEMON: Duration = Duration::from_secs(2);
/// How long a daemon may take to answer after taking its lock, or to free it after its last answer.
const HANDOVER: Duration = Duration::from_secs(2);

/// All sessions now, the most urgent first.
pub fn rows(env: &Env) -> Result<Vec<Row>, Problem> {
    let (home, start) = (Home::of(env)?, Instant::now());
    loop {
        if let Ok(reply) = control::ask(env, &Request::Rows { tmux: env.tmux_socket() }) {
            return Ok(reply.rows);
        }
        // A daemon that starts or dies has its lock and no socket, and would keep the next from starting.
        if start.elapsed() > HANDOVER || !home.is_taken() {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let (mut cache, mut lookout) = (Cache::new(Shelf::open(env)?), Lookout::new(env));
    lookout.settle(&mut cache);
    if cache.records().any(|record| lookout.watches(record) || !record.state.owed.is_empty()) {
        super::ensure(env);
    }
    Ok(cache.rows())
}

/// Follows the sessions as they change.
pub struct Feed<'a> {
    env: &'a Env,
    pub cache: Cache,
    alarms: Receiver<Wake>,
    /// Keeps the channel open where there is no watcher.
    _waker: mpsc::Sender<Wake>,
    watcher: Option<RecommendedWatcher>,
    /// Stands in while there is no daemon.
    lookout: Option<Lookout<'a>>,
    next_look: Instant,
}

impl<'a> Feed<'a> {
    pub fn new(env: &'a Env) -> Result<Self, Problem> {
        let shelf = Shelf::open(env)?;
        let (waker, alarms) = mpsc::channel();
        let watcher = wake::on_journal(&shelf, waker.clone());
        let mut feed = Self {
            env,
            cache: Cache::new(shelf),
            alarms,
            _waker: waker,
            watcher,
            lookout: None,
            next_look: Instant::now(),
        };
        feed.look();
        if let Some(lookout) = &mut feed.lookout {
            lookout.settle(&mut feed.cache);
        }
        feed.cache.refresh();
        Ok(feed)
    }

    fn look(&mut self) {
        let pause = if control::ask(self.env, &Request::Watch { tmux: self.env.tmux_socket() }).is_ok() {
            self.lookout = None;
            REMIND_DAEMON
        } else {
            super::ensure(self.env);
            let due = self.lookout.get_or_insert_with(|| Lookout::new(self.env)).sweep(&mut self.cache);
            due.map_or(PACE, |due| due.min(PACE))
        };
        self.next_look = Instant::now() + pause;
    }

    /// The journal's next lines, with the cache already changed by them. None if `patience` runs out.
    pub fn next(&mut self, patience: Duration) -> Vec<Line> {
        let start = Instant::now();
        loop {
            if Instant::now() >= self.next_look {
                self.look();
            }
            self.alarms.try_iter().for_each(drop);
            let (lines, left) = (self.cache.refresh(), patience.saturating_sub(start.elapsed()));
            if !lines.is_empty() || left.is_zero() {
                return lines;
            }
            let pace = if self.watcher.is_some() { PACE } else { PACE / 10 };
            let _ = self
                .alarms
                .recv_timeout(left.min(pace).min(self.next_look.saturating_duration_since(Instant::now())));
        }
    }
}
