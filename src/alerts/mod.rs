//! Decides which stops to tell the user of, and tells: on the desktop, else in tmux or the
//! terminal.

mod desktop;
mod policy;
mod terminal;

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use crate::config::{Channel, Env};
use crate::event::{Alert, Request, State};
use crate::facts::secrets::Secrets;
use crate::os::tty;
use crate::store::Row;
use crate::terminal::tmux::Tmux;
use crate::text;

pub use desktop::{doubt as desktop_doubt, server as desktop_server};
pub use policy::{Policy, Stop, gets_reminder};

const MAX_LINES: usize = 6;

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Notification {
    pub title: String,
    pub subtitle: String,
    pub body: String,
}

/// What a notification acts on: a click goes to the session, and buttons answer its request.
#[derive(Clone)]
pub struct Subject {
    pub session: String,
    pub request: Option<Request>,
    /// Its machine, if that is another.
    pub host: Option<String>,
    /// The notification goes when this turns false.
    pub is_open: Arc<dyn Fn() -> bool + Send + Sync>,
}

/// Where an alert can go if there is no desktop.
#[derive(Debug, Default, Clone)]
pub struct Fallback {
    pub tmux: Vec<Tmux>,
    /// The terminals of sessions outside tmux.
    pub terminals: Vec<PathBuf>,
}

impl Fallback {
    /// The tmux server or the terminal that this process is in.
    pub fn own(env: &Env) -> Self {
        let tmux = Tmux::own(env);
        Self {
            terminals: tmux.is_none().then(|| tty::OWN.into()).into_iter().collect(),
            tmux: tmux.into_iter().collect(),
        }
    }
}

/// With a title such as "shop: claude needs permission".
pub fn describe(row: &Row, project: &str, branch: Option<String>) -> Alert {
    let what = match row.state() {
        State::Permission => "needs permission",
        State::Question => "has a question",
        State::Api => "hit an error",
        State::Lost => "died mid-turn",
        State::GaveUp => "gave up",
        State::Interrupted => "was interrupted",
        _ => "finished",
    };
    let agent = row.name().unwrap_or("an agent");
    Alert {
        title: text::one_line(&format!("{project}: {agent} {what}"), 120),
        body: row.detail.clone(),
        status: row.status,
        reason: row.state().reason(),
        host: row.host.clone(),
        branch,
        pane: row.pane.clone(),
        request: row.request.as_ref().map(|request| request.without_secrets().into()),
    }
}

/// The same for a session that has shown a sign of being unguarded.
pub fn describe_unguarded(row: &Row, project: &str, branch: Option<String>) -> Alert {
    let agent = row.name().unwrap_or("an agent");
    Alert {
        title: text::one_line(&format!("{project}: {agent} is unguarded"), 120),
        body: row.unguarded.clone().unwrap_or_default(),
        reason: Some("unguarded"),
        request: None,
        ..describe(row, project, branch)
    }
}

pub type Describe = fn(&Row, &str, Option<String>) -> Alert;

impl Notification {
    fn new(title: &str, body: &str) -> Self {
        Self { title: title.to_owned(), subtitle: String::new(), body: body.to_owned() }
    }

    /// One notification for a burst of alerts.
    fn merge(alerts: &[Alert]) -> Option<Self> {
        let line = |Alert { title, body, .. }: &Alert| {
            let dash = if body.is_empty() { "" } else { " - " };
            text::one_line(&format!("{title}{dash}{body}"), 120)
        };
        match alerts {
            [] => None,
            [alert] => Some(Self::new(&alert.title, &alert.body)),
            many => {
                let more = many.len().saturating_sub(MAX_LINES);
                let more = (more > 0).then(|| format!("and {more} more"));
                let lines = many.iter().take(MAX_LINES).map(line).chain(more).join("\n");
                Some(Self::new(&format!("{} agents need you", many.len()), &lines))
            }
        }
    }

    /// Channels pass it to other programs, as arguments too.
    fn to_be_shown(&self) -> Self {
        let secrets = Secrets::default();
        let [title, subtitle, body] = [&self.title, &self.subtitle, &self.body]
            .map(|words| text::printable(&text::clip(&secrets.hide(words), 2000)).into_owned());
        Self { title, subtitle, body }
    }

    fn as_line(&self) -> String {
        let parts =
            [&self.title, &self.subtitle, &self.body].into_iter().filter(|part| !part.is_empty());
        text::one_line(&parts.map(|part| part.replace('\n', "; ")).join(" - "), 300)
    }
}

/// A lone alert gets its actions, where the desktop has them.
pub fn deliver_alerts(
    env: &Env,
    channel: Channel,
    alerts: &[Alert],
    subject: Option<Subject>,
    fallback: &Fallback,
) {
    let with_buttons = match (alerts, subject) {
        ([alert], Some(subject)) if channel == Channel::Auto => desktop::ask(env, alert, subject),
        _ => false,
    };
    if let Some(notification) = Notification::merge(alerts).filter(|_| !with_buttons) {
        deliver(env, channel, &notification, fallback);
    }
}

/// Returns whether any channel took the notification.
pub fn deliver(
    env: &Env,
    channel: Channel,
    notification: &Notification,
    fallback: &Fallback,
) -> bool {
    let notification = notification.to_be_shown();
    let desktop = || desktop::show(env, &notification);
    let terminal = || terminal::show(&notification.as_line(), fallback);
    route(channel, desktop, desktop::doubt(env).is_none(), terminal)
}

/// `is_sure` says that the desktop shows what it takes.
fn route(
    channel: Channel,
    desktop: impl FnOnce() -> bool,
    is_sure: bool,
    terminal: impl FnOnce() -> bool,
) -> bool {
    match channel {
        Channel::None => false,
        Channel::Terminal => terminal(),
        Channel::Auto if is_sure => desktop() || terminal(),
        Channel::Auto => desktop() | terminal(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_terminal_is_told_too_where_the_desktop_may_drop_what_it_takes() {
        for is_sure in [true, false] {
            let mut is_told = false;
            assert!(route(
                Channel::Auto,
                || true,
                is_sure,
                || std::mem::replace(&mut is_told, true)
            ));
            assert_eq!(is_told, !is_sure);
        }
    }
}
