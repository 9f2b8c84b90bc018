//! The sessions of other machines, and whether what is known of them is current.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};

use super::Entry;
use super::link::{self, Signal};
use crate::problem::Problem;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Health {
    Connecting,
    Up,
    Down(String),
}

pub enum News {
    Session(Box<Entry>),
    Host(String, Health),
}

struct Host {
    health: Health,
    sessions: BTreeMap<String, Entry>,
}

pub struct Hosts {
    hosts: BTreeMap<String, Host>,
    signals: Receiver<(String, Signal)>,
}

impl Hosts {
    pub fn follow(names: &[String]) -> Result<Self, Problem> {
        let is_odd = |name: &&String| {
            name.is_empty()
                || name.starts_with('-')
                || name.contains(|c: char| c.is_whitespace() || c.is_control())
        };
        if let Some(name) = names.iter().find(is_odd) {
            let mend = "give a name that `ssh` takes, such as me@box; put options in ~/.ssh/config";
            return Err(Problem::usage(format!("{name:?} is not the name of a host"), mend));
        }
        let fresh =
            |name: &String| (name.clone(), Host { health: Health::Connecting, sessions: BTreeMap::new() });
        let (hosts, (sender, signals)) =
            (names.iter().map(fresh).collect::<BTreeMap<_, _>>(), mpsc::channel());
        for name in hosts.keys() {
            let (name, sender) = (name.clone(), sender.clone());
            std::thread::spawn(move || {
                link::follow(&name, &|signal| sender.send((name.clone(), signal)).is_ok());
            });
        }
        Ok(Self { hosts, signals })
    }

    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty()
    }

    pub fn health(&self) -> impl Iterator<Item = (&String, &Health)> {
        self.hosts.iter().map(|(name, host)| (name, &host.health))
    }

    /// Each has the name that its host was given here as its `host`.
    pub fn sessions(&self) -> impl Iterator<Item = &Entry> {
        self.hosts.values().flat_map(|host| host.sessions.values())
    }

    /// Waits until each host has answered or failed.
    pub fn settle(&mut self) {
        while self.health().any(|(_, health)| *health == Health::Connecting)
            && let Ok((name, signal)) = self.signals.recv()
        {
            self.take(&name, signal);
        }
    }

    /// What has changed since the last call.
    pub fn news(&mut self) -> Vec<News> {
        let signals: Vec<_> = self.signals.try_iter().collect();
        signals.into_iter().flat_map(|(name, signal)| self.take(&name, signal)).collect()
    }

    fn take(&mut self, name: &str, signal: Signal) -> Vec<News> {
        let Some(host) = self.hosts.get_mut(name) else { return Vec::new() };
        let known = host.sessions.values();
        let (health, changed): (_, Vec<Entry>) = match signal {
            Signal::Change(entry) => (Health::Up, vec![*entry]),
            Signal::Down(cause) => {
                let current = known.filter(|entry| !entry.stale);
                (Health::Down(cause), current.map(|entry| Entry { stale: true, ..entry.clone() }).collect())
            }
            Signal::Up(all) => {
                let left = known.filter(|entry| all.iter().all(|new| new.row.id != entry.row.id));
                let left: Vec<Entry> = left.map(|entry| Entry { gone: true, ..entry.clone() }).collect();
                (Health::Up, left.into_iter().chain(all).collect())
            }
        };
        let mut news = Vec::new();
        if std::mem::discriminant(&health) != std::mem::discriminant(&host.health) {
            news.push(News::Host(name.to_owned(), health.clone()));
        }
        host.health = health;
        for mut entry in changed {
            name.clone_into(&mut entry.row.host);
            if entry.gone {
                host.sessions.remove(&entry.row.id);
            } else {
                host.sessions.insert(entry.row.id.clone(), entry.clone());
            }
            news.push(News::Session(Box::new(entry)));
        }
        news
    }
}
