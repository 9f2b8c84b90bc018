//! Brings the stops on other machines to this desktop, by this machine's settings.

use std::collections::{HashMap, HashSet};
use std::fs::{File, OpenOptions};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Entry, Health, Hosts};
use crate::alerts::{self, Fallback, Message};
use crate::config::{AlertSettings, Env, Settings};
use crate::event::Alert;
use crate::sensors::tmux::Tmux;
use crate::store::Row;
use crate::{files, stored, text};

/// After an alert, the next ones gather for this long.
const QUIET: Duration = Duration::from_secs(2);
const MAX_MUTES: usize = 200;

pub struct RemoteAlerts<'a> {
    env: &'a Env,
    settings: AlertSettings,
    /// The unseen stops by host, session and start: when each was first heard of, until it is dealt with.
    stops: HashMap<[String; 3], Option<Instant>>,
    /// The hosts that have answered. What had stopped there before that is no news.
    met: HashSet<String>,
    /// Of several boards and watchers, the one that holds a host's lock alerts for it.
    locks: HashMap<String, File>,
    last: Option<Instant>,
}

impl<'a> RemoteAlerts<'a> {
    pub fn new(env: &'a Env) -> Self {
        let settings = Settings::load(env).unwrap_or_default().alerts;
        Self { env, settings, stops: HashMap::new(), met: HashSet::new(), locks: HashMap::new(), last: None }
    }

    pub fn tick(&mut self, hosts: &Hosts) {
        let (mut before, mut due) = (std::mem::take(&mut self.stops), Vec::new());
        let is_quiet = self.last.is_some_and(|last| last.elapsed() < QUIET);
        for entry in hosts.sessions().filter(|entry| !entry.row.seen) {
            let Row { host, id, since, .. } = &entry.row;
            let stop = [host, id, since].map(String::clone);
            let mut heard =
                before.remove(&stop).unwrap_or_else(|| self.met.contains(host).then(Instant::now));
            let is_due =
                |heard: &mut Instant| heard.elapsed() >= self.settings.delay && !is_quiet && !entry.stale;
            if heard.take_if(is_due).is_some() && self.is_wanted(entry) && self.is_in_charge(host) {
                due.push(describe(entry));
            }
            self.stops.insert(stop, heard);
        }
        self.met.extend(
            hosts.health().filter(|(_, health)| **health == Health::Up).map(|(name, _)| name.clone()),
        );
        if let Some(message) = Message::merge(&due) {
            self.last = Some(Instant::now());
            let (env, channel) = (self.env.clone(), self.settings.channel);
            std::thread::spawn(move || alerts::deliver(&env, channel, &message, &own_terminal(&env)));
        }
    }

    fn is_wanted(&self, entry: &Entry) -> bool {
        let details = entry.details.clone().unwrap_or_default();
        let is_brief = details.turn_seconds.is_some_and(|turn| turn < self.settings.shortest_turn.as_secs());
        let is_muted = details.muted || remote_mutes(self.env).contains(&entry.row.id);
        self.settings.reasons.contains(&entry.row.state()) && !is_brief && !is_muted
    }

    fn is_in_charge(&mut self, host: &str) -> bool {
        if self.locks.contains_key(host) {
            return true;
        }
        let lock = path(self.env, &format!("{}.lock", text::safe_name(host)))
            .and_then(|path| files::open_private(&path, OpenOptions::new().write(true)));
        // Without a state folder, an alert too many is better than none.
        let Ok(lock) = lock else { return true };
        let is_ours = lock.try_lock().is_ok();
        self.locks.extend(is_ours.then(|| (host.to_owned(), lock)));
        is_ours
    }
}

fn describe(Entry { row, details, .. }: &Entry) -> Alert {
    let details = details.clone().unwrap_or_default();
    let agent = row.agent.as_deref().or(row.pane.as_deref()).unwrap_or("an agent");
    Alert {
        title: alerts::headline(&format!("{} on {}", details.project, row.host), agent, row.state()),
        body: row.detail.clone(),
        status: row.status,
        reason: row.state().reason(),
        host: row.host.clone(),
        branch: details.branch,
        pane: row.pane.clone(),
    }
}

fn own_terminal(env: &Env) -> Fallback {
    match env.which("tmux").zip(env.tmux_socket()) {
        Some((program, socket)) => {
            Fallback { tmux: vec![Tmux::new(&program, &socket)], ..Fallback::default() }
        }
        None => Fallback { terminals: vec!["/dev/tty".into()], ..Fallback::default() },
    }
}

fn path(env: &Env, name: &str) -> io::Result<PathBuf> {
    Ok(env.state_dir().map_err(io::Error::other)?.join("hosts").join(name))
}

#[derive(Serialize, Deserialize)]
struct Mutes {
    v: u32,
    sessions: Vec<String>,
}

/// The ids of the sessions on other machines that are muted on this one.
pub fn remote_mutes(env: &Env) -> Vec<String> {
    let bytes = path(env, "muted.json").and_then(std::fs::read).unwrap_or_default();
    stored::parse::<Mutes>(&bytes).map(|mutes| mutes.sessions).unwrap_or_default()
}

pub fn mute_remote(env: &Env, id: &str, muted: bool) -> io::Result<()> {
    stored::check(&std::fs::read(path(env, "muted.json")?).unwrap_or_default()).map_err(io::Error::other)?;
    let others = remote_mutes(env).into_iter().filter(|other| other != id);
    let sessions = muted.then(|| id.to_owned()).into_iter().chain(others).take(MAX_MUTES).collect();
    files::private_dir(&path(env, "")?)?;
    files::write_atomic(
        &path(env, "muted.json")?,
        &serde_json::to_vec(&Mutes { v: stored::VERSION, sessions })?,
    )
}
