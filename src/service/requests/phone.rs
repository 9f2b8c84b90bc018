//! Alerts on a phone, through an ntfy server. A request's buttons post a one-time code to a second
//! topic, which this process reads over a connection of its own. The code is only ever in its
//! memory and in the message.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer;
use crate::config::Env;
use crate::event::Request;
use crate::facts::secrets::{Hidden, Secrets};
use crate::os::files;
use crate::problem::Problem;
use crate::service::caller;
use crate::service::hosts::login;
use crate::store::Store;
use crate::text;

const PUBLIC_SERVER: &str = "https://ntfy.sh";
/// The app for Android cuts a message near 1,190 bytes, and a gate's reason comes before the call.
const MAX_CALL_BYTES: usize = 1000;
const MAX_CALL_LINES: usize = 40;
/// ntfy's code for a day's messages that are used up.
const DAILY_LIMIT: u64 = 42908;
const BUTTONS_A_MESSAGE: usize = 3;
/// The server writes a line every 45 seconds, so a connection this silent is dead.
const SILENCE: Duration = Duration::from_secs(100);
const LOOK_EVERY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);

/// Whoever knows its address can read the alerts and answer them.
pub struct Topic {
    pub server: String,
    name: String,
    /// For a server that needs a login.
    token: Option<String>,
    /// What must not be sent.
    pub secrets: Secrets,
}

/// What this needs of an `alert` event's payload.
#[derive(Deserialize)]
pub struct Alert {
    title: String,
    body: String,
    request: Option<Request>,
}

fn random_word() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow::anyhow!("the system gives no random numbers: {error}"))?;
    Ok(text::hex(&bytes))
}

fn read_line_of(env: &Env, name: &str) -> Result<Option<String>> {
    let path = env.config_dir()?.join(name);
    let bytes = files::if_present(std::fs::read(&path))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes.map(|bytes| text::decode(&bytes).trim().to_owned()).filter(|line| !line.is_empty()))
}

fn is_address(word: &str) -> bool {
    let rest = word.strip_prefix("https://").or_else(|| word.strip_prefix("http://"));
    rest.is_some_and(|rest| {
        !rest.is_empty() && rest.chars().all(|c| c.is_ascii_graphic() && !"?#@".contains(c))
    })
}

impl Topic {
    fn file(env: &Env) -> Result<PathBuf, Problem> {
        Ok(env.config_dir()?.join("phone-url"))
    }

    fn at(env: &Env, server: &str, name: String) -> Result<Self> {
        let token = read_line_of(env, "phone-token")?;
        Ok(Self { server: server.to_owned(), name, token, secrets: Secrets::default() })
    }

    /// The one in use, unless it is on another server or is to be renewed. Nobody can guess a new
    /// one.
    pub fn choose(env: &Env, server: Option<&str>, renew: bool) -> Result<Self> {
        let known = Self::load(env)?;
        let server = server.or(known.as_ref().map(|topic| &*topic.server)).unwrap_or(PUBLIC_SERVER);
        if !is_address(server) {
            let cause = format!("{server:?} is not the address of a server");
            bail!(Problem::usage(cause, format!("write it like {PUBLIC_SERVER}")));
        }
        let fresh =
            Self::at(env, server.trim_end_matches('/'), format!("tenter-{}", random_word()?))?;
        Ok(known.filter(|known| known.server == fresh.server && !renew).unwrap_or(fresh))
    }

    pub fn load(env: &Env) -> Result<Option<Self>> {
        let Some(address) = read_line_of(env, "phone-url")? else { return Ok(None) };
        let Some((server, name)) =
            address.trim_end_matches('/').rsplit_once('/').filter(|(server, _)| is_address(server))
        else {
            let cause =
                format!("{} does not hold the address of a topic", Self::file(env)?.display());
            bail!(Problem::new(cause, "remove it, and run `tenter phone`"));
        };
        Self::at(env, server, name.to_owned()).map(Some)
    }

    pub fn save(&self, env: &Env) -> Result<()> {
        files::write_private(&Self::file(env)?, format!("{}\n", self.address()).as_bytes())
    }

    pub fn address(&self) -> String {
        format!("{}/{}", self.server, self.name)
    }

    fn answers_address(&self) -> String {
        format!("{}-answers", self.address())
    }

    /// The options go in on stdin, since other users can see arguments.
    fn curl(&self, flags: &[&str], options: &[(&str, &str)]) -> Result<Child> {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--show-error", "--globoff", "--config", "-"]).args(flags);
        let started =
            curl.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut curl = started
            .map_err(|error| Problem::new(format!("cannot start curl: {error}"), "install it"))?;
        let login = self.token.as_ref().map(|token| format!("Authorization: Bearer {token}"));
        let mut config = curl.stdin.take().context("curl has no stdin")?;
        for (name, value) in
            options.iter().copied().chain(login.as_deref().map(|login| ("header", login)))
        {
            writeln!(config, "{name} = \"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))?;
        }
        Ok(curl)
    }

    /// Returns the server's time.
    pub fn publish(&self, title: &str, body: &str, buttons: &[Value]) -> Result<u64> {
        let message = json!({
            "topic": self.name,
            "title": text::printable(title),
            "message": text::printable(if body.is_empty() { title } else { body }),
            "priority": if buttons.is_empty() { 3 } else { 4 },
            "actions": buttons,
        });
        let mut writer = self.secrets.writer().keeping_whole("topic url");
        serde_json::to_writer(&mut writer, &message)?;
        self.post(&writer.finish())
    }

    fn post(&self, message: &Hidden<Vec<u8>>) -> Result<u64> {
        let options = [("url", &*self.server), ("data-binary", &*text::decode(message))];
        let output =
            self.curl(&["--max-time", "15", "--retry", "2"], &options)?.wait_with_output()?;
        // Each try prints a line.
        let last_line = |bytes| text::decode(bytes).lines().last().map(str::to_owned);
        let receipt: Value =
            last_line(&output.stdout).and_then(|line| line.parse().ok()).unwrap_or_default();
        if let Some(time) = receipt["time"].as_u64() {
            return Ok(time);
        }
        let said = last_line(&output.stderr);
        let said =
            receipt["error"].as_str().or(said.as_deref()).unwrap_or("it is not an ntfy server");
        let hint = match (receipt["code"].as_u64(), receipt["http"].as_u64()) {
            (Some(DAILY_LIMIT), _) => {
                "wait until midnight UTC, use a server of your own, or raise `shortest_turn` under \
                 [alerts]; ntfy.sh takes 250 messages a day from one address"
            }
            (_, Some(429)) => "wait a minute; the server limits how fast one address may send",
            (_, Some(401 | 403)) => "put an access token for it in ~/.config/tenter/phone-token",
            _ => "check the address, and any proxy on the way",
        };
        let cause =
            format!("{} did not take the message: {}", self.server, text::one_line(said, 200));
        bail!(Problem::new(cause, hint))
    }

    /// Sends an alert. For a request it then waits for a button, as long as the request is open.
    pub fn send(&self, env: &Env, alert: &Alert) -> Result<()> {
        let Some(request) = &alert.request else {
            return self.publish(&alert.title, &alert.body, &[]).map(drop);
        };
        let (code, store) = (random_word()?, Store::open(env)?);
        let (body, buttons) = request.as_notification(MAX_CALL_BYTES, MAX_CALL_LINES);
        let url = self.answers_address();
        let button = |(label, words): &(String, String)| {
            let body = format!("{code} {words}");
            json!({"action": "http", "label": label, "url": url, "body": body, "clear": true})
        };
        let buttons: Vec<Value> = buttons.iter().map(button).collect();
        let mut rows = buttons.chunks(BUTTONS_A_MESSAGE);
        let since = self.publish(&alert.title, &body, rows.next().unwrap_or_default())?;
        rows.try_for_each(|more| self.publish(&alert.title, &body, more).map(drop))?;
        let (record, _) = match answer::find(&store, &request.id) {
            Ok(found) if !buttons.is_empty() => found,
            _ => return Ok(()),
        };
        let is_open = || {
            store
                .get(&record.id)
                .is_some_and(|record| record.session.requests().any(|open| open.id() == request.id))
        };
        let Some(words) = self.listen(&code, since, &is_open)? else { return Ok(()) };
        let answer = || {
            caller::permit(env, "tenter answer")?;
            answer::answer(env, &request.id, &words).map(drop)
        };
        answer().inspect_err(|error| {
            let _ =
                self.publish("Tenter could not answer", &Problem::of(error, "").sentence(), &[]);
        })
    }

    /// The words of the first message with `code`.
    fn listen(&self, code: &str, since: u64, is_open: &dyn Fn() -> bool) -> Result<Option<String>> {
        let (address, mut pause) =
            (format!("{}/json?since={since}", self.answers_address()), LOOK_EVERY);
        while is_open() {
            let mut curl = self.curl(&["--fail", "--no-buffer"], &[("url", &address)])?;
            // A bound on what a server can make this process keep. The connection is then made
            // anew.
            let lines = login::lines_of(curl.stdout.take().map(|stream| stream.take(16 << 20)));
            let (mut words, mut heard) = (None, Instant::now());
            while words.is_none() && is_open() && heard.elapsed() < SILENCE {
                match lines.recv_timeout(LOOK_EVERY) {
                    Ok(line) => {
                        (words, heard, pause) =
                            (words_with_code(&line, code), Instant::now(), LOOK_EVERY);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            let _ = curl.kill().and_then(|()| curl.wait());
            if words.is_some() {
                return Ok(words);
            }
            crate::os::wait::until(pause, LOOK_EVERY, || (!is_open()).then_some(()));
            pause = (pause * 2).min(SLOWEST_RETRY);
        }
        Ok(None)
    }
}

/// What follows `code` in a line of the server's stream.
pub fn words_with_code(line: &str, code: &str) -> Option<String> {
    let line: Value = serde_json::from_str(line).ok()?;
    let (given, words) = line["message"].as_str()?.split_once(' ')?;
    (given == code).then(|| words.to_owned())
}
