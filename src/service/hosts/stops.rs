//! Brings the stops on other machines to this desktop, by this machine's settings.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Health, Hosts, mutes};
use crate::alerts::{self, Describe, Fallback, Policy, Stop, Subject};
use crate::config::{AlertSettings, Env, Settings};
use crate::os::files;
use crate::service::sessions::SessionInfo;
use crate::text;

pub struct RemoteAlerts<'a> {
    env: &'a Env,
    settings: AlertSettings,
    /// The unseen stops by host, session and start: when each was first heard of, until it is dealt
    /// with.
    stops: HashMap<[String; 3], Option<Instant>>,
    /// The unguarded sessions that are known, by host, session and sign.
    unguarded: HashSet<[String; 3]>,
    /// The hosts that have answered. What had stopped there before that is no news.
    met: HashSet<String>,
    /// Of several boards and watchers, the one that has a host's lock alerts for it.
    locks: HashMap<String, File>,
    policy: Policy,
    /// By their ids. A notification stays as long as its request's token lives.
    requests: HashMap<String, OpenRequest>,
}

struct OpenRequest {
    /// Until it has had its reminder.
    heard: Option<Instant>,
    token: Arc<()>,
}

impl<'a> RemoteAlerts<'a> {
    pub fn new(env: &'a Env) -> Self {
        let settings = Settings::load(env).unwrap_or_default().alerts;
        let (stops, unguarded, met, locks, policy, requests) = Default::default();
        Self { env, settings, stops, unguarded, met, locks, policy, requests }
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
                let is_muted = mutes::is_muted(self.env, session);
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
        let unguarded = self.newly_unguarded(hosts);
        self.tell(unguarded, alerts::describe_unguarded);
        let up = hosts.health().filter(|(_, health)| **health == Health::Up);
        self.met.extend(up.map(|(name, _)| name.clone()));
        let due = self.policy.due(&self.settings, wanted).unwrap_or_default();
        self.stops.extend(due.iter().map(|session| (key(session), None)));
        for overdue in self.follow_requests(hosts) {
            self.tell(vec![overdue], alerts::describe);
        }
        self.tell(due, alerts::describe);
    }

    fn newly_unguarded<'h>(&mut self, hosts: &'h Hosts) -> Vec<&'h SessionInfo> {
        let before = std::mem::take(&mut self.unguarded);
        let is_news = |session: &&SessionInfo| {
            let row = &session.row;
            let Some(why) = &row.unguarded else { return false };
            let key = [&row.host, &row.id, why].map(String::clone);
            let is_new = !before.contains(&key) && self.met.contains(&row.host);
            self.unguarded.insert(key);
            is_new && !mutes::is_muted(self.env, session)
        };
        hosts.sessions().filter(is_news).collect()
    }

    /// Returns the sessions whose request is due for its reminder.
    fn follow_requests<'h>(&mut self, hosts: &'h Hosts) -> Vec<&'h SessionInfo> {
        let (mut before, mut overdue) = (std::mem::take(&mut self.requests), Vec::new());
        let fresh = |heard| OpenRequest { heard, token: Arc::new(()) };
        for session in hosts.sessions() {
            let Some(request) = &session.row.request else { continue };
            let mut open =
                before.remove(&request.id).unwrap_or_else(|| fresh(Some(Instant::now())));
            let is_due = |heard: Instant| {
                alerts::gets_reminder(&self.settings, session.row.state())
                    && heard.elapsed() >= self.settings.remind_after
            };
            if open.heard.is_some_and(is_due) && !session.stale {
                open = fresh(None);
                overdue.extend((!mutes::is_muted(self.env, session)).then_some(session));
            }
            self.requests.insert(request.id.clone(), open);
        }
        overdue
    }

    fn tell(&mut self, mut sessions: Vec<&SessionInfo>, describe: Describe) {
        sessions.retain(|session| self.is_in_charge(&session.row.host));
        let Some(first) = sessions.first() else { return };
        let describe = |session: &&SessionInfo| {
            let (row, details) = (&session.row, session.details());
            let place = format!("{} on {}", details.project, row.host);
            describe(row, &place, details.branch.clone())
        };
        let due: Vec<_> = sessions.iter().map(describe).collect();
        let request = first.row.request.clone().filter(|_| due[0].request.is_some());
        let open = request.as_ref().and_then(|request| self.requests.get(&request.id));
        let token = open.map(|open| Arc::downgrade(&open.token));
        let is_open = Arc::new(move || token.as_ref().is_none_or(|it| it.strong_count() > 0));
        let (session, host) = (first.row.id.clone(), Some(first.row.host.clone()));
        let subject = Some(Subject { session, request, host, is_open });
        let (env, channel) = (self.env.clone(), self.settings.channel);
        std::thread::spawn(move || {
            alerts::deliver_alerts(&env, channel, &due, subject, &Fallback::own(&env));
        });
    }

    fn is_in_charge(&mut self, host: &str) -> bool {
        if self.locks.contains_key(host) {
            return true;
        }
        let lock = mutes::path(self.env, &format!("{}.lock", text::safe_name(host)))
            .and_then(|path| files::lock_file(&path));
        // Without a state folder, an alert too many is better than none.
        let Ok(lock) = lock else { return true };
        let is_ours = files::try_lock(&lock).is_ok();
        self.locks.extend(is_ours.then(|| (host.to_owned(), lock)));
        is_ours
    }
}
