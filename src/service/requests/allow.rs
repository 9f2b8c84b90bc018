//! Lets a blocked call through.

use std::cmp::Reverse;
use std::iter::repeat;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde_json::Value;

use crate::config::Env;
use crate::event::{Request, Time};
use crate::problem::Problem;
use crate::service::steering::actions;
use crate::session::{Blocked, PASS_LASTS};
use crate::store::{Record, Store};
use crate::text;

const SEE_WHY: &str = "`tenter why` shows a session's last events";

pub struct Allowed {
    pub session: String,
    pub tool: Option<Arc<Value>>,
    pub gate: String,
    pub reason: String,
    /// The agent was idle, and has been given a prompt.
    pub is_prompted: bool,
}

/// `name` is a blocked call's id or a session. Without one, it is the latest block on this machine.
pub fn find(store: &Store, name: Option<&str>) -> Result<(Record, Blocked), Problem> {
    let id = name.filter(|name| Request::is_id(name));
    let records = match name.filter(|_| id.is_none()) {
        Some(session) => vec![store.find(session)?],
        None => store.current(),
    };
    let all = records.iter().flat_map(|record| repeat(record).zip(record.session.blocked_calls()));
    let named = all.filter(|(record, blocked)| {
        id.map_or(name.is_some() || record.is_live(), |id| blocked.id == id)
    });
    let Some((record, blocked)) = named.max_by_key(|(_, blocked)| blocked.at) else {
        let cause = id.map(|id| format!("no blocked call is called {id}"));
        return Err(Problem::new(cause.as_deref().unwrap_or("no call was blocked"), SEE_WHY));
    };
    Ok((record.clone(), blocked.clone()))
}

/// The calls of running sessions that could be allowed, the latest first.
pub fn allowable(store: &Store) -> Vec<(Record, Blocked)> {
    let records = store.current().into_iter().filter(Record::is_live).collect_vec();
    let all = records.iter().flat_map(|record| {
        record.session.allowable_calls().map(|call| (record.clone(), call.clone()))
    });
    all.sorted_by_key(|(_, blocked)| Reverse(blocked.at)).collect()
}

/// Takes back the unused passes of a blocked call, of a session, or all. Returns each call's
/// session and summary.
pub fn revoke(store: &Store, name: Option<&str>) -> Result<Vec<(String, String)>> {
    let records = match name {
        Some(_) => vec![find(store, name)?.0],
        None => store.current(),
    };
    let (id, now, mut revoked) =
        (name.filter(|name| Request::is_id(name)), Time::now(), Vec::new());
    for record in &records {
        let woken = store.update(&record.id, |record| record.session.wake_gates(id));
        if let Some(gates @ 1..) = woken.context("cannot take the pass back")? {
            revoked
                .push((record.id.clone(), format!("the rest of {}", text::count(gates, "gate"))));
        }
        let is_meant = |call: &&Blocked| {
            id.is_none_or(|id| call.id == id) && record.session.has_pass(call, now)
        };
        for call in record.session.blocked_calls().filter(is_meant) {
            let done = store.update(&record.id, |record| record.session.revoke(&call.id, now));
            if done.context("cannot take the pass back")? == Some(true) {
                revoked.push((record.id.clone(), call.summary.clone()));
            }
        }
    }
    if revoked.is_empty() {
        bail!(Problem::new("there is no unused pass to take back", SEE_WHY));
    }
    Ok(revoked)
}

/// With `for_session`, its gate rests for all of that session's calls.
pub fn allow(env: &Env, name: &str, for_session: bool) -> Result<Allowed> {
    let store = Store::open(env)?;
    let (record, blocked) = find(&store, Some(name))?;
    let Blocked { id, summary, .. } = &blocked;
    if !blocked.can_be_allowed() {
        let cause = format!("`{summary}` cannot be allowed");
        bail!(Problem::new(cause, blocked.way_through(&record.id)));
    }
    let is_new = store.update(&record.id, |Record { session, .. }| {
        if for_session { session.rest_gate(id) } else { session.allow(id, Time::now()) }
    });
    if is_new.context("cannot save the pass")? != Some(true) {
        let hint = "a pass works once; if the call is blocked again, allow the new block";
        bail!(Problem::new(format!("`{summary}` has already been allowed"), hint));
    }
    // The call's text is the model's own, and an agent would act on an `@file` in a prompt.
    let words = format!(
        "The user has allowed the call that {} blocked last. Make exactly that call again, within \
         {} minutes.",
        text::one_line(&blocked.hook, 100).replace('@', " "),
        PASS_LASTS.as_secs() / 60
    );
    let is_prompted = actions::tell_model(env, &record.id, &words, false);
    let tool = store.call(&record.id, id);
    Ok(Allowed {
        session: record.id,
        tool,
        gate: blocked.hook,
        reason: blocked.reason,
        is_prompted,
    })
}
