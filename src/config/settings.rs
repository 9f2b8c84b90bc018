//! `config.toml`. A mistake in it is named, and never switches a gate off.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use itertools::Itertools;
use jiff::{Span, SpanRelativeTo};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use smart_default::SmartDefault;
use strum::IntoEnumIterator;

use super::{Env, Link};
use crate::event::State;
use crate::os::files;
use crate::problem::Problem;
use crate::text::{decode, one_line};

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether hooks and `notify` speak about status.
    #[default(true)]
    pub reports: bool,
    pub alerts: AlertSettings,
    pub requests: RequestSettings,
    pub history: HistorySettings,
    /// Other machines whose sessions are shown.
    pub hosts: Vec<Link>,
}

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlertSettings {
    #[default(State::iter().filter(|state| state.is_news()).collect())]
    pub reasons: Vec<State>,
    /// How long a stop must last before the user is told.
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_secs(1))]
    pub delay: Duration,
    /// A turn that finishes sooner raises no alert.
    #[serde(deserialize_with = "duration")]
    pub shortest_turn: Duration,
    /// A request that is open for this long gets one more alert. Zero means never.
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_mins(2))]
    pub remind_after: Duration,
    /// A pane in view counts as watched for this long after the user's last key.
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_secs(30))]
    pub away_after: Duration,
    pub channel: Channel,
}

/// For a gate's `ask` where the agent has no dialog for it.
#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RequestSettings {
    /// How long the call waits before it is blocked.
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_mins(10))]
    pub timeout: Duration,
    /// Whether it also waits in a run without a UI.
    pub headless: bool,
}

/// The bounds of the history. Checkpoints have the same.
#[derive(Debug, Clone, Copy, PartialEq, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistorySettings {
    /// Zero switches the history off.
    #[serde(deserialize_with = "keep")]
    #[default(Duration::from_hours(30 * 24))]
    pub keep: Duration,
    #[serde(deserialize_with = "size")]
    #[default(ByteSize::mib(256))]
    pub max_size: ByteSize,
    /// Whether a checkpoint is taken at each prompt.
    #[default(true)]
    pub checkpoints: bool,
    /// They could not be read, so nothing is added and nothing is deleted.
    #[serde(skip)]
    pub is_unknown: bool,
}

impl HistorySettings {
    /// These apply despite a mistake elsewhere in the file. The defaults never stand in for what
    /// cannot be read, since they could keep what the user forbids, or delete what the user wants
    /// kept.
    pub fn load(env: &Env) -> Self {
        #[derive(Deserialize)]
        struct Table {
            history: Option<HistorySettings>,
        }
        let unknown = Self {
            keep: Duration::MAX,
            max_size: ByteSize(u64::MAX),
            checkpoints: false,
            is_unknown: true,
        };
        let Ok((path, bytes)) = read(env) else { return unknown };
        let text = decode(&bytes).to_lowercase();
        let may_speak_of_them =
            ["history", "keep", "max_size", "checkpoints"].iter().any(|word| text.contains(word));
        match parse_toml(&path, &bytes) {
            _ if !may_speak_of_them => Self::default(),
            Ok(Table { history: Some(history) }) => history,
            _ => parse_toml(&path, &bytes).map_or(unknown, |all: Settings| all.history),
        }
    }

    /// Whether no new event may be kept.
    pub fn is_off(&self) -> bool {
        self.keep.is_zero() || self.is_unknown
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

impl Settings {
    pub fn load(env: &Env) -> Result<Self, Problem> {
        let (path, bytes) = read(env)?;
        if bytes.is_empty() { Ok(Self::default()) } else { parse_toml(&path, &bytes) }
    }
}

/// A file that is not there is empty.
fn read(env: &Env) -> Result<(PathBuf, Vec<u8>), Problem> {
    let Ok(folder) = env.config_dir() else { return Ok(Default::default()) };
    let path = folder.join("config.toml");
    let bytes = read_if_present(&path, 1 << 20)?;
    Ok((path, bytes.unwrap_or_default()))
}

/// Reads a file that the user keeps.
pub fn read_if_present(path: &Path, limit: u64) -> Result<Option<Vec<u8>>, Problem> {
    files::if_present(files::read_regular(path, limit)).map_err(|error| {
        Problem::new(format!("cannot read {}: {error}", path.display()), "make it a readable file")
    })
}

/// Reads one of Tenter's own TOML files. An error names the file and the line.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, Problem> {
    let mistake = |at: usize, cause: &str| {
        let before = String::from_utf8_lossy(&bytes[..at.min(bytes.len())]);
        let (line, start) = (before.split('\n').count(), before.rsplit('\n').next());
        // The mistake is in a value if it comes right after the `=`.
        let name = start.and_then(|it| it.trim_end().strip_suffix('=')?.split_whitespace().last());
        let setting = name.map(|name| format!("`{}`: ", one_line(name, 60))).unwrap_or_default();
        let cause = format!("{}:{line}: {setting}{}", path.display(), cause.trim());
        Problem::new(cause, "correct that line; until then the file is ignored")
    };
    let text = str::from_utf8(bytes)
        .map_err(|error| mistake(error.valid_up_to(), "the text is not UTF-8"))?;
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

/// A setting's text, which is refused if it is a number without a unit. Zero needs none.
fn with_unit<'de, D: Deserializer<'de>>(
    deserializer: D,
    examples: &str,
) -> Result<String, D::Error> {
    let text = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    let number = text.trim();
    if number.parse::<f64>().is_ok_and(|number| number != 0.0) {
        let examples = examples.split(',').map(|unit| format!("\"{number}{unit}\"")).join(" or ");
        return Err(D::Error::custom(format!("{number} has no unit; write it like {examples}")));
    }
    Ok(text)
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    parse_duration(&with_unit(deserializer, "s,m")?).map_err(D::Error::custom)
}

fn keep<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = with_unit(deserializer, "d,h")?;
    // Read as minutes, months would wipe the history.
    if let Some(number) =
        text.trim().strip_suffix(['m', 'M']).and_then(|number| number.trim().parse::<u16>().ok())
    {
        let days = u32::from(number) * 30;
        let words =
            format!("{text:?} could be minutes or months; write \"{number}min\" or \"{days}d\"");
        return if number == 0 { Ok(Duration::ZERO) } else { Err(D::Error::custom(words)) };
    }
    parse_duration(&text).map_err(D::Error::custom)
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ByteSize, D::Error> {
    let text = with_unit(deserializer, " MiB, B")?;
    text.parse()
        .map_err(|_| D::Error::custom(format!("{text:?} is not a size; write it like \"256 MiB\"")))
}
