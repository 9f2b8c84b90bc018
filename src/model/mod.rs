//! A scripted model on loopback, for the proof and the tests. The prompt says what it answers, in
//! whichever of four wire formats the agent asks.

mod anthropic;
mod chat;
mod gemini;
mod responses;
pub mod script;

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response};

use crate::os::{files, paths, wait};
use script::{Entry, Step, Word};

/// The hidden command with which the tests start the model.
pub const COMMAND: &str = "scripted-model";
/// What a request gets that is no part of the conversation, such as one for a title.
const SIDE_REPLY: &str = "Lab session";
const TICK: Duration = Duration::from_millis(250);

pub struct Model {
    /// Where the relative paths of `WRITE` start.
    pub folder: PathBuf,
    /// Gets the body of each request.
    pub hear: Box<dyn Fn(&Value) + Send + Sync>,
    /// Carries out an `AWAIT`.
    pub awaits: fn(&Path),
}

enum Reply {
    Json(u16, Value),
    Stream(Vec<Event>),
}

/// One server-sent event.
struct Event {
    text: String,
    pauses: bool,
}

impl Event {
    fn of(data: &Value) -> Self {
        let name = data["type"].as_str().map(|name| format!("event: {name}\n"));
        Self { text: format!("{}data: {data}\n\n", name.unwrap_or_default()), pauses: false }
    }

    /// What a `SLOW` step streams. The words are numbered, as agents stop a model that repeats
    /// itself.
    fn ticks(step: &Step, wrap: impl Fn(String) -> Value) -> impl Iterator<Item = Self> {
        // Some agents show a reply only paragraph by paragraph.
        let word = |number| format!("tick{number}{}", if number % 8 == 3 { "\n\n" } else { " " });
        let count = step.duration().as_millis() / TICK.as_millis();
        (0..count).map(move |number| Self { pauses: true, ..Self::of(&wrap(word(number))) })
    }
}

impl Reply {
    fn failure(status: u16, message: &str) -> Self {
        Self::Json(
            status,
            json!({"error": {"code": status, "message": message, "type": "lab_error"}}),
        )
    }
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", getrandom::u64().unwrap_or_default())
}

fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map_or([].iter(), |list| list.iter())
}

fn words(text: &Value) -> &str {
    text.as_str().unwrap_or_default()
}

/// The text of a message whose content is a string or a list of parts.
fn text_of(message: &Value) -> Entry {
    let parts = || items(&message["content"]).map(|part| words(&part["text"])).join("\n");
    Entry::Text(message["content"].as_str().map_or_else(parts, str::to_owned))
}

/// The fields of both objects.
fn with(mut base: Value, more: Value) -> Value {
    if let (Some(base), Value::Object(more)) = (base.as_object_mut(), more) {
        base.extend(more);
    }
    base
}

/// It stops taking requests when it is dropped.
pub struct Server {
    server: Arc<tiny_http::Server>,
    pub port: u16,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Model {
    /// Port 0 is any free one.
    pub fn start(self, port: u16) -> Result<Server> {
        let server = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port));
        let server =
            Arc::new(server.map_err(|error| anyhow!("cannot listen on loopback: {error}"))?);
        let port = server.server_addr().to_ip().map_or(port, |address| address.port());
        let (model, requests) = (Arc::new(self), server.clone());
        thread::spawn(move || {
            for request in requests.incoming_requests() {
                let model = model.clone();
                // An agent that is interrupted hangs up in the middle.
                thread::spawn(move || _ = model.serve(request));
            }
        });
        Ok(Server { server, port })
    }

    fn serve(&self, mut request: Request) -> io::Result<()> {
        let reply = match request.method() {
            Method::Head => Reply::Json(200, json!({})),
            Method::Get if request.url().ends_with("/v1/models") => chat::models(),
            Method::Post => {
                let body = serde_json::from_reader(io::BufReader::new(request.as_reader()));
                let reply = body.map_err(Into::into).and_then(|it| self.reply(request.url(), &it));
                reply.unwrap_or_else(|it| {
                    Reply::failure(400, &format!("bad request or script: {it}"))
                })
            }
            _ => Reply::failure(404, "not found"),
        };
        match reply {
            Reply::Json(status, body) => {
                let mut response = Response::from_string(body.to_string()).with_status_code(status);
                if let Ok(kind) = Header::from_bytes("Content-Type", "application/json") {
                    response.add_header(kind);
                }
                request.respond(response)
            }
            Reply::Stream(events) => stream(&mut request.into_writer(), &events),
        }
    }

    fn reply(&self, url: &str, request: &Value) -> Result<Reply> {
        (self.hear)(request);
        match url.split('?').next().unwrap_or(url).rsplit(['/', ':']).next().unwrap_or(url) {
            "messages" => anthropic::reply(self, request),
            "count_tokens" => Ok(Reply::Json(200, json!({"input_tokens": 10}))),
            "completions" => chat::reply(self, request),
            "responses" => responses::reply(self, request),
            "streamGenerateContent" => gemini::reply(self, request),
            "generateContent" => Ok(gemini::side_reply(request)),
            "countTokens" => Ok(Reply::Json(200, json!({"totalTokens": 10}))),
            _ => Ok(Reply::failure(404, "not found")),
        }
    }

    fn next_step(&self, conversation: &[Entry]) -> Step {
        static HAS_STUMBLED: AtomicBool = AtomicBool::new(false);
        let mut step = script::next_step(conversation);
        step.awaits.iter().for_each(|flag| (self.awaits)(flag));
        match step.word {
            Word::Stumble if HAS_STUMBLED.fetch_not(Ordering::Relaxed) => Step::say("recovered"),
            Word::Write if !self.folder.as_os_str().is_empty() => {
                step.target = paths::text(&self.folder.join(&step.target));
                step
            }
            _ => step,
        }
    }
}

/// The library would keep events back until it has a full chunk.
fn stream(out: &mut impl Write, events: &[Event]) -> io::Result<()> {
    out.write_all(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\
          Connection: close\r\n\r\n",
    )?;
    for Event { text, pauses } in events {
        write!(out, "{:x}\r\n{text}\r\n", text.len())?;
        if *pauses {
            out.flush()?;
            thread::sleep(TICK);
        }
    }
    out.write_all(b"0\r\n\r\n").and_then(|()| out.flush())
}

/// Serves on the port in `args` until it is killed, and appends each request to the file after it.
pub fn serve(mut args: impl Iterator<Item = std::ffi::OsString>) -> Result<()> {
    let usage = || format!("usage: tenter {COMMAND} PORT REQUEST_LOG");
    let port = args.next().and_then(|port| port.to_str()?.parse().ok()).with_context(usage)?;
    let (log, lock) = (PathBuf::from(args.next().with_context(usage)?), Mutex::new(()));
    let hear = Box::new(move |request: &Value| {
        let (_turn, line) = (lock.lock(), format!("{request}\n"));
        let _ = files::append_private(&log).and_then(|mut log| log.write_all(line.as_bytes()));
    });
    let awaits = |flag: &Path| {
        let _ = std::fs::File::create(flag);
        wait::until(Duration::MAX, Duration::from_millis(20), || (!flag.exists()).then_some(()));
    };
    let _server = Model { folder: PathBuf::new(), hear, awaits }.start(port)?;
    writeln!(io::stdout(), "listening")?;
    loop {
        thread::park();
    }
}
