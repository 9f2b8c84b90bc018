//! Follows `tenter watch --json` on another machine.

use std::process::{Child, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::login::{self, lines_of};
use crate::config::Link;
use crate::event::Time;
use crate::service::sessions::SessionInfo;
use crate::store::Record;
use crate::text;

const WATCH: [&str; 6] = ["watch", "--json", "--local", "--details", "--heartbeat", "2"];
/// A link that misses this many seconds of heartbeats is dead, though its connection may be open.
const SILENCE: Duration = Duration::from_secs(7);
const FIRST_ANSWER: Duration = Duration::from_secs(20);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
/// A heartbeat has whole seconds, and takes its time to arrive.
const CLOCK_BLUR_MS: u64 = 3000;

/// The line that `watch --heartbeat` adds. The first one follows the list of all sessions.
#[derive(Serialize, Deserialize)]
pub struct Heartbeat {
    pub heartbeat: String,
}

pub(super) enum LinkEvent {
    /// All sessions of a host that has just answered.
    Up(Vec<SessionInfo>),
    Change(Box<SessionInfo>),
    Down(String),
}

/// Connects again and again, until `tell` returns false.
pub(super) fn follow(link: &Link, tell: &impl Fn(LinkEvent) -> bool) {
    let (mut pause, mut lag) = (FIRST_RETRY, 0);
    loop {
        let start = Instant::now();
        let cause = match login::start(link, &WATCH, Stdio::null()) {
            Ok(login) => listen(login, &mut lag, tell),
            Err(cause) => cause,
        };
        if !tell(LinkEvent::Down(text::one_line(&cause, 200))) {
            return;
        }
        if start.elapsed() > SLOWEST_RETRY {
            pause = FIRST_RETRY;
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(SLOWEST_RETRY);
    }
}

/// Returns why the link ended. `lag` is how many milliseconds the host's clock is behind.
fn listen(mut login: Child, lag: &mut i64, tell: &impl Fn(LinkEvent) -> bool) -> String {
    let (lines, complaints) = (lines_of(login.stdout.take()), lines_of(login.stderr.take()));
    let (mut list, mut deadline) = (Some(Vec::new()), Instant::now() + FIRST_ANSWER);
    let mut has_started = false;
    let has_closed = loop {
        let line = match lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) if has_started => line,
            Ok(line) => {
                has_started = login::is_mark(&line);
                continue;
            }
            Err(error) => break error == RecvTimeoutError::Disconnected,
        };
        let event = match (read_entry(&line), &mut list) {
            (Some(session), Some(list)) => {
                list.push(session);
                None
            }
            (Some(session), None) => Some(LinkEvent::Change(Box::new(by_our_clock(session, *lag)))),
            (None, _) if let Ok(Heartbeat { heartbeat }) = serde_json::from_str(&line) => {
                deadline = Instant::now() + SILENCE;
                list.take().map(|list| {
                    // A time that moved at each new connection would look like a new stop.
                    let now = Time::parse(&heartbeat).map_or(0, |there| Time::now().0 - there.0);
                    *lag = if now.abs_diff(*lag) > CLOCK_BLUR_MS { now } else { *lag };
                    LinkEvent::Up(list.into_iter().map(|it| by_our_clock(it, *lag)).collect())
                })
            }
            (None, _) => None,
        };
        if event.is_some_and(|event| !tell(event)) {
            break false;
        }
    };
    let said =
        std::iter::from_fn(|| complaints.recv_timeout(FIRST_RETRY).ok().filter(|_| has_closed));
    let said: Vec<String> = said.take(100).collect();
    let _ = login.kill();
    let code = login.wait().ok().and_then(|status| status.code());
    let own = said.rsplit(|line| login::is_mark(line)).next().unwrap_or_default();
    if has_closed { login::why_it_ended(code, own) } else { "it does not answer".to_owned() }
}

fn by_our_clock(mut session: SessionInfo, lag: i64) -> SessionInfo {
    let in_details = session.details.iter_mut().flat_map(|details| {
        let due = details.callbacks.iter_mut().filter_map(|callback| callback.due.as_mut());
        due.chain(&mut details.silent_since)
    });
    for text in in_details.chain([&mut session.row.since]) {
        if let Some(time) = Time::parse(text) {
            *text = Time(time.0.saturating_add(lag)).to_string();
        }
    }
    session
}

/// A session's line. A value that only a newer Tenter knows is named, and the session stays in the
/// list.
fn read_entry(line: &str) -> Option<SessionInfo> {
    serde_json::from_str(line).ok().or_else(|| {
        let given: Map<String, Value> = serde_json::from_str(line).ok()?;
        let id = given.get("id")?.as_str().filter(|_| given.contains_key("status"))?;
        let (mut fields, mut strange) = (json!(Record::new(id, String::new()).row()), Vec::new());
        for (name, value) in &given {
            let mut tried = fields.clone();
            tried[name] = value.clone();
            match SessionInfo::deserialize(&tried) {
                Ok(_) => fields = tried,
                Err(_) => {
                    strange.push(format!("{name} {}", text::one_line(&value.to_string(), 40)));
                }
            }
        }
        let mut session = SessionInfo::deserialize(&fields).ok()?;
        let gap = if session.row.detail.is_empty() { "" } else { " " };
        session.row.detail =
            format!("{}{gap}(from a newer Tenter: {})", session.row.detail, strange.join(", "));
        Some(session)
    })
}
