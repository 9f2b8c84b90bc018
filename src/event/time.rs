use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A point in time, in milliseconds since 1970. It prints as UTC, to the second.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    pub const NEVER: Self = Self(i64::MAX);

    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    /// How long ago `earlier` was. After a clock was set back it counts as long ago, so that
    /// nothing waits for the clock to catch up.
    pub fn since(self, earlier: Self) -> Duration {
        const RACE: i64 = 5_000;
        match self.0.saturating_sub(earlier.0) {
            gap if (-RACE..0).contains(&gap) => Duration::ZERO,
            gap => Duration::from_millis(gap.unsigned_abs()),
        }
    }

    /// How far off it is, unless it never comes.
    pub fn time_left(self) -> Option<Duration> {
        (self != Self::NEVER).then(|| self.since(Self::now()))
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.parse::<jiff::Timestamp>().ok().map(|stamp| Self(stamp.as_millisecond()))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", jiff::Timestamp::from_second(self.0.div_euclid(1000)).unwrap_or_default())
    }
}
