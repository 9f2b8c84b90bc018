//! Every session, and then each change.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::feed::Feed;
use super::{Describer, SessionInfo};
use crate::config::{Env, Link};
use crate::problem::Problem;
use crate::service::hosts::{Hosts, News, RemoteAlerts};
use crate::store::Row;

const INTERVAL: Duration = Duration::from_secs(1);
/// Other machines' changes are fetched between waits for this one's.
const INTERVAL_WITH_HOSTS: Duration = Duration::from_millis(100);

pub enum Watched<'a> {
    Session(&'a SessionInfo),
    Heartbeat,
    HostDown(Problem),
}

/// Until `is_done`. `with_details` adds what the board shows.
pub fn watch(
    env: &Env,
    hosts: &[Link],
    with_details: bool,
    heartbeat: Option<Duration>,
    is_done: impl Fn() -> bool,
    show: impl Fn(Watched),
) -> Result<(), Problem> {
    let (mut hosts, mut alerts) = (Hosts::follow(hosts), RemoteAlerts::new(env));
    let (mut feed, mut describer) = (Feed::new(env)?, Describer::new(env));
    let mut describe = |feed: &Feed, row: Row| {
        let record = feed.cache.get(&row.id).filter(|_| with_details);
        describer.describe(row, record)
    };
    // By host and id. The host is `None` for this machine.
    let mut shown: HashMap<(Option<String>, String), SessionInfo> = HashMap::new();
    let show_if_new = |shown: &mut HashMap<_, _>, mut session: SessionInfo| {
        session.details.take_if(|_| !with_details);
        let key = (session.is_remote().then(|| session.row.host.clone()), session.row.id.clone());
        let last =
            if session.gone { shown.remove(&key) } else { shown.insert(key, session.clone()) };
        if last.as_ref() != Some(&session) {
            show(Watched::Session(&session));
        }
    };
    let pace = if hosts.is_empty() { INTERVAL } else { INTERVAL_WITH_HOSTS };
    let pace = heartbeat.map_or(pace, |beat| beat.clamp(INTERVAL_WITH_HOSTS, pace));
    let (mut listed, mut beat): (Option<Instant>, Option<Instant>) = (None, None);
    while !is_done() {
        // Details change with time and with git, of which the journal says nothing.
        if listed.is_none_or(|last| with_details && last.elapsed() >= INTERVAL) {
            listed = Some(Instant::now());
            for row in feed.cache.rows() {
                show_if_new(&mut shown, describe(&feed, row));
            }
        }
        if heartbeat.is_some_and(|every| beat.is_none_or(|last| last.elapsed() >= every)) {
            beat = Some(Instant::now());
            show(Watched::Heartbeat);
        }
        for line in feed.next(pace) {
            if let Some(row) = line.row {
                show_if_new(&mut shown, describe(&feed, row));
            } else if let Some(last) = shown.get(&(None, line.id)).filter(|_| line.gone).cloned() {
                let gone = SessionInfo { gone: true, successor: line.successor, ..last };
                show_if_new(&mut shown, gone);
            }
        }
        for news in hosts.news() {
            match news {
                News::Session(session) => show_if_new(&mut shown, *session),
                News::Down(problem) => show(Watched::HostDown(problem)),
                News::Up => {}
            }
        }
        alerts.tick(&hosts);
    }
    Ok(())
}
