//! The sessions of other machines, and whether what is known of them is current.

pub mod link;
pub mod mutes;
pub mod remote;
mod stops;

pub use stops::RemoteAlerts;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};

use itertools::Itertools;

use super::sessions::SessionInfo;
use crate::problem::Problem;
use link::LinkEvent;

#[derive(Default, Clone, PartialEq)]
pub enum Health {
    #[default]
    Connecting,
    Up,
    Down(String),
}

pub enum News {
    Session(Box<SessionInfo>),
    Host(String, Health),
}

#[derive(Default)]
struct Host {
    health: Health,
    sessions: BTreeMap<String, SessionInfo>,
}

pub struct Hosts {
    hosts: BTreeMap<String, Host>,
    events: Receiver<(String, LinkEvent)>,
}

impl Hosts {
    pub fn follow(names: &[String]) -> Result<Self, Problem> {
        let is_odd = |name: &&String| {
            name.is_empty()
                || name.starts_with('-')
                || name.contains(|c: char| c.is_whitespace() || c.is_control())
        };
        if let Some(name) = names.iter().find(is_odd) {
            let hint = "give a name that `ssh` takes, such as me@box; put options in ~/.ssh/config";
            return Err(Problem::usage(format!("{name:?} is not the name of a host"), hint));
        }
        let (mut hosts, (sender, events)) = (BTreeMap::new(), mpsc::channel());
        for name in names.iter().unique() {
            hosts.insert(name.clone(), Host::default());
            let (name, sender) = (name.clone(), sender.clone());
            std::thread::spawn(move || {
                link::follow(&name, &|event| sender.send((name.clone(), event)).is_ok());
            });
        }
        Ok(Self { hosts, events })
    }

    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty()
    }

    pub fn health(&self) -> impl Iterator<Item = (&String, &Health)> {
        self.hosts.iter().map(|(name, host)| (name, &host.health))
    }

    /// Those that are out of reach, each with the cause.
    pub fn down(&self) -> impl Iterator<Item = (String, String)> {
        self.health().filter_map(|(name, health)| match health {
            Health::Down(cause) => Some((name.clone(), cause.clone())),
            _ => None,
        })
    }

    /// Each has the name that its host was given here as its `host`.
    pub fn sessions(&self) -> impl Iterator<Item = &SessionInfo> {
        self.hosts.values().flat_map(|host| host.sessions.values())
    }

    /// Waits until each host has answered or failed.
    pub fn settle(&mut self) {
        while self.health().any(|(_, health)| *health == Health::Connecting)
            && let Ok((name, event)) = self.events.recv()
        {
            self.take(&name, event);
        }
    }

    /// What has changed since the last call.
    pub fn news(&mut self) -> Vec<News> {
        let events: Vec<_> = self.events.try_iter().collect();
        events.into_iter().flat_map(|(name, event)| self.take(&name, event)).collect()
    }

    fn take(&mut self, name: &str, event: LinkEvent) -> Vec<News> {
        let Some(host) = self.hosts.get_mut(name) else { return Vec::new() };
        let known = host.sessions.values();
        let (health, changed): (_, Vec<SessionInfo>) = match event {
            LinkEvent::Change(session) => (Health::Up, vec![*session]),
            LinkEvent::Down(cause) => {
                let stale = |session: &SessionInfo| SessionInfo { stale: true, ..session.clone() };
                (Health::Down(cause), known.filter(|session| !session.stale).map(stale).collect())
            }
            LinkEvent::Up(all) => {
                let left =
                    known.filter(|session| all.iter().all(|new| new.row.id != session.row.id));
                let gone = left.map(|session| SessionInfo { gone: true, ..session.clone() });
                (Health::Up, [gone.collect(), all].concat())
            }
        };
        let mut news = Vec::new();
        if std::mem::discriminant(&health) != std::mem::discriminant(&host.health) {
            news.push(News::Host(name.to_owned(), health.clone()));
        }
        host.health = health;
        for mut session in changed {
            name.clone_into(&mut session.row.host);
            session.is_remote = true;
            if session.gone {
                host.sessions.remove(&session.row.id);
            } else {
                host.sessions.insert(session.row.id.clone(), session.clone());
            }
            news.push(News::Session(Box::new(session)));
        }
        news
    }
}

pub fn unreachable(host: &str, cause: &str) -> Problem {
    let hint = format!("`ssh {host} tenter status` must work without a question");
    Problem::new(format!("{host} is out of reach: {cause}"), hint)
}
