//! Looks at the sessions' terminals and processes, and keeps their records true. The daemon does
//! this all the time, `status` when there is no daemon, and `run` for its own terminal.

mod attach;
mod foreground;
mod missing_hooks;
mod panes;
mod reading;
pub mod relay;
mod rule_book;
mod sandboxes;

use std::collections::HashMap;
use std::time::Duration;

use crate::config::{Env, Settings};
use crate::event::{State, Time};
use crate::os::host::Host;
use crate::os::process::Process;
use crate::store::{Cache, Pane, Record};
use crate::terminal::rules::{Rules, Sighting};
use foreground::Recogniser;
use panes::{Place, Servers};
use reading::Reading;

pub use reading::status_file;
pub use rule_book::RuleBook;

/// How often to look while nothing is about to change. With the time that a look must last, it
/// stays under a second.
pub const INTERVAL: Duration = Duration::from_millis(650);
/// How long ended sessions are shown.
const DONE_STAYS: Duration = Duration::from_mins(10);
const LOST_STAYS: Duration = Duration::from_hours(1);
/// A session with no process or pane to look at is dropped after this much silence.
const UNWATCHED_STAYS: Duration = Duration::from_hours(24);

/// A terminal with an agent in it.
#[derive(Debug, Clone)]
pub struct AgentPane {
    pub pane: Pane,
    pub agent: String,
    /// The agent's topmost process.
    pub lead: Process,
    /// The pid of the process that all others in this terminal descend from.
    pub root: u32,
    pub title: String,
    pub screen: String,
    /// Its last OSC 7501 report.
    pub report: Option<Sighting>,
    /// When it last showed something new.
    pub drawn: Time,
}

pub struct Monitor<'a> {
    env: &'a Env,
    host: Host,
    rules: RuleBook,
    pub settings: Settings,
    pub servers: Servers,
    /// By the pid of the process that was looked at.
    readings: HashMap<u32, Reading>,
    /// When some evidence will have lasted long enough to count.
    due: Option<Duration>,
    /// By their record and their start.
    turns_without_hooks: Vec<(String, Time)>,
}

impl<'a> Monitor<'a> {
    pub fn new(env: &'a Env) -> Self {
        let servers = Servers::new(env);
        let settings = Settings::load(env).unwrap_or_default();
        let (host, rules) = (Host::own(), RuleBook::load(env));
        let (readings, due, turns_without_hooks) = Default::default();
        Self { env, host, rules, settings, servers, readings, due, turns_without_hooks }
    }

    pub fn reload_config(&mut self) {
        self.settings = Settings::load(self.env).unwrap_or_default();
        self.rules = RuleBook::load(self.env);
        self.readings.values_mut().for_each(|reading| reading.matched = Default::default());
    }

    /// Where agents keep their status files.
    pub fn status_folders(&self) -> Vec<std::path::PathBuf> {
        let folder =
            |rules: &Rules| Some(rules.status_file(self.env, 0, None)?.parent()?.to_owned());
        self.rules.all.iter().filter_map(folder).collect()
    }

    /// Whether `record` is of a session on this machine that has something to look at.
    pub fn watches(&self, record: &Record) -> bool {
        let in_tmux = record.tmux().is_some();
        record.is_live() && record.is_local(&self.host) && (record.process.is_some() || in_tmux)
    }

    /// Looks at everything once. Returns how soon another look could change a status, if it could.
    pub fn sweep(&mut self, cache: &mut Cache) -> Option<Duration> {
        self.due = None;
        self.follow_host_name(cache);
        self.check_processes(cache);
        let recogniser = Recogniser::new(&self.rules, cache, &self.host);
        let terminals = self.servers.agent_panes(self.env, &recogniser, cache, &self.host);
        self.update_from(cache, &terminals, false);
        self.read_status_files(cache);
        self.check_panes(cache);
        self.check_hooks(cache);
        self.readings.retain(|_, reading| std::mem::take(&mut reading.used));
        self.retire(cache);
        self.due
    }

    /// Sweeps until what shows now has been taken in, as far as a short wait allows.
    pub fn settle(&mut self, cache: &mut Cache) {
        const TIMEOUT: Duration = Duration::from_millis(1600);
        let start = std::time::Instant::now();
        while let Some(wait) = self.sweep(cache).filter(|wait| start.elapsed() + *wait <= TIMEOUT) {
            std::thread::sleep(wait.min(INTERVAL / 2));
            cache.refresh();
        }
    }

    fn local<'c>(&self, cache: &'c Cache) -> impl Iterator<Item = &'c Record> {
        cache.records().filter(|record| record.is_live() && record.is_local(&self.host))
    }

    fn follow_host_name(&mut self, cache: &mut Cache) {
        self.host = Host::own();
        let is_renamed = |it: &Record| it.is_on(&self.host) && it.host != self.host.name;
        cache.update_where(is_renamed, |record| record.host.clone_from(&self.host.name));
    }

    fn check_processes(&self, cache: &mut Cache) {
        self.adopt_the_dead(cache);
        let dead_runners = |record: &Record| -> Vec<u32> {
            record.session.runners().filter(|runner| record.is_hook_gone(*runner)).collect()
        };
        let has_left = |it: &Record| it.served && it.lead().is_some_and(|lead| it.is_gone(lead));
        let is_affected = |record: &Record| {
            record.is_live()
                && record.is_local(&self.host)
                && (record.is_agent_gone() || has_left(record) || !dead_runners(record).is_empty())
        };
        // Asked again under the lock, as a hook may have come in between.
        cache.update_where(is_affected, |record| {
            for runner in dead_runners(record) {
                record.session.abandon_runner(runner, Time::now());
            }
            if record.is_agent_gone() {
                record.session.vanish(Time::now());
            } else if has_left(record) {
                record.pane = None;
            }
        });
    }

    /// Marks a stop as seen while its pane is in view of a user who has typed lately, and ends a
    /// session that has only a closed pane.
    fn check_panes(&self, cache: &mut Cache) {
        let place = |record: &Record| {
            self.servers.place_of(record.pane.as_ref().filter(|_| record.is_local(&self.host))?)
        };
        let is_seen = |record: &Record| {
            let Some(Place::InView(typed)) = place(record) else { return false };
            let there_until = typed.plus(self.settings.alerts.away_after);
            record.session.is_unseen() && there_until > record.session.since()
        };
        cache.update_where(is_seen, |record| record.session.mark_seen());
        let is_gone =
            |it: &Record| place(it) == Some(Place::Gone) && it.is_live() && it.process.is_none();
        cache.update_where(is_gone, |record| record.session.vanish(Time::now()));
    }

    fn retire(&self, cache: &mut Cache) {
        let now = Time::now();
        let is_due = |record: &Record| {
            let stays = match record.state() {
                State::Ended => DONE_STAYS,
                State::Lost => LOST_STAYS,
                _ if self.watches(record) => return false,
                _ => UNWATCHED_STAYS,
            };
            let last = record.last_active();
            now > last && now.since(last) > stays
        };
        let due = cache.records().filter(|record| is_due(record)).map(|record| record.id.clone());
        for id in due.collect::<Vec<_>>() {
            let _ = cache.store.archive(&id, is_due);
            cache.reread(&id);
        }
    }
}
