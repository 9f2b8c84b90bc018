use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

/// A point in time, in milliseconds since 1970. It prints as UTC, to the second.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    pub const NEVER: Self = Self(i64::MAX);

    pub fn now() -> Self {
        Self(Timestamp::now().as_millisecond())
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

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)))
    }

    /// In the user's time zone.
    pub fn local(self) -> ZonedDateTime {
        static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
        Timestamp::from_millisecond(self.0).unwrap_or_default().to_zoned_datetime(ZONE.clone())
    }

    /// From the last midnight to the next, in the user's time zone.
    pub fn day(self) -> Range<Self> {
        let local = self.local();
        let time = |midnight: ZonedDateTime| Self(midnight.timestamp().as_millisecond());
        let next = local.tomorrow().and_then(|next| next.start_of_day()).map(time);
        // A time beyond the calendar's end has no next day.
        let end = next.ok().filter(|end| *end > self).unwrap_or(Self::NEVER);
        local.start_of_day().map_or(self, time)..end
    }

    /// Such as `2026-02-10 20:12:59`, in the user's time zone.
    pub fn local_text(self) -> String {
        let local = self.local();
        format!("{} {:.0}", local.date(), local.time())
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.parse::<Timestamp>().ok().map(|stamp| Self(stamp.as_millisecond()))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Timestamp::from_second(self.0.div_euclid(1000)).unwrap_or_default())
    }
}
