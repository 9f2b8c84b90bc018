//! `config.toml`. A mistake in it is named, and never switches a gate off.

use std::path::Path;
use std::time::Duration;

use bytesize::ByteSize;
use jiff::{Span, SpanRelativeTo};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use strum::IntoEnumIterator;

use super::Env;
use crate::event::State;
use crate::os::files;
use crate::problem::Problem;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether hooks and `notify` speak about status.
    pub reports: bool,
    pub alerts: AlertSettings,
    pub requests: RequestSettings,
    pub history: HistorySettings,
    /// Other machines whose sessions are shown, by their names for `ssh`.
    pub hosts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlertSettings {
    pub reasons: Vec<State>,
    /// How long a stop must last before the user is told.
    #[serde(deserialize_with = "duration")]
    pub delay: Duration,
    /// A turn that finishes sooner raises no alert.
    #[serde(deserialize_with = "duration")]
    pub shortest_turn: Duration,
    /// A request that is open for this long gets one more alert. Zero means never.
    #[serde(deserialize_with = "duration")]
    pub remind_after: Duration,
    pub channel: Channel,
}

/// For a gate's `ask` where the agent has no dialog for it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RequestSettings {
    /// How long the call waits before it is blocked.
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    /// Whether it also waits in a run without a UI.
    pub headless: bool,
}

impl Default for RequestSettings {
    fn default() -> Self {
        Self { timeout: Duration::from_mins(10), headless: false }
    }
}

/// The bounds of the history. Checkpoints have the same.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistorySettings {
    /// Zero switches the history off.
    #[serde(deserialize_with = "duration")]
    pub keep: Duration,
    pub max_size: ByteSize,
}

impl Default for HistorySettings {
    fn default() -> Self {
        Self { keep: Duration::from_hours(30 * 24), max_size: ByteSize::mib(256) }
    }
}

impl HistorySettings {
    /// These hold despite a mistake elsewhere in the file. If they cannot be read at all there is no
    /// bound, since the defaults could delete what the user wants kept.
    pub fn load(env: &Env) -> Self {
        #[derive(Default, Deserialize)]
        struct Table {
            #[serde(default)]
            history: HistorySettings,
        }
        load(env)
            .map_or(Self { keep: Duration::MAX, max_size: ByteSize(u64::MAX) }, |table: Table| table.history)
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    /// The desktop, else the terminal or tmux.
    #[default]
    Auto,
    Terminal,
    None,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            reports: true,
            alerts: AlertSettings::default(),
            requests: RequestSettings::default(),
            history: HistorySettings::default(),
            hosts: Vec::new(),
        }
    }
}

impl Default for AlertSettings {
    fn default() -> Self {
        Self {
            reasons: State::iter().filter(|state| state.is_news()).collect(),
            delay: Duration::from_secs(1),
            shortest_turn: Duration::ZERO,
            remind_after: Duration::from_mins(2),
            channel: Channel::Auto,
        }
    }
}

impl Settings {
    pub fn load(env: &Env) -> Result<Self, Problem> {
        load(env)
    }
}

fn load<T: DeserializeOwned + Default>(env: &Env) -> Result<T, Problem> {
    let Ok(folder) = env.config_dir() else { return Ok(T::default()) };
    let path = folder.join("config.toml");
    match files::if_present(files::read_regular(&path, 1 << 20)) {
        Ok(None) => Ok(T::default()),
        Ok(Some(bytes)) => parse_toml(&path, &bytes),
        Err(error) => {
            Err(Problem::new(format!("cannot read {}: {error}", path.display()), "make it a readable file"))
        }
    }
}

/// Reads one of Tenter's own TOML files. An error names the file and the line.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, Problem> {
    let mistake = |at: usize, cause: &str| {
        let line = bytes[..at.min(bytes.len())].split(|byte| *byte == b'\n').count();
        Problem::new(
            format!("{}:{line}: {}", path.display(), cause.trim()),
            "mend that line; until then the file is ignored",
        )
    };
    let text =
        str::from_utf8(bytes).map_err(|error| mistake(error.valid_up_to(), "the text is not UTF-8"))?;
    toml_edit::de::from_str(text)
        .map_err(|error| mistake(error.span().map_or(0, |span| span.start), error.message()))
}

/// Reads `90`, `1.5s`, `250ms`, `10m`, `1h 30m` or `30d`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let parsed = if let Ok(seconds) = text.trim().parse::<f64>() {
        Duration::try_from_secs_f64(seconds).ok()
    } else {
        let exact = |span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours());
        text.trim().parse().and_then(exact).ok().and_then(|duration| duration.try_into().ok())
    };
    parsed.ok_or_else(|| format!("{text:?} is not a length of time; write it like 30s, 5m or 2h"))
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => parse_duration(&text),
        other => parse_duration(&other.to_string()),
    }
    .map_err(D::Error::custom)
}
