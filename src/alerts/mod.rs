//! Tells the user: on the desktop, else in tmux or the terminal.

mod desktop;
mod terminal;

use std::path::PathBuf;

use crate::config::{Channel, Env};
use crate::event::{Alert, State};
use crate::sensors::tmux::Tmux;
use crate::text;

pub use desktop::server as desktop_server;

const MAX_LINES: usize = 6;

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Message {
    pub title: String,
    pub subtitle: String,
    pub body: String,
}

/// Where an alert can go if there is no desktop.
#[derive(Debug, Default, Clone)]
pub struct Fallback {
    pub tmux: Vec<Tmux>,
    /// The terminals of sessions outside tmux.
    pub terminals: Vec<PathBuf>,
}

/// Such as "shop: claude needs permission".
pub fn headline(project: &str, agent: &str, state: State) -> String {
    let what = match state {
        State::Permission => "needs permission",
        State::Question => "has a question",
        State::Api => "hit an error",
        State::Lost => "died mid-turn",
        State::GaveUp => "gave up",
        State::Interrupted => "was interrupted",
        _ => "finished",
    };
    text::one_line(&format!("{project}: {agent} {what}"), 120)
}

impl Message {
    /// One message for a burst of alerts.
    pub fn merge(alerts: &[Alert]) -> Option<Self> {
        let line = |alert: &Alert| {
            text::one_line(
                &[alert.title.as_str(), &alert.body].join(if alert.body.is_empty() { "" } else { " - " }),
                120,
            )
        };
        match alerts {
            [] => None,
            [alert] => Some(Self { title: alert.title.clone(), body: alert.body.clone(), ..Self::default() }),
            many => {
                let more = many
                    .len()
                    .checked_sub(MAX_LINES)
                    .filter(|more| *more > 0)
                    .map(|more| format!("and {more} more"));
                let lines: Vec<String> = many.iter().take(MAX_LINES).map(line).chain(more).collect();
                Some(Self {
                    title: format!("{} agents need you", many.len()),
                    body: lines.join("\n"),
                    ..Self::default()
                })
            }
        }
    }

    fn as_line(&self) -> String {
        let parts = [&self.title, &self.subtitle, &self.body].into_iter().filter(|part| !part.is_empty());
        text::one_line(&parts.map(|part| part.replace('\n', "; ")).collect::<Vec<_>>().join(" - "), 300)
    }
}

/// Returns whether any channel took the message.
pub fn deliver(env: &Env, channel: Channel, message: &Message, fallback: &Fallback) -> bool {
    let clean = |words: &str| text::printable(&text::clip(words, 2000)).into_owned();
    let message = Message {
        title: clean(&message.title),
        subtitle: clean(&message.subtitle),
        body: clean(&message.body),
    };
    match channel {
        Channel::None => false,
        Channel::Auto if desktop::show(env, &message) => true,
        Channel::Auto | Channel::Terminal => terminal::show(&message.as_line(), fallback),
    }
}
