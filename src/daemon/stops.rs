//! Alerts for the stops on this machine, once for each, and once more for a request that stays
//! open.

use std::path::Path;
use std::sync::Arc;
use std::thread::Scope;
use std::time::Duration;

use super::speaks_for;
use crate::alerts::{self, Describe, Fallback, Policy, Stop, Subject};
use crate::config::{AlertSettings, Env, Repository};
use crate::dispatch::Dispatcher;
use crate::event::{Event, Request, Time};
use crate::monitor::Monitor;
use crate::os::host::Host;
use crate::store::{Cache, Record, Store};

/// A stop this much older than its delay happened while no daemon ran.
const STALE: Duration = Duration::from_mins(5);

/// A stop that the user has neither seen nor been told of.
pub fn is_pending(record: &Record) -> bool {
    let session = &record.session;
    session.is_unseen() && session.state().is_news() && record.alerted != Some(session.since())
}

pub fn awaits_reminder(record: &Record, settings: &AlertSettings) -> bool {
    let is_unreminded =
        record.session.request().is_some_and(|request| record.reminded != Some(request.id));
    is_unreminded && !record.muted && alerts::gets_reminder(settings, record.state())
}

/// Sends what is due. Returns when the next will be. To be called right after a sweep, which marks
/// the panes in view as seen.
pub fn alert<'s, 'e>(
    policy: &mut Policy,
    env: &'e Env,
    scope: &'s Scope<'s, 'e>,
    cache: &mut Cache,
    monitor: &Monitor,
) -> Option<Duration> {
    let (settings, host) = (&monitor.settings.alerts, Host::own());
    remind(env, scope, cache, monitor);
    tell_of_unguarded(env, scope, cache, monitor);
    let with_stop = |record: &Record| {
        let (age, turn) = (Time::now().since(record.session.since()), record.session.turn_length());
        let is_muted = record.muted || record.nested || age > settings.delay.saturating_add(STALE);
        (record.clone(), Stop { state: record.state(), age, turn, is_muted })
    };
    let pending = cache.records().filter(|it| is_pending(it) && speaks_for(env, &host, it));
    let (wanted, unwanted): (Vec<_>, Vec<_>) =
        pending.map(with_stop).partition(|(_, stop)| stop.is_wanted(settings));
    for (record, _) in unwanted {
        claim(cache, &record);
    }
    let mut due = match policy.due(settings, wanted) {
        Ok(due) if !due.is_empty() => due,
        other => return other.err(),
    };
    due.retain(|record| claim(cache, record));
    scope.spawn(raising(env, &cache.store, monitor, due, alerts::describe));
    None
}

/// Each has a notification of its own, for the sake of its buttons.
fn remind<'s, 'e>(env: &'e Env, scope: &'s Scope<'s, 'e>, cache: &mut Cache, monitor: &Monitor) {
    let (settings, host) = (&monitor.settings.alerts, Host::own());
    let due = cache.records().filter(|record| {
        let age = Time::now().since(record.session.since());
        awaits_reminder(record, settings)
            && age >= settings.remind_after
            && speaks_for(env, &host, record)
    });
    for record in due.cloned().collect::<Vec<_>>() {
        let id = record.session.request().map(|request| request.id);
        cache.update(&record.id, |stored| stored.reminded.clone_from(&id));
        if cache.get(&record.id).is_some_and(|stored| stored.reminded == id) {
            scope.spawn(raising(env, &cache.store, monitor, vec![record], alerts::describe));
        }
    }
}

/// Also for a pane that is in view, since nothing there shows it.
fn tell_of_unguarded<'s, 'e>(
    env: &'e Env,
    scope: &'s Scope<'s, 'e>,
    cache: &mut Cache,
    monitor: &Monitor,
) {
    let (host, mut due) = (Host::own(), Vec::new());
    let is_due = |it: &Record| it.session.watch.awaits_alert() && speaks_for(env, &host, it);
    cache.update_where(is_due, |record| {
        let Some(sign) = &mut record.session.watch.sign else { return };
        let is_news =
            !std::mem::replace(&mut sign.is_told, true) && Time::now().since(sign.at) < STALE;
        due.extend((is_news && !record.muted && !record.nested).then(|| record.clone()));
    });
    // Where the mark cannot be kept, the alert would go out at every sweep.
    due.retain(|record| cache.get(&record.id).is_some_and(|stored| !is_due(stored)));
    if !due.is_empty() {
        scope.spawn(raising(env, &cache.store, monitor, due, alerts::describe_unguarded));
    }
}

/// Marks this stop as dealt with. False if it has passed meanwhile, another daemon was first, or
/// the mark cannot be kept.
fn claim(cache: &mut Cache, record: &Record) -> bool {
    let (since, mut is_first) = (record.session.since(), false);
    cache.update(&record.id, |stored| is_first = stored.alerted.replace(since) != Some(since));
    let is_kept =
        |stored: &Record| stored.alerted == Some(since) && stored.session.since() == since;
    is_first && cache.get(&record.id).is_some_and(is_kept)
}

/// The work of a thread that alerts for `records`, since scripts and channels may take long.
fn raising<'e>(
    env: &'e Env,
    store: &Store,
    monitor: &Monitor,
    mut records: Vec<Record>,
    describe: Describe,
) -> impl FnOnce() + use<'e> {
    let (store, channel) = (store.clone(), monitor.settings.alerts.channel);
    let mut fallback = Fallback { tmux: monitor.servers.all(), terminals: Vec::new() };
    move || {
        records.sort_by_cached_key(|record| record.row().urgency());
        let (mut passed, mut buttons) = (Vec::new(), None);
        for record in records {
            let (root, branch) = Repository::root_and_branch(env, Path::new(&record.cwd));
            let project = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy();
            let alert = describe(&store.whole_row(&record), &project, branch);
            let terminal = terminal_outside_tmux(&record);
            let about = subject(&store, &record, alert.request.clone().map(|request| *request));
            if Dispatcher::fire_derived(env, &store, record, &[Event::Alert(alert.clone())], None) {
                buttons = Some(about);
                passed.push(alert);
                fallback.terminals.extend(terminal);
            }
        }
        alerts::deliver_alerts(env, channel, &passed, buttons, &fallback);
    }
}

fn subject(store: &Store, record: &Record, request: Option<Request>) -> Subject {
    let (store, session, since) = (store.clone(), record.id.clone(), record.session.since());
    let id = request.as_ref().map(|request| request.id.clone());
    // A reminder takes the place of the first notification.
    let reminded = store.get(&session).map(|record| record.reminded == id);
    let is_open = move || {
        store.get(&session).is_some_and(|record| match &id {
            Some(open) => {
                record.session.requests().any(|request| request.id() == *open)
                    && Some(record.reminded == id) == reminded
            }
            None => record.session.since() == since || record.session.watch.sign.is_some(),
        })
    };
    Subject { session: record.id.clone(), request, host: None, is_open: Arc::new(is_open) }
}

fn terminal_outside_tmux(record: &Record) -> Option<std::path::PathBuf> {
    if record.served || record.tmux().is_some() {
        return None;
    }
    record.relay().map_or_else(|| record.find_agent(), |relay| record.find(relay))?.terminal_path()
}
