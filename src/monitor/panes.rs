//! Finds the agents in the user's tmux servers, and reads their screens no more often than they change.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{AgentPane, RuleBook};
use crate::config::Env;
use crate::event::Time;
use crate::os::process::Process;
use crate::store::{Cache, Pane};
use crate::terminal::tmux::{self, PaneInfo, Tmux};

/// How often to look for new servers, and at those that have no agent.
const SEARCH_INTERVAL: Duration = Duration::from_secs(2);
/// tmux tells the time of a window's last output only to the second.
const ACTIVITY_BLUR: Duration = Duration::from_millis(1100);
/// Launchers such as `npx` and `env` may stand between a pane's job and its agent.
const SEARCH_DEPTH: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    InView,
    Hidden,
    Gone,
}

pub struct Servers {
    program: Option<PathBuf>,
    socket_base: PathBuf,
    known: BTreeMap<PathBuf, Server>,
    searched: Option<Instant>,
}

#[derive(Default)]
struct Server {
    panes: HashMap<String, WatchedPane>,
    /// When its panes were last listed.
    listed: Option<Instant>,
    is_down: bool,
}

struct WatchedPane {
    info: PaneInfo,
    agent: Option<(String, Process)>,
    /// When the pane was last searched for an agent, or its screen read.
    read: Time,
    screen: String,
    drawn: Time,
}

impl WatchedPane {
    fn may_have_changed(&self) -> bool {
        self.info.activity.plus(ACTIVITY_BLUR) >= self.read || self.read > Time::now()
    }
}

impl Servers {
    pub fn new(env: &Env) -> Self {
        let socket_base = env.var_os("TMUX_TMPDIR").unwrap_or_else(|| "/tmp".into()).into();
        Self { program: env.which("tmux"), socket_base, known: BTreeMap::new(), searched: None }
    }

    pub fn add(&mut self, socket: &Path) {
        self.known.entry(socket.to_owned()).or_default();
    }

    pub fn all(&self) -> Vec<Tmux> {
        let up = self.known.iter().filter(|(_, server)| !server.is_down);
        up.filter_map(|(socket, _)| Some(Tmux::new(self.program.as_ref()?, socket))).collect()
    }

    /// `None` where the last listing cannot tell.
    pub fn place_of(&self, pane: &Pane) -> Option<Place> {
        let server = self.known.get(pane.tmux.as_ref()?)?;
        match server.panes.get(&pane.name) {
            _ if server.is_down => Some(Place::Gone),
            _ if server.listed?.elapsed() > super::INTERVAL => None,
            Some(watched) => Some(if watched.info.visible { Place::InView } else { Place::Hidden }),
            None => Some(Place::Gone),
        }
    }

    pub fn window_of(&self, pane: &Pane) -> Option<&str> {
        Some(&self.known.get(pane.tmux.as_ref()?)?.panes.get(&pane.name)?.info.window_id)
    }

    pub fn agent_panes(&mut self, rules: &RuleBook, cache: &Cache, host: &str) -> Vec<AgentPane> {
        let Some(program) = self.program.clone() else { return Vec::new() };
        let searching = self.searched.is_none_or(|last| last.elapsed() >= SEARCH_INTERVAL);
        if searching {
            self.searched = Some(Instant::now());
            self.known.retain(|_, server| !server.is_down);
            tmux::sockets_below(&self.socket_base).for_each(|socket| self.add(&socket));
        }
        let live = cache.records().filter(|record| record.is_live() && record.host == host);
        let in_use: Vec<&PathBuf> = live
            .flat_map(|record| record.pane.iter().flat_map(|pane| &pane.tmux).chain(&record.tmux_hint))
            .collect();
        for socket in &in_use {
            self.add(socket);
        }
        let mut terminals = Vec::new();
        for (socket, server) in &mut self.known {
            let has_agents = server.panes.values().any(|pane| pane.agent.is_some());
            if searching || has_agents || server.listed.is_none() || in_use.contains(&socket) {
                server.update(&Tmux::new(&program, socket), rules);
                terminals.extend(server.panes.values().filter_map(|pane| pane.terminal(socket)));
            }
        }
        terminals
    }
}

impl Server {
    fn update(&mut self, tmux: &Tmux, rules: &RuleBook) {
        let wanted = |panes: &HashMap<String, WatchedPane>| {
            let active = panes.values().filter(|pane| pane.agent.is_some() && pane.may_have_changed());
            active.map(|pane| pane.info.id.clone()).collect::<Vec<_>>()
        };
        let (now, expected) = (Time::now(), wanted(&self.panes));
        let is_worth_a_call = !self.panes.is_empty() || tmux.is_up();
        let snapshot = is_worth_a_call
            .then(|| tmux.snapshot(&expected.iter().map(String::as_str).collect::<Vec<_>>()))
            .flatten();
        let Some(mut snapshot) = snapshot else {
            self.is_down = !tmux.is_up();
            return self.panes.clear();
        };
        (self.listed, self.is_down) = (Some(Instant::now()), false);
        let mut before = std::mem::take(&mut self.panes);
        for info in snapshot.panes {
            let mut pane =
                before.remove(&info.id).filter(|pane| pane.info.pid == info.pid).unwrap_or_else(|| {
                    WatchedPane {
                        info: info.clone(),
                        agent: None,
                        read: Time::default(),
                        screen: String::new(),
                        drawn: Time::default(),
                    }
                });
            if pane.info.title != info.title {
                pane.drawn = now;
            }
            pane.info = info;
            if pane.may_have_changed() {
                pane.look_for_agent(rules, now);
            }
            self.panes.insert(pane.info.id.clone(), pane);
        }
        let missing: Vec<String> =
            wanted(&self.panes).into_iter().filter(|id| !snapshot.screens.contains_key(id)).collect();
        snapshot.screens.extend(tmux.capture(&missing.iter().map(String::as_str).collect::<Vec<_>>()));
        for (id, screen) in snapshot.screens {
            if let Some(pane) = self.panes.get_mut(&id) {
                pane.show(screen, now);
            }
        }
    }
}

impl WatchedPane {
    fn look_for_agent(&mut self, rules: &RuleBook, now: Time) {
        let Some(shell) = Process::of(self.info.pid) else { return self.agent = None };
        let still_there =
            self.agent.as_ref().is_some_and(|(_, lead)| lead.group == shell.foreground && lead.id.is_alive());
        if !still_there {
            self.agent = foreground_agent(shell, rules);
            self.screen.clear();
        }
        if self.agent.is_none() {
            self.read = now;
        }
    }

    fn show(&mut self, screen: String, now: Time) {
        if screen != self.screen {
            // The first sight of a screen says nothing of when it was drawn.
            self.drawn =
                if self.screen.is_empty() { self.info.activity.plus(ACTIVITY_BLUR).min(now) } else { now };
            self.screen = screen;
        }
        self.read = now;
    }

    fn terminal(&self, socket: &Path) -> Option<AgentPane> {
        let (agent, lead) = self.agent.clone()?;
        let pane = Pane {
            name: self.info.id.clone(),
            tmux: Some(socket.to_owned()),
            lead: Some(lead.id),
            relay: None,
        };
        Some(AgentPane {
            pane,
            agent,
            lead,
            title: self.info.title.clone(),
            screen: self.screen.clone(),
            report: None,
            drawn: self.drawn,
        })
    }
}

/// The topmost agent in the job that has the terminal of `shell`.
fn foreground_agent(shell: Process, rules: &RuleBook) -> Option<(String, Process)> {
    let (terminal, job) = (shell.terminal, shell.foreground);
    // A pipeline's first process leads the job, and may be gone already.
    let leader = Process::of(job);
    let siblings = Process::of(
        leader.as_ref().filter(|leader| leader.id != shell.id).map_or(shell.id.pid, |leader| leader.parent),
    );
    let mut level: Vec<Process> =
        if job == shell.id.pid { vec![shell] } else { siblings?.children().collect() };
    for _ in 0..SEARCH_DEPTH {
        level.retain(|process| process.terminal == terminal && process.group == job);
        let recognised = |process: &Process| Some((rules.recognise(process)?.agent.clone(), process.clone()));
        if let Some(found) = level.iter().find_map(recognised) {
            return Some(found);
        }
        level = level.iter().flat_map(Process::children).collect();
    }
    None
}
