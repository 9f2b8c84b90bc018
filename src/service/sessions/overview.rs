//! All sessions of this machine and the others, again at each change.

use std::time::{Duration, Instant};

use itertools::chain;

use super::feed::Feed;
use super::{Describer, SessionInfo};
use crate::config::{Env, Settings};
use crate::problem::Problem;
use crate::service::hosts::{Health, Hosts, RemoteAlerts, mutes};
use crate::store::{Cache, Store, deliveries};

const INTERVAL: Duration = Duration::from_millis(100);
/// Branches, silence and the config change with no line in the journal.
const REFRESH: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Overview {
    /// The most urgent first.
    pub sessions: Vec<SessionInfo>,
    pub hosts: Vec<(String, Health)>,
    pub warnings: Vec<String>,
}

/// Straight from the records: it waits for no daemon, tmux or host.
pub fn first(env: &Env, hosts: &Hosts) -> Result<Overview, Problem> {
    Ok(gather(env, &Cache::new(Store::open(env)?), hosts, &mut Describer::new(env)))
}

/// Goes on, on a thread of its own, until `show` returns false.
pub fn follow(env: Env, mut hosts: Hosts, show: impl Fn(Overview) -> bool + Send + 'static) {
    std::thread::spawn(move || {
        let mut feed = Feed::new(&env).ok()?;
        let (mut describer, mut alerts) = (Describer::new(&env), RemoteAlerts::new(&env));
        loop {
            let gathered = Instant::now();
            if !show(gather(&env, &feed.cache, &hosts, &mut describer)) {
                return Some(());
            }
            // Lets a burst of hooks pass as one.
            std::thread::sleep(INTERVAL / 2);
            loop {
                let has_changed = !feed.next(INTERVAL).is_empty() | !hosts.news().is_empty();
                alerts.tick(&hosts);
                if has_changed || gathered.elapsed() >= REFRESH {
                    break;
                }
            }
        }
    });
}

fn gather(env: &Env, cache: &Cache, hosts: &Hosts, describer: &mut Describer) -> Overview {
    let local = cache.records().filter(|record| record.has_status());
    let local = local.map(|record| describer.describe(record.row(), Some(record)));
    let muted = if hosts.is_empty() { Vec::new() } else { mutes::read(env) };
    let remote = hosts.sessions().cloned().map(|mut session| {
        session.details.get_or_insert_default().muted |= muted.contains(&session.row.id);
        session
    });
    let mut sessions: Vec<SessionInfo> = local.chain(remote).collect();
    sessions.sort_by_cached_key(|session| (session.stale, session.row.urgency()));
    let hosts = hosts.health().map(|(name, health)| (name.clone(), health.clone())).collect();
    let problems = chain!(env.off_problem(), Settings::load(env).err(), deliveries::problems(env));
    Overview { sessions, hosts, warnings: problems.map(|problem| problem.sentence()).collect() }
}
