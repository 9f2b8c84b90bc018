//! Gathers the sessions of this machine and the others, away from the thread that draws.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::model::{Session, Snapshot, Update};
use crate::config::{Env, Settings};
use crate::daemon::Feed;
use crate::overview::{self, Describer, Hosts, RemoteAlerts};
use crate::store::{Cache, Shelf};

const PACE: Duration = Duration::from_millis(100);
/// Branches, silence and the config change with no line in the journal.
const REFRESH: Duration = Duration::from_secs(1);

pub fn first(env: &Env, shelf: &Shelf, hosts: &Hosts) -> Snapshot {
    gather(env, &Cache::new(shelf.clone()), hosts, &mut Describer::new(env))
}

pub fn follow(env: Env, mut hosts: Hosts, updates: Sender<Update>) {
    std::thread::spawn(move || {
        let mut feed = Feed::new(&env).ok()?;
        let (mut describer, mut alerts) = (Describer::new(&env), RemoteAlerts::new(&env));
        loop {
            let gathered = Instant::now();
            if updates.send(Update::Snapshot(gather(&env, &feed.cache, &hosts, &mut describer))).is_err() {
                return Some(());
            }
            // Lets a burst of hooks pass as one.
            std::thread::sleep(PACE / 2);
            loop {
                let has_changed = !feed.next(PACE).is_empty() | !hosts.news().is_empty();
                alerts.tick(&hosts);
                if has_changed || gathered.elapsed() >= REFRESH {
                    break;
                }
            }
        }
    });
}

fn gather(env: &Env, cache: &Cache, hosts: &Hosts, describer: &mut Describer) -> Snapshot {
    let local = cache.records().filter(|record| record.has_status()).map(|record| {
        let mut row = record.row();
        describer.count_gates(&mut row);
        Session { row, details: describer.describe(record), is_remote: false, is_stale: false }
    });
    let mutes = if hosts.is_empty() { Vec::new() } else { overview::remote_mutes(env) };
    let remote = hosts.sessions().map(|entry| {
        let mut details = entry.details.clone().unwrap_or_default();
        details.muted |= mutes.contains(&entry.row.id);
        Session { row: entry.row.clone(), details, is_remote: true, is_stale: entry.stale }
    });
    let mut sessions: Vec<Session> = local.chain(remote).collect();
    sessions.sort_by_cached_key(|session| (session.is_stale, session.row.urgency()));
    let off = env.is_off().then(|| "Tenter is off, so no script runs; run `tenter on`".to_owned());
    Snapshot {
        sessions,
        hosts: hosts.health().map(|(name, health)| (name.clone(), health.clone())).collect(),
        warnings: off
            .into_iter()
            .chain(Settings::load(env).err().map(|problem| problem.sentence()))
            .collect(),
    }
}
