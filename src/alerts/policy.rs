//! Which stops get an alert, and when: after the delay, and a burst as one. It is the same for the
//! sessions of this machine and of others.

use std::time::{Duration, Instant};

use crate::config::AlertSettings;
use crate::event::State;

/// How long a due alert waits for other stops that are about to be due.
const GATHER: Duration = Duration::from_secs(1);
/// After an alert, the next ones gather for this long.
const QUIET: Duration = Duration::from_secs(2);

/// A stop that the user has neither seen nor been told of.
pub struct Stop {
    pub state: State,
    pub age: Duration,
    /// How long the turn took, if it finished.
    pub turn: Option<Duration>,
    pub is_muted: bool,
}

impl Stop {
    pub fn is_wanted(&self, settings: &AlertSettings) -> bool {
        let is_brief = self.turn.is_some_and(|turn| turn < settings.shortest_turn);
        settings.reasons.contains(&self.state) && !is_brief && !self.is_muted
    }
}

/// Whether a request in this state gets one more alert after `remind_after`.
pub fn gets_reminder(settings: &AlertSettings, state: State) -> bool {
    !settings.remind_after.is_zero() && settings.reasons.contains(&state)
}

#[derive(Default)]
pub struct Policy {
    last_alert: Option<Instant>,
}

impl Policy {
    /// Of the stops that are wanted, those to tell of now. Otherwise how long to wait.
    pub fn due<T>(
        &mut self,
        settings: &AlertSettings,
        stops: Vec<(T, Stop)>,
    ) -> Result<Vec<T>, Duration> {
        let ages = || stops.iter().map(|(_, stop)| stop.age);
        let Some((oldest, newest)) = ages().max().zip(ages().min()) else { return Ok(Vec::new()) };
        let (delay, latest) = (settings.delay, settings.delay.saturating_add(GATHER));
        let gathered = delay.saturating_sub(newest).min(latest.saturating_sub(oldest));
        let quiet = self.last_alert.map(|last| QUIET.saturating_sub(last.elapsed()));
        let wait = gathered.max(quiet.unwrap_or_default());
        if !wait.is_zero() {
            return Err(wait);
        }
        self.last_alert = Some(Instant::now());
        Ok(stops.into_iter().filter(|(_, stop)| stop.age >= delay).map(|(key, _)| key).collect())
    }
}
