//! The lookout of `tenter run`, which sees one terminal: its own.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::{Lookout, PACE, Terminal};
use crate::config::Env;
use crate::sensors::process::Process;
use crate::sensors::relay::SharedGlass;
use crate::sensors::tmux::Tmux;
use crate::store::{Cache, Pane, Record, Shelf};

/// A spinner redraws far more often than is worth reading.
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);

/// This process's tmux pane, if it really is in one; else a name of its own.
pub fn own_pane(env: &Env) -> Pane {
    let own = Process::of(std::process::id()).map(|process| process.id);
    let verified = || {
        let (name, socket) = (env.var("TMUX_PANE")?, env.tmux_socket()?);
        let tty = rustix::termios::ttyname(rustix::stdio::stdin(), Vec::new()).ok()?;
        let is_ours = Tmux::new(&env.which("tmux")?, &socket).tty_of(&name)?.as_os_str().as_encoded_bytes()
            == tty.as_bytes();
        is_ours.then_some(Pane { name, tmux: Some(socket), lead: None, relay: own })
    };
    verified().unwrap_or_else(|| Pane {
        name: format!("run-{}", std::process::id()),
        tmux: None,
        lead: None,
        relay: own,
    })
}

pub struct Relayed<'a> {
    pub env: &'a Env,
    pub agent: &'a str,
    pub pane: Pane,
    pub monitor: u32,
    pub glass: SharedGlass,
}

impl Relayed<'_> {
    /// Until `stirred` closes. `on_news` is called when the daemon has something to announce.
    pub fn watch(&self, stirred: &Receiver<()>, on_news: impl Fn()) {
        let Ok(mut cache) = Shelf::open(self.env).map(Cache::new) else { return };
        let mut lookout = Lookout::new(self.env);
        let mut lead = None;
        loop {
            let ended = stirred.recv_timeout(lookout.due.take().map_or(PACE, |due| due.min(PACE)))
                == Err(RecvTimeoutError::Disconnected);
            cache.refresh();
            lead = lead.or_else(|| Process::of(self.monitor)?.children().next());
            if ended {
                lookout.check_processes(&mut cache);
            } else if let Some(lead) = lead.as_ref().filter(|lead| lead.id.is_alive()) {
                lookout.attend(&mut cache, &[self.terminal(lead)], true);
                self.mark_seen(&mut cache);
            }
            if self.own_records(&cache).any(|record| record.state.has_news()) {
                on_news();
            }
            if ended {
                return;
            }
            std::thread::sleep(SHORTEST_PAUSE);
        }
    }

    fn own_records<'c>(&self, cache: &'c Cache) -> impl Iterator<Item = &'c Record> {
        cache
            .records()
            .filter(|record| record.pane.as_ref().is_some_and(|pane| pane.relay == self.pane.relay))
    }

    fn terminal(&self, lead: &Process) -> Terminal {
        let glass = self.glass.lock();
        Terminal {
            pane: Pane { lead: Some(lead.id), ..self.pane.clone() },
            agent: self.agent.to_owned(),
            lead: lead.clone(),
            title: glass.emulator.title().to_owned(),
            screen: glass.emulator.screen(),
            report: glass.emulator.report().cloned(),
            drawn: glass.last_output,
        }
    }

    fn mark_seen(&self, cache: &mut Cache) {
        let (last_input, focused) = {
            let glass = self.glass.lock();
            (glass.last_input, glass.focused && self.pane.tmux.is_none())
        };
        let is_seen = |record: &&Record| {
            record.state.standing.unseen && (focused || last_input > record.state.standing.since)
        };
        for id in self.own_records(cache).filter(is_seen).map(|record| record.id.clone()).collect::<Vec<_>>()
        {
            cache.update(&id, |record| record.state.standing.unseen = false);
        }
    }
}
