//! The background watcher: it keeps statuses true, fires the events that no hook can, and alerts.
//! All that it knows is in the records, so it can be killed at any moment.

mod announce;
mod callbacks;
pub mod control;
mod gates;
mod launch;
mod stops;
mod tmux_options;
pub mod wake;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};

use crate::alerts::Policy;
use crate::config::Env;
use crate::monitor::{INTERVAL, Monitor, RuleBook};
use crate::os::files;
use crate::os::host::Host;
use crate::store::{Cache, Record, Store};
use wake::Wake;

pub use launch::{DaemonFiles, ensure, start, stop};

/// How long the daemon stays with nothing to watch.
pub const LINGER: Duration = Duration::from_secs(10);
/// How often it looks at its own binary, its lock and the config.
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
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
    /// The host has got another name.
    Renamed,
}

/// Runs until there is nothing left to watch for `first_linger`, and from then on for [`LINGER`].
pub fn run(env: &Env, first_linger: Duration) -> Result<End> {
    let paths = DaemonFiles::of(env)?;
    let lock = paths.lock().with_context(|| format!("cannot lock {}", paths.lock.display()))?;
    let Some(lock) = lock else { return Ok(End::Second) };
    // The stamp is of the program that runs, since an upgrade may have come already.
    let (binary, running) = (env.binary()?, stamp(&std::env::current_exe()?));
    let store = Store::open(env)?;
    let (waker, wake_ups) = mpsc::channel();
    let _watcher = wake::on_journal(&store, waker.clone());
    control::serve(env, &paths.socket, store.clone(), waker.clone())
        .with_context(|| format!("cannot listen on {}", paths.socket.display()))?;
    std::sync::LazyLock::force(&announce::STARTED);
    let mut daemon = Daemon {
        env,
        cache: Cache::new(store),
        monitor: Monitor::new(env),
        policy: Policy::default(),
        waker,
        status_folders: HashMap::new(),
        binary_stamp: running,
        config_stamps: config_stamps(env),
        lock: files::identity(&lock)?,
        binary,
        paths,
        leave_at: Instant::now() + first_linger,
    };
    let end = std::thread::scope(|scope| daemon.watch(scope, &wake_ups));
    if daemon.has_its_lock() {
        let _ = std::fs::remove_file(&daemon.paths.socket);
    }
    drop(lock);
    // A hook that came just now found the lock taken, and started no daemon.
    daemon.cache.refresh();
    if end == End::Renamed || (end == End::Idle && daemon.has_its_lock() && daemon.has_work()) {
        return run(env, LINGER);
    }
    Ok(end)
}

/// Whether this daemon fires the events and alerts of `record`. Hooks in a sandbox can start no
/// daemon outside it, so theirs steps in while that one does not run.
fn speaks_for(env: &Env, host: &Host, record: &Record) -> bool {
    let outer = || DaemonFiles::at(env, &record.host, record.namespace?).ok();
    record.is_local(host)
        || (record.is_inside(host) && !outer().is_some_and(|outer| outer.is_taken()))
}

type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((files::number(&metadata), metadata.modified().ok()?))
}

fn config_stamps(env: &Env) -> Vec<Stamp> {
    let settings = env.config_dir().map(|folder| folder.join("config.toml"));
    settings.into_iter().chain(RuleBook::user_files(env)).map(|path| stamp(&path)).collect()
}

struct Daemon<'a> {
    env: &'a Env,
    paths: DaemonFiles,
    cache: Cache,
    monitor: Monitor<'a>,
    policy: Policy,
    waker: mpsc::Sender<Wake>,
    status_folders: HashMap<PathBuf, Option<crate::os::watch::Watcher>>,
    binary: PathBuf,
    binary_stamp: Stamp,
    config_stamps: Vec<Stamp>,
    lock: files::Identity,
    leave_at: Instant,
}

impl<'a> Daemon<'a> {
    fn watch<'s>(&mut self, scope: &'s Scope<'s, 'a>, wake_ups: &mpsc::Receiver<Wake>) -> End {
        // By record: scripts may take long, and must delay neither the watch nor another session.
        let mut announcing: HashMap<String, ScopedJoinHandle<()>> = HashMap::new();
        let (mut callbacks, mut tmux_options) =
            (callbacks::Callbacks::default(), tmux_options::TmuxOptions::default());
        let start = Instant::now();
        let (mut next_sweep, mut swept, mut checked, mut reloaded) = (start, start, start, start);
        loop {
            let first =
                wake_ups.recv_timeout(next_sweep.saturating_duration_since(Instant::now())).ok();
            let mut waiting = Vec::new();
            for wake in first.into_iter().chain(wake_ups.try_iter()) {
                match wake {
                    Wake::Journal => {}
                    Wake::StatusFile => {
                        next_sweep = next_sweep.min(swept + SHORTEST_SWEEP_PAUSE / 2);
                    }
                    Wake::Stop => return End::Stopped,
                    Wake::Wanted { tmux, looked } => {
                        if let Some(socket) = tmux {
                            self.monitor.servers.add(&socket);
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
                self.monitor.settle(&mut self.cache);
                waiting.clear();
            }
            if Instant::now() >= next_sweep {
                let due = self.monitor.sweep(&mut self.cache);
                swept = Instant::now();
                callbacks.tick(self.env, scope, &mut self.cache);
                tmux_options.show(&self.cache, &self.monitor);
                let alert_due =
                    stops::alert(&mut self.policy, self.env, scope, &mut self.cache, &self.monitor);
                let pause = due.into_iter().chain(alert_due).fold(INTERVAL, Duration::min);
                next_sweep = swept + pause.max(SHORTEST_SWEEP_PAUSE / 4);
            }
            announcing.retain(|_, thread| !thread.is_finished());
            let (env, host) = (self.env, Host::own());
            let has_news = |it: &&Record| it.session.has_news() && speaks_for(env, &host, it);
            for record in self.cache.records().filter(has_news) {
                announcing.entry(record.id.clone()).or_insert_with(|| {
                    let (store, id) = (self.cache.store.clone(), record.id.clone());
                    scope.spawn(move || announce::announce(env, &store, &id))
                });
            }
            if reloaded.elapsed() >= RELOAD {
                reloaded = Instant::now();
                self.cache.reload();
            }
            if checked.elapsed() >= CHECK_INTERVAL {
                checked = Instant::now();
                if let Some(end) = self.check_own_files() {
                    return end;
                }
            }
            // Lets a burst of hooks pass as one.
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn has_work(&self) -> bool {
        let host = Host::own();
        self.cache.records().any(|record| {
            let has_to_tell = record.session.has_news()
                || stops::is_pending(record)
                || record.session.watch.awaits_alert()
                || stops::awaits_reminder(record, &self.monitor.settings.alerts);
            self.monitor.watches(record) || (has_to_tell && speaks_for(self.env, &host, record))
        })
    }

    fn has_its_lock(&self) -> bool {
        files::identity_at(&self.paths.lock).is_ok_and(|identity| identity == self.lock)
    }

    fn check_own_files(&mut self) -> Option<End> {
        if !self.has_its_lock() {
            return Some(End::Stopped);
        }
        // Commands look for the daemon under the host's name of today.
        if DaemonFiles::of(self.env).is_ok_and(|paths| paths.lock != self.paths.lock) {
            return Some(End::Renamed);
        }
        let binary = stamp(&self.binary);
        // A file that is still being written cannot be run yet.
        let is_settled = |(_, written): (u64, SystemTime)| {
            written.elapsed().map_or(true, |age| age >= CHECK_INTERVAL)
        };
        if binary != self.binary_stamp && binary.is_some_and(is_settled) {
            return Some(End::Upgraded(self.binary.clone()));
        }
        for folder in self.monitor.status_folders().into_iter().filter(|folder| folder.is_dir()) {
            let watch =
                |folder: &PathBuf| wake::on_change(folder, self.waker.clone(), || Wake::StatusFile);
            self.status_folders.entry(folder).or_insert_with_key(watch);
        }
        let config = config_stamps(self.env);
        if config != self.config_stamps {
            self.config_stamps = config;
            self.monitor.reload_config();
        }
        if self.has_work() {
            self.leave_at = Instant::now() + LINGER;
        }
        (Instant::now() >= self.leave_at).then_some(End::Idle)
    }
}
