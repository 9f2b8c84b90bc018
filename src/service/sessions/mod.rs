//! Sessions as people see them, on this machine and on others.

pub mod explain;
pub(super) mod feed;
mod gates;
pub mod notify;
pub mod overview;
pub mod preview;
pub mod wait;
pub mod watch;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hosts::Hosts;
use super::steering::callbacks::CallbackInfo;
use crate::agents;
use crate::config::{Env, Link, Repository, Settings};
use crate::event::{Request, Time};
use crate::hooks::tree::{self, Tree};
use crate::problem::Problem;
use crate::session::Cause;
use crate::store::{Cache, Record, Row, Store, TurnChanges};

/// A turn without a word from its agent for this long may be stuck.
const SILENCE: Duration = Duration::from_mins(10);
/// How soon a change of branch or of gates shows.
const BRANCH_AGE: Duration = Duration::from_secs(3);

/// A session as the board shows it, and a line of `watch --json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionInfo {
    #[serde(flatten)]
    pub row: Row,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Details>,
    /// Its host is out of reach, so this is only the last that was heard.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    /// The session has left the list.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gone: bool,
    /// The id under which a session that was known only by its pane goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<String>,
    /// The way to its machine, if that is another.
    #[serde(skip)]
    pub link: Option<Link>,
}

/// What the board shows beyond a session's row.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub project: String,
    pub branch: Option<String>,
    pub muted: bool,
    /// The last sign of life, once a turn has shown none for ten minutes.
    pub silent_since: Option<String>,
    /// How long the turn took that has just finished.
    pub turn_seconds: Option<u64>,
    pub callbacks: Vec<CallbackInfo>,
    /// The last call that was blocked in this turn, unless the user has allowed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_blocked: Option<BlockedCall>,
    /// What the last turn changed, once it is over, if `checkpoint` has seen any change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<TurnChanges>,
    /// `tenter off --session` is in force.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub off: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockedCall {
    pub id: String,
    pub reason: String,
    pub can_be_allowed: bool,
    pub way_through: String,
    pub tool: Option<Arc<Value>>,
}

impl SessionInfo {
    pub fn details(&self) -> &Details {
        static NONE: LazyLock<Details> = LazyLock::new(Details::default);
        self.details.as_ref().unwrap_or(&NONE)
    }

    pub fn is_remote(&self) -> bool {
        self.link.is_some()
    }

    /// With its host, if that is another machine.
    pub fn project(&self) -> String {
        let host = if self.is_remote() { format!("{}:", self.row.host) } else { String::new() };
        host + &self.details().project
    }
}

pub struct Listing {
    /// The most urgent first.
    pub rows: Vec<Row>,
    /// The hosts that are out of reach, each with the problem.
    pub down: Vec<(String, Problem)>,
}

/// The sessions of this machine and of `hosts`. To count their `gates` reads the trees of each
/// folder.
pub fn list(env: &Env, hosts: &[Link], gates: bool) -> Result<Listing, Problem> {
    let mut hosts = Hosts::follow(hosts);
    let mut rows = if gates { gates::rows(env)? } else { feed::rows(env)? };
    if !hosts.is_empty() {
        hosts.settle();
        let current = hosts.sessions().filter(|session| !session.stale);
        rows.extend(current.map(|session| session.row.clone()));
        rows.sort_by_cached_key(Row::urgency);
    }
    Ok(Listing { down: hosts.down().collect(), rows })
}

/// With its request's whole call, which a row of another machine has already.
pub fn with_call(env: &Env, mut row: Row) -> Row {
    if let Some(request) = row.request.take_if(|request| request.tool.is_none()) {
        row.request = Some(match Store::open(env) {
            Ok(store) => store.with_call(&row.id, request),
            Err(_) => request,
        });
    }
    row
}

/// What may make `rows` wrong or incomplete.
pub fn warnings(env: &Env, rows: &[Row]) -> Result<Vec<Problem>, Problem> {
    let store = Store::open(env)?;
    let all = [Settings::load(env).err(), store.newer_besides(rows), damage(env, &store)];
    Ok(all.into_iter().flatten().collect())
}

fn damage(env: &Env, store: &Store) -> Option<Problem> {
    let cause =
        format!("damaged state was set aside, such as {}", env.pretty(store.damaged().first()?));
    Some(Problem::new(cause, "see `tenter doctor`"))
}

/// What keeps the hooks of a session on this machine from running.
pub fn why_unguarded(env: &Env, row: &Row) -> Option<Problem> {
    // Where hooks arrive, the connection is not what is wrong.
    if Store::open(env).ok()?.get(&row.id).is_some_and(|record| record.guarded) {
        return row.unguarded.as_ref().map(|why| Problem::new(why, ""));
    }
    let agent = agents::find(row.agent.as_deref()?).ok()?;
    let (binary, cwd) = (env.binary().ok()?, Path::new(&row.cwd));
    let root = Repository::root_of(cwd);
    let sites = agent.sites(env, &binary, &root);
    let Some(site) = sites.iter().find(|site| matches!(site.connected_to(), Ok(Some(_)))) else {
        let hint = format!("run `tenter connect {}`, then restart it", agent.name);
        return Some(Problem::new(format!("{} is not connected", agent.title), hint));
    };
    let hint =
        "some agents call no hook before the first prompt; if you have sent one, restart the agent";
    let obstacle = (agent.obstacles)(site, cwd).into_iter().next();
    obstacle.or(Some(Problem::new("none of its hooks has arrived", hint)))
}

/// Works out [`Details`], and remembers each folder's project, branch and gates for a moment.
struct Describer<'a> {
    env: &'a Env,
    places: HashMap<String, (String, Option<String>)>,
    gates: gates::Counter<'a>,
    /// With their calls, by id.
    requests: HashMap<String, Request>,
    /// By the id of a blocked call.
    calls: HashMap<String, Option<Arc<Value>>>,
    read: Instant,
}

impl<'a> Describer<'a> {
    fn new(env: &'a Env) -> Self {
        let (places, requests, calls) = Default::default();
        Self { env, places, gates: gates::Counter::new(env), requests, calls, read: Instant::now() }
    }

    /// Adds what no record has: the count of gates, and the request's whole call.
    fn complete(&mut self, row: &mut Row) {
        if self.read.elapsed() > BRANCH_AGE {
            *self = Self::new(self.env);
        }
        self.gates.count(row);
        if let Some((request, store)) = row.request.as_mut().zip(Store::open(self.env).ok()) {
            let known = self.requests.entry(request.id.clone());
            let Request { tool, tool_hidden, .. } =
                known.or_insert_with(|| store.with_call(&row.id, request.clone()));
            (request.tool, request.tool_hidden) = (tool.clone(), tool_hidden.clone());
        }
    }

    /// With details, if it is given the row's record.
    fn describe(&mut self, mut row: Row, record: Option<&Record>) -> SessionInfo {
        self.complete(&mut row);
        let details = record.map(|record| self.details(record));
        SessionInfo { row, details, stale: false, gone: false, successor: None, link: None }
    }

    fn details(&mut self, record: &Record) -> Details {
        let place = self.places.entry(record.cwd.clone()).or_insert_with(|| {
            let (root, branch) = Repository::root_and_branch(self.env, Path::new(&record.cwd));
            (self.env.folder_name(&root), branch)
        });
        let ((project, branch), last_word) = (place.clone(), record.last_active());
        let is_silent = record.state().is_running() && Time::now().since(last_word) >= SILENCE;
        let session = &record.session;
        let blocked = session.blocked_calls().next();
        let blocked = blocked.filter(|last| session.blocked_in_turn() > 0 && !last.is_allowed);
        let last_blocked = blocked.map(|last| {
            let read = || Store::open(self.env).ok()?.call(&record.id, &last.id);
            BlockedCall {
                id: last.id.clone(),
                reason: last.reason.clone(),
                can_be_allowed: last.can_be_allowed(),
                way_through: last.way_through(&record.id),
                tool: self.calls.entry(last.id.clone()).or_insert_with(read).clone(),
            }
        });
        let changes = record.changes.clone().filter(|_| !session.is_in_a_turn());
        Details {
            last_blocked,
            changes: changes.filter(|changes| changes.files > 0),
            off: record.is_off(),
            project,
            branch,
            muted: record.muted,
            silent_since: is_silent.then(|| last_word.to_string()),
            turn_seconds: record.session.turn_length().map(|turn| turn.as_secs()),
            callbacks: CallbackInfo::all_of(record).collect(),
        }
    }
}

/// Takes the sign off the sessions whose trees no longer await trust.
pub fn follow_trust(env: &Env) {
    let Ok(store) = Store::open(env) else { return };
    let is_settled = |record: &Record| {
        let (cwd, name) = (Path::new(&record.cwd), record.agent.as_deref().unwrap_or_default());
        let awaits = |agent| tree::awaiting_trust(env, &Tree::find(env, cwd, cwd), agent);
        record.session.watch.shows(Cause::Untrusted)
            && record.is_live()
            && agents::find(name).ok().and_then(awaits).is_none()
    };
    Cache::new(store).update_where(is_settled, |it| it.session.watch.withdraw(Cause::Untrusted));
}
