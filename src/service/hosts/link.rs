//! Follows `tenter watch --json` on another machine, over OpenSSH.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::json;
use crate::service::sessions::SessionInfo;
use crate::store::Record;
use crate::text;

const WATCH: [&str; 6] = ["watch", "--json", "--local", "--details", "--heartbeat", "2"];
/// A link that misses this many seconds of heartbeats is dead, though its connection may be open.
const SILENCE: Duration = Duration::from_secs(7);
const FIRST_ANSWER: Duration = Duration::from_secs(20);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
/// A session's line contains up to two whole calls.
const MAX_LINE: u64 = 3 * json::MAX_BYTES as u64;
const NOT_FOUND: i32 = 127;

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

/// `tenter ARGS` on `host`. Without a terminal, `ssh` asks for no password.
pub fn command(host: &str, args: &[&str], with_terminal: bool) -> Command {
    // A login without a terminal often lacks the folders that users install into.
    const START: &str = concat!(
        r#"PATH="$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin:"#,
        "/opt/local/bin:/home/linuxbrew/.linuxbrew/bin:$HOME/.linuxbrew/bin:",
        r#"$HOME/.nix-profile/bin" exec tenter "$@""#
    );
    let line =
        ["sh", "-c", START, "sh"].iter().chain(args).map(|word| text::shell_word(word)).join(" ");
    let mut ssh = Command::new("ssh");
    ssh.args(if with_terminal { &["-t"][..] } else { &["-T", "-oBatchMode=yes"] });
    // What a host's entry adds to a login would replace the command, or clash with the user's own
    // connection.
    ssh.args(["-oRemoteCommand=none", "-oClearAllForwardings=yes", "-oPermitLocalCommand=no"]);
    ssh.args(["-oConnectTimeout=10", "-oServerAliveInterval=15", "--", host, &line]);
    ssh
}

/// Connects again and again, until `tell` returns false.
pub(super) fn follow(host: &str, tell: &impl Fn(LinkEvent) -> bool) {
    let mut pause = FIRST_RETRY;
    loop {
        let start = Instant::now();
        let mut ssh = command(host, &WATCH, false);
        let cause =
            match ssh.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
                Ok(ssh) => listen(ssh, tell),
                Err(error) => format!("cannot start ssh: {error}"),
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

/// Returns why the link ended.
fn listen(mut ssh: Child, tell: &impl Fn(LinkEvent) -> bool) -> String {
    let (lines, complaints) = (lines_of(ssh.stdout.take()), lines_of(ssh.stderr.take()));
    let (mut list, mut deadline) = (Some(Vec::new()), Instant::now() + FIRST_ANSWER);
    let has_closed = loop {
        let line = match lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => line,
            Err(error) => break error == RecvTimeoutError::Disconnected,
        };
        // Anything else is a greeting from the host's shell.
        let event = match (read_entry(&line), &mut list) {
            (Some(session), Some(list)) => {
                list.push(session);
                None
            }
            (Some(session), None) => Some(LinkEvent::Change(Box::new(session))),
            (None, _) if serde_json::from_str::<Heartbeat>(&line).is_ok() => {
                deadline = Instant::now() + SILENCE;
                list.take().map(LinkEvent::Up)
            }
            (None, _) => None,
        };
        if event.is_some_and(|event| !tell(event)) {
            break false;
        }
    };
    let said =
        std::iter::from_fn(|| complaints.recv_timeout(FIRST_RETRY).ok().filter(|_| has_closed));
    let said: Vec<String> = said.take(100).filter(|line| !line.trim().is_empty()).collect();
    let _ = ssh.kill();
    let code = ssh.wait().ok().and_then(|status| status.code());
    match said.iter().find(|line| line.starts_with("error:")).or(said.last()) {
        _ if !has_closed => "it does not answer".to_owned(),
        _ if code == Some(NOT_FOUND) => {
            "tenter is not on the PATH of an ssh command there".to_owned()
        }
        Some(complaint) => complaint.clone(),
        None => "the connection was closed".to_owned(),
    }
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

pub fn lines_of(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        let mut reader = BufReader::new(pipe?);
        loop {
            let mut line = Vec::new();
            let read = reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line);
            read.ok().filter(|length| *length > 0)?;
            if sender.send(String::from_utf8_lossy(&line).into_owned()).is_err() {
                return Some(());
            }
        }
    });
    lines
}
