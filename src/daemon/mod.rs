//! The background watcher: it keeps statuses true, fires the events that no hook can, and alerts.
//! All that it knows is in the records, so it can be killed at any moment.

mod alerting;
mod announce;
mod badges;
pub mod control;
mod feed;
mod launch;
mod timers;
mod wake;

use std::collections::HashMap;
use std::fs::OpenOptions;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};

pub use feed::{Feed, rows};
pub use launch::{Home, ensure, start};

use crate::agents::rules::RuleBook;
use crate::config::Env;
use crate::lookout::{Lookout, PACE};
use crate::store::{Cache, Shelf};
use crate::{files, socket};
use alerting::Alerting;
use wake::Wake;

/// How long the daemon stays with nothing to watch.
pub const LINGER: Duration = Duration::from_secs(10);
/// How often it looks at its own binary, its lock and the config.
const HOUSEKEEPING: Duration = Duration::from_secs(2);
const RELOAD: Duration = Duration::from_secs(30);
/// Hooks come in bursts, and each sweep costs a tmux call.
const SHORTEST_SWEEP_PAUSE: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    Idle,
    Stopped,
    /// Another daemon has this state folder.
    Second,
    /// This binary has been replaced by a new one.
    Upgraded(PathBuf),
}

/// Runs until there is nothing left to watch for `first_linger`, and from then on for [`LINGER`].
pub fn run(env: &Env, first_linger: Duration) -> Result<End> {
    let home = Home::of(env)?;
    let Some(lock) = home.lock().with_context(|| format!("cannot lock {}", home.lock.display()))? else {
        return Ok(End::Second);
    };
    let shelf = Shelf::open(env)?;
    let (waker, alarms) = mpsc::channel();
    let _watcher = wake::on_journal(&shelf, waker.clone());
    let listener = socket::listen(&home.socket)
        .with_context(|| format!("cannot listen on {}", home.socket.display()))?;
    control::serve(listener, shelf.clone(), waker.clone());
    let binary = env.binary()?;
    let mut daemon = Daemon {
        env,
        cache: Cache::new(shelf),
        lookout: Lookout::new(env),
        alerting: Alerting::default(),
        waker,
        status_folders: HashMap::new(),
        stamps: Stamps { binary: stamp(&binary), config: config_stamps(env), lock: lock.metadata()?.ino() },
        binary,
        home,
        leave_at: Instant::now() + first_linger,
    };
    let end = std::thread::scope(|scope| daemon.watch(scope, &alarms));
    if daemon.holds_its_lock() {
        let _ = std::fs::remove_file(&daemon.home.socket);
    }
    drop(lock);
    // A hook that came just now found the lock taken, and started no daemon.
    daemon.cache.refresh();
    if end == End::Idle && daemon.holds_its_lock() && daemon.has_work() {
        return run(env, LINGER);
    }
    Ok(end)
}

type Stamp = Option<(u64, SystemTime)>;

struct Stamps {
    binary: Stamp,
    config: Vec<Stamp>,
    lock: u64,
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.ino(), metadata.modified().ok()?))
}

fn config_stamps(env: &Env) -> Vec<Stamp> {
    let rules = RuleBook::folder(env).map(|folder| files::newest_first(&folder)).unwrap_or_default();
    let settings = env.config_dir().map(|folder| folder.join("config.toml"));
    settings.into_iter().chain(rules.into_iter().map(|(_, path)| path)).map(|path| stamp(&path)).collect()
}

struct Daemon<'a> {
    env: &'a Env,
    home: Home,
    cache: Cache,
    lookout: Lookout<'a>,
    alerting: Alerting,
    waker: mpsc::Sender<Wake>,
    status_folders: HashMap<PathBuf, Option<notify::RecommendedWatcher>>,
    binary: PathBuf,
    stamps: Stamps,
    leave_at: Instant,
}

impl<'a> Daemon<'a> {
    fn watch<'s>(&mut self, scope: &'s Scope<'s, 'a>, alarms: &mpsc::Receiver<Wake>) -> End {
        // By record: scripts may take long, and must hold up neither the watch nor another session.
        let mut announcing: HashMap<String, ScopedJoinHandle<()>> = HashMap::new();
        let (mut timers, mut badges) = (timers::Timers::default(), badges::Badges::default());
        let start = Instant::now();
        let (mut next_sweep, mut swept, mut kept_house, mut reloaded) = (start, start, start, start);
        loop {
            let first = alarms.recv_timeout(next_sweep.saturating_duration_since(Instant::now())).ok();
            let mut waiting = Vec::new();
            for wake in first.into_iter().chain(alarms.try_iter()) {
                match wake {
                    Wake::Journal => {}
                    Wake::StatusFile => next_sweep = next_sweep.min(swept + SHORTEST_SWEEP_PAUSE / 2),
                    Wake::Stop => return End::Stopped,
                    Wake::Wanted { tmux, looked } => {
                        if let Some(socket) = tmux {
                            self.lookout.add_tmux_server(&socket);
                        }
                        self.leave_at = self.leave_at.max(Instant::now() + LINGER);
                        waiting.extend(looked);
                    }
                }
            }
            if self.cache.refresh().iter().any(|line| line.row.is_some()) {
                next_sweep = next_sweep.min(swept + SHORTEST_SWEEP_PAUSE);
            }
            if !waiting.is_empty() {
                self.lookout.settle(&mut self.cache);
                waiting.clear();
            }
            if Instant::now() >= next_sweep {
                let due = self.lookout.sweep(&mut self.cache);
                swept = Instant::now();
                timers.tick(self.env, scope, &mut self.cache);
                badges.show(&self.cache, &self.lookout);
                let alert_due = self.alerting.tick(self.env, scope, &mut self.cache, &self.lookout);
                next_sweep = swept
                    + due
                        .into_iter()
                        .chain(alert_due)
                        .fold(PACE, Duration::min)
                        .max(SHORTEST_SWEEP_PAUSE / 4);
            }
            announcing.retain(|_, thread| !thread.is_finished());
            let (env, host) = (self.env, self.env.host());
            for record in self.cache.records().filter(|record| record.state.has_news() && record.host == host)
            {
                announcing.entry(record.id.clone()).or_insert_with(|| {
                    let (store, id) = (self.cache.shelf.clone(), record.id.clone());
                    scope.spawn(move || announce::announce(env, &store, &id))
                });
            }
            if reloaded.elapsed() >= RELOAD {
                reloaded = Instant::now();
                self.cache.reload();
            }
            if kept_house.elapsed() >= HOUSEKEEPING {
                kept_house = Instant::now();
                if let Some(end) = self.keep_house() {
                    return end;
                }
            }
            // Lets a burst of hooks pass as one.
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn has_work(&self) -> bool {
        let host = self.env.host();
        self.cache.records().any(|record| {
            self.lookout.watches(record)
                || (record.host == host && (record.state.has_news() || alerting::is_pending(record)))
        })
    }

    fn holds_its_lock(&self) -> bool {
        self.home.lock.metadata().is_ok_and(|metadata| metadata.ino() == self.stamps.lock)
    }

    fn keep_house(&mut self) -> Option<End> {
        if !self.holds_its_lock() {
            return Some(End::Stopped);
        }
        let binary = stamp(&self.binary);
        // A file that is still being written cannot be run yet.
        let is_settled =
            |(_, written): (u64, SystemTime)| written.elapsed().map_or(true, |age| age >= HOUSEKEEPING);
        if binary != self.stamps.binary && binary.is_some_and(is_settled) {
            return Some(End::Upgraded(self.binary.clone()));
        }
        for folder in self.lookout.status_folders().into_iter().filter(|folder| folder.is_dir()) {
            let watch = |folder: &PathBuf| wake::on_change(folder, self.waker.clone(), || Wake::StatusFile);
            self.status_folders.entry(folder).or_insert_with_key(watch);
        }
        let config = config_stamps(self.env);
        if config != self.stamps.config {
            self.stamps.config = config;
            self.lookout.reload_config();
        }
        if self.has_work() {
            self.leave_at = Instant::now() + LINGER;
        }
        (Instant::now() >= self.leave_at).then_some(End::Idle)
    }
}

/// Where a daemon's own complaints go. Each start empties it.
pub fn open_log(home: &Home) -> std::io::Result<std::fs::File> {
    files::open_private(&home.log, OpenOptions::new().write(true).truncate(true))
}
