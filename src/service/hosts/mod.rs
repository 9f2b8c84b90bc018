//! The sessions of other machines, and whether what is known of them is current.

pub mod link;
pub mod login;
pub mod mutes;
pub mod names;
pub mod remote;
mod stops;

pub use stops::RemoteAlerts;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};

use itertools::Itertools;

use super::sessions::SessionInfo;
use crate::config::Link;
use crate::problem::Problem;
use crate::text;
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
    Up,
    Down(Problem),
}

#[derive(Default)]
struct Host {
    link: Link,
    health: Health,
    sessions: BTreeMap<String, SessionInfo>,
}

pub struct Hosts {
    hosts: BTreeMap<String, Host>,
    events: Receiver<(String, LinkEvent)>,
}

impl Hosts {
    pub fn follow(links: &[Link]) -> Self {
        let (mut hosts, (sender, events)) = (BTreeMap::new(), mpsc::channel());
        for link in links.iter().unique_by(|link| &link.name) {
            hosts.insert(link.name.clone(), Host { link: link.clone(), ..Host::default() });
            let (link, sender) = (link.clone(), sender.clone());
            std::thread::spawn(move || {
                link::follow(&link, &|event| sender.send((link.name.clone(), event)).is_ok());
            });
        }
        Self { hosts, events }
    }

    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty()
    }

    pub fn health(&self) -> impl Iterator<Item = (&String, &Health)> {
        self.hosts.iter().map(|(name, host)| (name, &host.health))
    }

    /// The names of those that are out of reach, each with the problem.
    pub fn down(&self) -> impl Iterator<Item = (String, Problem)> {
        self.hosts.iter().filter_map(|(name, host)| match &host.health {
            Health::Down(cause) => Some((name.clone(), unreachable(&host.link, cause))),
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
            news.push(match &health {
                Health::Down(cause) => News::Down(unreachable(&host.link, cause)),
                _ => News::Up,
            });
        }
        host.health = health;
        for mut session in changed {
            name.clone_into(&mut session.row.host);
            session.link = Some(host.link.clone());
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

fn unreachable(Link { name, command }: &Link, cause: &str) -> Problem {
    let way = if command.is_empty() { format!("ssh {name}") } else { text::shell_line(command) };
    let hint =
        format!("`{way} tenter status` must work without asking for a password or anything else");
    Problem::new(format!("{name} is out of reach: {cause}"), hint)
}
