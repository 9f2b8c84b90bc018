//! The monitor of `tenter run`, which sees one terminal: its own.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

use super::foreground::is_shown_on;
use super::{AgentPane, INTERVAL, Monitor};
use crate::config::{AlertSettings, Env};
use crate::os::process::{Namespace, Process};
use crate::os::{host, tty};
use crate::store::{Cache, Pane, Record, Store};
use crate::terminal::relay::RelayedScreen;
use crate::terminal::tmux::Tmux;

/// A spinner redraws far more often than is worth reading.
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
const PAUSE_IN_A_FLOOD: Duration = Duration::from_millis(250);

/// This process's tmux pane, if it really is in one; else a name of its own.
pub fn own_pane(env: &Env) -> Pane {
    let own = Process::of(std::process::id());
    let relay_folder = Some(host::key(&env.host(), Namespace::own()));
    let name = format!("run-{}", std::process::id());
    let outside_tmux =
        Pane { name, relay: own.as_ref().map(|own| own.id), relay_folder, ..Pane::default() };
    let verified = || {
        let (name, tmux) = (env.var("TMUX_PANE")?, Tmux::own(env)?);
        let of_pane = tmux.tty_of(&name)?;
        let is_ours = tty::of_stdin()? == of_pane || is_shown_on(own?, &of_pane);
        is_ours.then(|| Pane { name, tmux: Some(tmux.socket), ..outside_tmux.clone() })
    };
    verified().unwrap_or(outside_tmux)
}

pub struct RelayMonitor<'a> {
    pub env: &'a Env,
    pub agent: &'a str,
    pub pane: Pane,
    /// The process whose child is the agent.
    pub job: u32,
    pub screen: RelayedScreen,
}

impl RelayMonitor<'_> {
    /// Until `changes` closes. `on_news` is called when the daemon has something to announce.
    pub fn watch(&self, changes: &Receiver<()>, on_news: impl Fn()) {
        let Ok(mut cache) = Store::open(self.env).map(Cache::new) else { return };
        let mut monitor = Monitor::new(self.env);
        let mut first = None;
        loop {
            let pause = monitor.due.take().map_or(INTERVAL, |due| due.min(INTERVAL));
            let _ = changes.recv_timeout(pause);
            // The last change may have come just before the end.
            let ended = changes.try_recv() == Err(TryRecvError::Disconnected);
            cache.refresh();
            // Read anew each time: a child is seen before it has its own process group.
            first = first.or_else(|| Some(Process::of(self.job)?.children().next()?.id));
            let lead = first.and_then(|id| Namespace::own().find(id));
            monitor.follow_host_name(&mut cache);
            if ended {
                monitor.check_processes(&mut cache);
            } else if let Some(lead) = lead.as_ref().filter(|lead| lead.id.is_alive()) {
                monitor.update_from(&mut cache, &[self.terminal(lead)], true);
                self.mark_seen(&mut cache, &monitor.settings.alerts);
            }
            if cache.records().any(|record| self.is_own(record) && record.session.has_news()) {
                on_news();
            }
            if ended {
                return;
            }
            let is_flood = self.screen.traffic().backlog.is_flood();
            // The agent's end cuts it short.
            std::thread::park_timeout(if is_flood { PAUSE_IN_A_FLOOD } else { SHORTEST_PAUSE });
        }
    }

    fn is_own(&self, record: &Record) -> bool {
        record.pane.as_ref().is_some_and(|pane| pane.relay == self.pane.relay)
    }

    fn terminal(&self, lead: &Process) -> AgentPane {
        let emulator = self.screen.emulator();
        AgentPane {
            pane: Pane { lead: Some(lead.id), ..self.pane.clone() },
            agent: self.agent.to_owned(),
            lead: lead.clone(),
            root: self.job,
            title: emulator.title().to_owned(),
            screen: emulator.screen(),
            report: emulator.report().cloned(),
            drawn: self.screen.traffic().last_output,
        }
    }

    fn mark_seen(&self, cache: &mut Cache, settings: &AlertSettings) {
        let traffic = self.screen.traffic();
        let (typed, is_in_view) = (traffic.last_input, traffic.focused && self.pane.tmux.is_none());
        drop(traffic);
        let there_until = if is_in_view { typed.plus(settings.away_after) } else { typed };
        let is_seen = |record: &Record| {
            self.is_own(record)
                && record.session.is_unseen()
                && there_until > record.session.since()
        };
        cache.update_where(is_seen, |record| record.session.mark_seen());
    }
}
