use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Running,
    NeedsInput,
    Error,
    Done,
}

impl Status {
    pub const NAMES: [&str; 4] = ["running", "needs-input", "error", "done"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn parse(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

/// A status with its reason. Ordered by urgency, the most urgent first.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Permission,
    Question,
    Api,
    Lost,
    GaveUp,
    Finished,
    Interrupted,
    #[default]
    Ready,
    Checking,
    Working,
    Background,
    Ended,
}

impl State {
    pub fn status(self) -> Status {
        match self {
            Self::Working | Self::Checking | Self::Background => Status::Running,
            Self::Api | Self::Lost => Status::Error,
            Self::Ended => Status::Done,
            _ => Status::NeedsInput,
        }
    }

    pub fn reason(self) -> Option<&'static str> {
        (self != Self::Ended).then(|| self.into())
    }

    /// One character, which tells it from the others without colour.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Permission => "!",
            Self::Question => "?",
            Self::Api | Self::Lost | Self::GaveUp => "✗",
            Self::Finished => "✓",
            Self::Interrupted | Self::Ready => "○",
            Self::Checking | Self::Working | Self::Background => "▸",
            Self::Ended => "·",
        }
    }

    pub fn from_reason(reason: &str) -> Option<Self> {
        Self::iter().find(|state| state.reason() == Some(reason))
    }

    pub fn is_dialog(self) -> bool {
        matches!(self, Self::Permission | Self::Question)
    }

    pub fn is_running(self) -> bool {
        self.status() == Status::Running
    }

    /// The agent has fully stopped and would take a prompt.
    pub fn is_idle(self) -> bool {
        matches!(self, Self::Finished | Self::GaveUp | Self::Interrupted | Self::Ready | Self::Api)
    }

    pub fn is_over(self) -> bool {
        matches!(self, Self::Ended | Self::Lost)
    }

    /// A stop that the user did not cause, and so may not know of.
    pub fn is_news(self) -> bool {
        self <= Self::Finished
    }
}

/// Where a status came from. Ordered by strength, the strongest first.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Source {
    Hook,
    Notify,
    /// The protocol between an editor and the agent, under `tenter run`.
    Editor,
    /// An OSC 7501 report in the agent's output.
    Osc,
    /// A status file that the agent keeps.
    File,
    Title,
    Screen,
    #[default]
    Process,
}

impl Source {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// How an agent looks from outside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Look {
    Working,
    /// At its prompt, for no reason that shows.
    Idle,
    Finished,
    Interrupted,
    Error,
    Permission,
    Question,
}

impl Look {
    pub fn is_dialog(self) -> bool {
        matches!(self, Self::Permission | Self::Question)
    }
}

/// A positive match by one sensor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub look: Look,
    pub source: Source,
    pub detail: String,
    /// Since when the agent has looked like this without a break.
    pub since: Time,
    /// When what the sensor reads last changed in any way.
    pub drawn: Time,
    /// The screen is one that no turn can show.
    #[serde(skip)]
    pub no_turn: bool,
}
