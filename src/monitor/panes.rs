//! Finds the agents in the user's tmux servers, and reads their screens no more often than they
//! change.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::AgentPane;
use super::foreground::{Found, Recogniser};
use crate::config::Env;
use crate::event::Time;
use crate::os::host::Host;
use crate::os::process::{Namespace, Process, ProcessId};
use crate::os::socket::Listener;
use crate::store::{Cache, Pane};
use crate::terminal::tmux::{self, PaneInfo, Tmux};

/// How often to look for new servers, and at those that have no agent.
const SEARCH_INTERVAL: Duration = Duration::from_secs(2);
/// How long a server that did not answer is left alone.
const RETRY_SILENT: Duration = Duration::from_secs(10);
/// tmux tells the time of a window's last output only to the second.
const ACTIVITY_BLUR: Duration = Duration::from_millis(1100);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// With the time of the user's last key.
    InView(Time),
    Hidden,
    Gone,
}

pub struct Servers {
    program: tmux::Program,
    known: BTreeMap<PathBuf, Server>,
    searched: Option<Instant>,
}

#[derive(Default)]
struct Server {
    panes: HashMap<String, WatchedPane>,
    /// When its panes were last listed.
    listed: Option<Instant>,
    is_down: bool,
    stall: Option<Stall>,
}

/// Why a server is passed over. Each call to it would delay all the others.
enum Stall {
    Stopped(ProcessId),
    Silent(Instant),
}

impl Stall {
    fn lasts(&self) -> bool {
        match self {
            Self::Stopped(server) => {
                Namespace::own().find(*server).is_some_and(|server| server.stopped)
            }
            Self::Silent(since) => since.elapsed() < RETRY_SILENT,
        }
    }
}

struct WatchedPane {
    info: PaneInfo,
    agent: Option<Found>,
    /// When the pane was last searched for an agent, or its screen read.
    read: Time,
    screen: String,
    drawn: Time,
}

impl Servers {
    pub fn new(env: &Env) -> Self {
        let known = env.tmux_socket().into_iter().map(|own| (own, Server::default())).collect();
        Self { program: tmux::Program::new(env), known, searched: None }
    }

    pub fn add(&mut self, socket: &Path) {
        self.known.entry(socket.to_owned()).or_default();
    }

    pub fn all(&self) -> Vec<Tmux> {
        let up = self.known.iter().filter(|(_, server)| !server.is_down && server.stall.is_none());
        up.filter_map(|(socket, _)| Some(Tmux::new(&self.program.path()?, socket))).collect()
    }

    /// `None` where the last listing cannot tell.
    pub fn place_of(&self, pane: &Pane) -> Option<Place> {
        let server = self.known.get(pane.tmux.as_ref()?)?;
        match server.panes.get(&pane.name) {
            _ if server.is_down => Some(Place::Gone),
            _ if server.stall.is_some() => None,
            _ if server.listed?.elapsed() > super::INTERVAL => None,
            Some(watched) => Some(watched.info.watched.map_or(Place::Hidden, Place::InView)),
            None => Some(Place::Gone),
        }
    }

    /// The id of the tmux window that `pane` was in at the last look.
    pub fn window_of(&self, pane: &Pane) -> Option<&str> {
        Some(&self.known.get(pane.tmux.as_ref()?)?.panes.get(&pane.name)?.info.window_id)
    }

    pub fn agent_panes(
        &mut self,
        env: &Env,
        recogniser: &Recogniser,
        cache: &Cache,
        host: &Host,
    ) -> Vec<AgentPane> {
        let Some(program) = self.program.path() else { return Vec::new() };
        let searching = self.searched.is_none_or(|last| last.elapsed() >= SEARCH_INTERVAL);
        if searching {
            self.searched = Some(Instant::now());
            self.known.retain(|_, server| !server.is_down);
            tmux::sockets(env).for_each(|socket| self.add(&socket));
        }
        let live = cache.records().filter(|record| record.is_live() && record.is_on(host));
        let in_use: Vec<&PathBuf> =
            live.flat_map(|record| record.tmux().into_iter().chain(&record.tmux_hint)).collect();
        for socket in &in_use {
            self.add(socket);
        }
        let mut terminals = Vec::new();
        for (socket, server) in &mut self.known {
            let has_agents = server.panes.values().any(|pane| pane.agent.is_some());
            let is_unknown = server.listed.is_none() || server.stall.is_some();
            if searching || has_agents || is_unknown || in_use.contains(&socket) {
                server.update(&Tmux::new(&program, socket), recogniser);
                terminals.extend(server.panes.values().filter_map(|pane| pane.terminal(socket)));
            }
        }
        terminals
    }
}

impl Server {
    fn update(&mut self, tmux: &Tmux, recogniser: &Recogniser) {
        let wanted = |panes: &HashMap<String, WatchedPane>| {
            let active =
                panes.values().filter(|pane| pane.agent.is_some() && pane.may_have_changed());
            active.map(|pane| pane.info.id.clone()).collect::<Vec<_>>()
        };
        let (now, expected) = (Time::now(), wanted(&self.panes));
        if self.stall.as_ref().is_some_and(Stall::lasts) {
            return;
        }
        let called = Instant::now();
        let is_worth_a_call = !self.panes.is_empty() || tmux.listener() == Listener::Up;
        let snapshot = is_worth_a_call.then(|| tmux.snapshot(&expected)).flatten();
        let Some((panes, mut screens)) = snapshot else {
            let listener = tmux.listener();
            self.is_down = listener == Listener::Absent;
            self.stall = match listener {
                Listener::Stalled(Some(server)) => Some(Stall::Stopped(server)),
                Listener::Stalled(None) => Some(Stall::Silent(Instant::now())),
                _ => (called.elapsed() >= tmux::TIMEOUT).then(|| Stall::Silent(Instant::now())),
            };
            return self.panes.clear();
        };
        (self.listed, self.is_down, self.stall) = (Some(Instant::now()), false, None);
        let mut before = std::mem::take(&mut self.panes);
        for info in panes {
            let known = before.remove(&info.id).filter(|pane| pane.info.pid == info.pid);
            let mut pane = known.unwrap_or_else(|| WatchedPane::new(info.clone()));
            if pane.info.title != info.title {
                pane.drawn = now;
            }
            pane.info = info;
            // A hook may have told that a program of another name is an agent.
            if pane.may_have_changed()
                || (pane.agent.is_none() && recogniser.last_loose.plus(ACTIVITY_BLUR) >= pane.read)
            {
                pane.look_for_agent(recogniser, now);
            }
            self.panes.insert(pane.info.id.clone(), pane);
        }
        let mut missing = wanted(&self.panes);
        missing.retain(|id| !screens.contains_key(id));
        screens.extend(tmux.capture(&missing));
        for (id, screen) in screens {
            if let Some(pane) = self.panes.get_mut(&id) {
                pane.show(screen, now);
            }
        }
    }
}

impl WatchedPane {
    fn new(info: PaneInfo) -> Self {
        let (agent, read, screen, drawn) = Default::default();
        Self { info, agent, read, screen, drawn }
    }

    fn may_have_changed(&self) -> bool {
        self.info.activity.plus(ACTIVITY_BLUR) >= self.read || self.read > Time::now()
    }
    fn look_for_agent(&mut self, recogniser: &Recogniser, now: Time) {
        let lead = self.agent.as_ref().and_then(|(_, lead)| Namespace::own().find(lead.id));
        if !lead.is_some_and(|lead| lead.is_in_front_throughout()) {
            self.agent = self.find_agent(recogniser);
            self.screen.clear();
        }
        if self.agent.is_none() {
            self.read = now;
        }
    }

    fn find_agent(&self, recogniser: &Recogniser) -> Option<Found> {
        if Namespace::own() == Namespace::FIRST {
            return recogniser.in_front_of(Process::of(self.info.pid)?);
        }
        // The pids of a tmux outside this sandbox mean nothing here, but its terminals are the
        // same.
        let on_terminal = |pid| Process::of(pid).filter(|process| process.is_on(&self.info.tty));
        match on_terminal(self.info.pid) {
            Some(shell) => recogniser.in_front_of(shell),
            None => recogniser.in_sandbox(on_terminal(1)?),
        }
    }

    fn show(&mut self, screen: String, now: Time) {
        if screen != self.screen {
            // The first sight of a screen says nothing of when it was drawn.
            let by_activity = self.info.activity.plus(ACTIVITY_BLUR).min(now);
            self.drawn = if self.screen.is_empty() { by_activity } else { now };
            self.screen = screen;
        }
        self.read = now;
    }

    fn terminal(&self, socket: &Path) -> Option<AgentPane> {
        let (agent, lead) = self.agent.clone()?;
        let (name, tmux) = (self.info.id.clone(), Some(socket.to_owned()));
        let pane = Pane { name, tmux, lead: Some(lead.id), ..Pane::default() };
        Some(AgentPane {
            pane,
            agent,
            lead,
            root: self.info.pid,
            title: self.info.title.clone(),
            screen: self.screen.clone(),
            report: None,
            drawn: self.drawn,
        })
    }
}
