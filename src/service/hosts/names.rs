//! Finds the machine of a session that the user has named.

use itertools::Itertools;

use super::Hosts;
use crate::config::{Env, Link};
use crate::event::Request;
use crate::problem::Problem;
use crate::service::requests::{allow, answer};
use crate::service::sessions::{SessionInfo, feed};
use crate::store::Store;

/// The host, and what the session, its request or its blocked call is called there. `None` if it
/// is on this machine, or on none. `HOST:NAME` may also name a host that is not among the `links`.
pub fn locate(env: &Env, links: &[Link], name: &str) -> Result<Option<(Link, String)>, Problem> {
    if (links.is_empty() && !name.contains(':')) || is_here(env, name)? {
        return Ok(None);
    }
    let with_prefix = |link: &Link| {
        Some((link.clone(), name.strip_prefix(&link.name)?.strip_prefix(':')?.to_owned()))
    };
    let by_ssh = || with_prefix(&Link::by_ssh(name.split_once(':')?.0).ok()?);
    if let Some(found) = links.iter().find_map(with_prefix).or_else(by_ssh) {
        return Ok(Some(found));
    }
    let mut hosts = Hosts::follow(links);
    hosts.settle();
    match select(env, &hosts.sessions().collect_vec(), name)[..] {
        [] => hosts.down().next().map_or(Ok(None), |(_, problem)| Err(problem)),
        [one] => {
            let there = if Request::is_id(name) { name } else { &one.row.id };
            Ok(one.link.clone().map(|link| (link, there.to_owned())))
        }
        ref many => {
            let some = many.iter().take(6).map(|it| format!("{}:{}", it.row.host, it.row.id));
            let cause = format!("{name:?} matches {} sessions", many.len());
            Err(Problem::new(cause, format!("name one by its id: {}", some.format(", "))))
        }
    }
}

fn is_here(env: &Env, name: &str) -> Result<bool, Problem> {
    let store = Store::open(env)?;
    let is_known = || {
        store.look_up(name) != Ok(None)
            || answer::find(&store, name).is_ok()
            || allow::find(&store, Some(name)).is_ok()
    };
    // Without a daemon, an agent that has no hooks is known only after a look at the panes.
    Ok(is_known() || feed::rows(env).is_ok_and(|_| is_known()))
}

/// In the order in which names count on this machine.
fn select<'a>(env: &Env, all: &[&'a SessionInfo], name: &str) -> Vec<&'a SessionInfo> {
    let ids = |it: &SessionInfo| it.row.session.iter().chain([&it.row.id]).cloned().collect_vec();
    let ways: [&dyn Fn(&SessionInfo) -> bool; 5] = [
        &|it| ids(it).iter().any(|id| id == name),
        &|it| {
            it.row.request.as_ref().is_some_and(|request| request.id == name)
                || it.details().last_blocked.as_ref().is_some_and(|call| call.id == name)
        },
        &|it| it.row.pane.as_deref() == Some(name),
        &|it| it.details().project == name || env.folder_name(it.row.cwd.as_ref()) == name,
        &|it| !name.is_empty() && ids(it).iter().any(|id| id.starts_with(name)),
    ];
    let fitting = ways.map(|fits| all.iter().copied().filter(|it| fits(it)).collect_vec());
    let found = fitting.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    let (ended, live): (Vec<_>, Vec<_>) = found.iter().partition(|it| it.row.state().is_over());
    if live.is_empty() { ended } else { live }
}
