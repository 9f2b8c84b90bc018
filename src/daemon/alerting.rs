//! Decides when to alert: once per stop, a burst as one, and never for a pane in view.

use std::path::Path;
use std::thread::Scope;
use std::time::{Duration, Instant};

use crate::alerts::{self, Fallback, Message};
use crate::config::{AlertSettings, Channel, Env, Repository};
use crate::dispatch::Passage;
use crate::event::{Alert, Event, State, Time};
use crate::lookout::Lookout;
use crate::sensors::process::Process;
use crate::store::{Cache, Record, Shelf};

/// How long a due alert waits for other stops that are about to be due.
const GATHER: Duration = Duration::from_secs(1);
/// After an alert, the next ones gather for this long.
const QUIET: Duration = Duration::from_secs(2);
/// A stop this much older than its delay happened while no daemon ran.
const STALE: Duration = Duration::from_mins(5);

/// A stop that the user has neither seen nor been told of.
pub fn is_pending(record: &Record) -> bool {
    let standing = &record.state.standing;
    standing.unseen && standing.state.is_news() && record.alerted != Some(standing.since)
}

fn is_wanted(record: &Record, settings: &AlertSettings) -> bool {
    let standing = &record.state.standing;
    let is_brief = standing.state == State::Finished
        && standing.since.since(standing.turn_began) < settings.shortest_turn;
    let is_stale = Time::now().since(standing.since) > settings.delay.saturating_add(STALE);
    settings.reasons.contains(&standing.state) && !is_brief && !is_stale && !record.nested && !record.muted
}

#[derive(Default)]
pub struct Alerting {
    last: Option<Instant>,
}

impl Alerting {
    /// Sends what is due. Returns when the next will be. To be called right after a sweep, which
    /// marks the panes in view.
    pub fn tick<'s, 'e>(
        &mut self,
        env: &'e Env,
        scope: &'s Scope<'s, 'e>,
        cache: &mut Cache,
        lookout: &Lookout,
    ) -> Option<Duration> {
        let (settings, host, now) = (&lookout.settings.alerts, env.host(), Time::now());
        let pending = cache.records().filter(|record| record.host == host && is_pending(record)).cloned();
        let (worth_telling, unwanted): (Vec<Record>, Vec<Record>) =
            pending.partition(|record| is_wanted(record, settings));
        for record in unwanted {
            claim(cache, &record);
        }
        let age = |record: &Record| now.since(record.state.standing.since);
        let (longest, shortest) =
            (worth_telling.iter().map(age).max()?, worth_telling.iter().map(age).min()?);
        let gathered = settings
            .delay
            .saturating_sub(shortest)
            .min(settings.delay.saturating_add(GATHER).saturating_sub(longest));
        let wait =
            gathered.max(self.last.map_or(Duration::ZERO, |last| QUIET.saturating_sub(last.elapsed())));
        if !wait.is_zero() {
            return Some(wait);
        }
        let due: Vec<Record> = worth_telling
            .into_iter()
            .filter(|record| age(record) >= settings.delay && claim(cache, record))
            .collect();
        self.last = Some(Instant::now());
        let (store, channel, tmux) = (cache.shelf.clone(), settings.channel, lookout.tmux_servers());
        scope.spawn(move || raise(env, &store, due, channel, Fallback { tmux, terminals: Vec::new() }));
        None
    }
}

/// Marks this stop as dealt with. False if it has passed meanwhile, or the mark cannot be kept.
fn claim(cache: &mut Cache, record: &Record) -> bool {
    let since = record.state.standing.since;
    cache.update(&record.id, |stored| stored.alerted = Some(since));
    cache
        .get(&record.id)
        .is_some_and(|stored| stored.alerted == Some(since) && stored.state.standing.since == since)
}

fn raise(env: &Env, shelf: &Shelf, mut records: Vec<Record>, channel: Channel, mut fallback: Fallback) {
    records.sort_by_cached_key(|record| record.row().urgency());
    let mut passed = Vec::new();
    for record in records {
        let (alert, terminal) = (describe(env, &record), terminal_outside_tmux(&record));
        let mut passage = Passage::derived(env, shelf, record);
        let silenced = passage.fire(&Event::Alert(alert.clone())).failure.is_some();
        passage.finish();
        if !silenced {
            passed.push(alert);
            fallback.terminals.extend(terminal);
        }
    }
    if let Some(message) = Message::merge(&passed) {
        alerts::deliver(env, channel, &message, &fallback);
    }
}

fn describe(env: &Env, record: &Record) -> Alert {
    let (cwd, standing) = (Path::new(&record.cwd), &record.state.standing);
    let repository = Repository::of_project(env, cwd);
    let project =
        repository.as_ref().map_or(cwd, |repository| &repository.root).file_name().unwrap_or(cwd.as_os_str());
    let pane = record.pane.as_ref().map(|pane| pane.name.clone());
    let agent = record.agent.as_deref().or(pane.as_deref()).unwrap_or("an agent");
    Alert {
        title: alerts::headline(&project.to_string_lossy(), agent, standing.state),
        body: standing.detail.clone(),
        status: standing.state.status(),
        reason: standing.state.reason(),
        host: record.host.clone(),
        branch: repository.and_then(|repository| repository.branch()),
        pane,
    }
}

fn terminal_outside_tmux(record: &Record) -> Option<std::path::PathBuf> {
    let pane = record.pane.as_ref();
    if record.served || pane.is_some_and(|pane| pane.tmux.is_some()) {
        return None;
    }
    let process = pane.and_then(|pane| pane.relay).or(record.process)?;
    Process::of(process.pid).filter(|found| found.id == process)?.terminal_path()
}
