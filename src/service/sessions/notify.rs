//! What a script says about a pane: `tenter notify` and `tenter session-ref`.

use anyhow::{Context, Result};

use crate::alerts::{self, Fallback, Notification};
use crate::config::{Channel, Env, Settings};
use crate::event::{Status, Time};
use crate::os::host::Host;
use crate::problem::Problem;
use crate::store::{Cache, Pane, Record, Store};
use crate::text;

/// The pane that is named, else the one that this process is in.
pub fn pane(env: &Env, named: Option<String>) -> Option<Pane> {
    let variables = ["TENTER_PANE_ID", "SIRIO_PANE_ID", "TMUX_PANE"];
    let own = || variables.into_iter().find_map(|variable| env.var(variable));
    let name = text::one_line(&named.filter(|name| !name.is_empty()).or_else(own)?, 200);
    Some(Pane {
        tmux: env.tmux_socket().filter(|_| name.starts_with('%')),
        name,
        ..Pane::default()
    })
}

/// Returns whether the daemon has something to announce.
pub fn report(
    env: &Env,
    pane: Pane,
    session: Option<String>,
    status: Option<Status>,
) -> Result<bool> {
    let (mut cache, host) = (Cache::new(Store::open(env)?), Host::own());
    let local = || cache.records().filter(|record| record.is_on(&host));
    let is_here = |record: &&Record| {
        record.pane.as_ref().is_some_and(|own| {
            own.name == pane.name && (pane.tmux.is_none() || own.tmux == pane.tmux)
        })
    };
    let live = local().filter(|record| record.is_live());
    let in_pane = live.filter(is_here).max_by_key(|record| record.touched).cloned();
    let is_named = |record: &&Record| session.is_some() && record.session_id == session;
    let of_session = local().filter(is_named).find(|record| record.agent.is_some()).cloned();
    let is_anothers =
        |record: &Record| record.guarded && session.is_some() && record.session_id != session;
    let (record, is_placed) = match (of_session, in_pane) {
        (Some(record), Some(other)) if other.id != record.id && !other.guarded => {
            cache.replace(&other.id, &record.id);
            (record, true)
        }
        (Some(record), other) => (record, !other.as_ref().is_some_and(is_anothers)),
        // An agent inside another agent's pane does not speak for that one.
        (None, Some(other)) if is_anothers(&other) => return Ok(false),
        (None, Some(record)) => (record, true),
        (None, None) => {
            let socket = pane.tmux.clone().unwrap_or_default();
            let id =
                Record::id_of("pane", &format!("{} {} {}", host.name, pane.name, socket.display()));
            let cwd = env.cwd().unwrap_or_default().to_string_lossy().into_owned();
            // It names no process, so it can be watched from any namespace.
            (Record { cwd, namespace: None, ..Record::on(&id, &host) }, true)
        }
    };
    let reports = Settings::load(env).map_or(true, |settings| settings.reports);
    let (id, now) = (record.id.clone(), Time::now());
    let change = |record: &mut Record| {
        if is_placed && record.pane.as_ref().is_none_or(|own| own.name != pane.name) {
            record.pane = Some(pane);
        }
        if record.is_agent_gone() {
            (record.process, record.inside) = (None, None);
        }
        record.session_id = session.or(record.session_id.take());
        match status {
            _ if !reports => {}
            Some(status) => record.session.notify(status, now),
            None => record.session.appear(now),
        }
    };
    cache
        .upsert(record, change)
        .with_context(|| format!("cannot write to {}", cache.store.root().display()))?;
    Ok(cache.get(&id).is_some_and(|record| record.session.has_news()))
}

/// Even where alerts are off: a script that calls this means it.
pub fn post(env: &Env, notification: &Notification) -> Result<(), Problem> {
    let channel = Settings::load(env).ok().map(|settings| settings.alerts.channel);
    let channel = channel.filter(|channel| *channel != Channel::None);
    if alerts::deliver(env, channel.unwrap_or_default(), notification, &Fallback::own(env)) {
        return Ok(());
    }
    let cause = "there is no desktop, tmux client or terminal to show it";
    Err(Problem::new(cause, "`tenter doctor` shows how alerts can reach you"))
}
