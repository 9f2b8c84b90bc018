//! Brings the stops on other machines to this desktop, by this machine's settings.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::time::{Duration, Instant};

use super::{Health, Hosts, mutes};
use crate::alerts::{self, Fallback, Notification, Policy, Stop};
use crate::config::{AlertSettings, Env, Settings};
use crate::os::files;
use crate::service::sessions::SessionInfo;
use crate::text;

pub struct RemoteAlerts<'a> {
    env: &'a Env,
    settings: AlertSettings,
    /// The unseen stops by host, session and start: when each was first heard of, until it is dealt with.
    stops: HashMap<[String; 3], Option<Instant>>,
    /// The hosts that have answered. What had stopped there before that is no news.
    met: HashSet<String>,
    /// Of several boards and watchers, the one that holds a host's lock alerts for it.
    locks: HashMap<String, File>,
    policy: Policy,
}

impl<'a> RemoteAlerts<'a> {
    pub fn new(env: &'a Env) -> Self {
        let settings = Settings::load(env).unwrap_or_default().alerts;
        let (stops, met, locks, policy) = Default::default();
        Self { env, settings, stops, met, locks, policy }
    }

    pub fn tick(&mut self, hosts: &Hosts) {
        let key = |session: &SessionInfo| {
            [&session.row.host, &session.row.id, &session.row.since].map(String::clone)
        };
        let (mut before, mut wanted) = (std::mem::take(&mut self.stops), Vec::new());
        for session in hosts.sessions().filter(|session| !session.row.seen) {
            let (row, details) = (&session.row, session.details());
            let mut heard = before
                .remove(&key(session))
                .unwrap_or_else(|| self.met.contains(&row.host).then(Instant::now));
            if let Some(age) = heard.filter(|_| !session.stale).map(|heard| heard.elapsed()) {
                let is_muted = details.muted || mutes::read(self.env).contains(&row.id);
                let turn = details.turn_seconds.map(Duration::from_secs);
                let stop = Stop { state: row.state(), age, turn, is_muted };
                if stop.is_wanted(&self.settings) {
                    wanted.push((session, stop));
                } else {
                    heard = None;
                }
            }
            self.stops.insert(key(session), heard);
        }
        self.met.extend(
            hosts.health().filter(|(_, health)| **health == Health::Up).map(|(name, _)| name.clone()),
        );
        let mut due = Vec::new();
        for session in self.policy.due(&self.settings, wanted).unwrap_or_default() {
            self.stops.insert(key(session), None);
            let (row, details) = (&session.row, session.details());
            if self.is_in_charge(&row.host) {
                due.push(alerts::describe(
                    row,
                    &format!("{} on {}", details.project, row.host),
                    details.branch.clone(),
                ));
            }
        }
        if let Some(notification) = Notification::merge(&due) {
            let (env, channel) = (self.env.clone(), self.settings.channel);
            std::thread::spawn(move || alerts::deliver(&env, channel, &notification, &Fallback::own(&env)));
        }
    }

    fn is_in_charge(&mut self, host: &str) -> bool {
        if self.locks.contains_key(host) {
            return true;
        }
        let lock = mutes::path(self.env, &format!("{}.lock", text::safe_name(host)))
            .and_then(|path| files::lock_file(&path));
        // Without a state folder, an alert too many is better than none.
        let Ok(lock) = lock else { return true };
        let is_ours = lock.try_lock().is_ok();
        self.locks.extend(is_ours.then(|| (host.to_owned(), lock)));
        is_ours
    }
}
