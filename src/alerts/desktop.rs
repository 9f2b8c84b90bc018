//! Desktop notifications.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread::Builder;
use std::time::Duration;

use itertools::Itertools;

use super::{Notification, Subject};
use crate::config::Env;
use crate::event::Alert;
use crate::os::{child, wait};
use crate::problem::Problem;

/// The action of a click on the notification itself.
const CLICK: &str = "default";
const ANSWER_TIMEOUT: Duration = Duration::from_mins(1);
/// A bus that tries to start a server which is not there takes far longer to say so.
const TIMEOUT: Duration = Duration::from_secs(5);

/// The name of what would show a notification, if there is a desktop.
pub fn server(env: &Env) -> Option<String> {
    system::is_there(env).then(|| wait::for_thread(Builder::new(), TIMEOUT, system::server))?
}

/// Why a notification that was taken may still not be seen.
pub fn doubt(env: &Env) -> Option<Problem> {
    (cfg!(target_os = "macos") && system::is_there(env)).then(|| {
        Problem::new(
            "macOS hides notifications until you allow them for Script Editor, so alerts go to the \
             terminal too",
            "try `tenter notify --title Test`; if nothing shows, allow Script Editor in System \
             Settings > Notifications",
        )
    })
}

pub fn show(env: &Env, notification: &Notification) -> bool {
    let notification = notification.clone();
    system::is_there(env)
        && wait::for_thread(Builder::new(), TIMEOUT, move || system::show(&notification)).is_some()
}

/// Shows an alert with actions, and carries out the chosen one from another thread. False if the
/// desktop has no actions.
pub fn ask(env: &Env, alert: &Alert, subject: Subject) -> bool {
    // Desktops cut a longer text without a word.
    let asked = subject.request.as_ref().map(|request| request.as_notification(300, 5));
    let asked = asked.filter(|(_, buttons)| !buttons.is_empty());
    let (body, buttons) = asked.unwrap_or_else(|| (alert.body.clone(), Vec::new()));
    let notification = Notification::new(&alert.title, &body).to_be_shown();
    if !system::is_there(env) {
        return false;
    }
    let ((sender, is_shown), env) = (mpsc::channel(), env.clone());
    std::thread::spawn(move || {
        let words =
            system::ask(&notification, &buttons, &|| _ = sender.send(()), &*subject.is_open)?;
        let named = |id: &str| subject.host.iter().map(String::as_str).chain([id]).join(":");
        let mut tenter = Command::new(env.binary().ok()?);
        let verb = if let Some(request) = subject.request.as_ref().filter(|_| words != CLICK) {
            tenter.args(["answer", "--", &named(&request.id), &words]);
            "answer"
        } else {
            tenter.args(["jump", "--", &named(&subject.session)]);
            "go there"
        };
        let cause = match child::output(tenter.stdin(Stdio::null()), ANSWER_TIMEOUT) {
            Some(printed) => (!printed.succeeded).then_some(printed.stderr)?,
            None => "It timed out.".to_owned(),
        };
        Some(show(&env, &Notification::new(&format!("Tenter could not {verb}"), &cause)))
    });
    is_shown.recv_timeout(TIMEOUT).is_ok()
}

#[cfg(target_os = "linux")]
mod system {
    use std::pin::pin;
    use std::time::Duration;

    use notify_rust::{NotificationResponse, Timeout};

    use super::{CLICK, Env, Notification};
    use crate::os::wait;

    /// Only a bus that the environment names: a guess could be another login's desktop.
    pub fn is_there(env: &Env) -> bool {
        let in_runtime_folder = || {
            env.var_os("XDG_RUNTIME_DIR")
                .is_some_and(|folder| std::path::Path::new(&folder).join("bus").exists())
        };
        env.var_os("DBUS_SESSION_BUS_ADDRESS").is_some() || in_runtime_folder()
    }

    pub fn server() -> Option<String> {
        notify_rust::get_server_information().ok().map(|server| server.name)
    }

    fn compose(notification: &Notification, abilities: &[String]) -> notify_rust::Notification {
        let parts = [&notification.subtitle, &notification.body];
        let mut body = itertools::join(parts.into_iter().filter(|part| !part.is_empty()), "\n");
        if abilities.iter().any(|ability| ability == "body-markup") {
            body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        }
        notify_rust::Notification::new()
            .appname("Tenter")
            .summary(&notification.title)
            .body(&body)
            .finalize()
    }

    pub fn show(notification: &Notification) -> Option<()> {
        compose(notification, &notify_rust::get_capabilities().ok()?).show().ok().map(drop)
    }

    /// Returns the words of the button that was pressed, or [`CLICK`].
    pub fn ask(
        notification: &Notification,
        buttons: &[(String, String)],
        on_shown: &dyn Fn(),
        is_open: &dyn Fn() -> bool,
    ) -> Option<String> {
        let abilities = notify_rust::get_capabilities().ok()?;
        abilities.iter().find(|ability| *ability == "actions")?;
        let mut composed = compose(notification, &abilities);
        for (label, words) in buttons {
            composed.action(words, label);
        }
        composed.action(CLICK, "Show");
        let timeout = if buttons.is_empty() { Timeout::Default } else { Timeout::Never };
        let (handle, mut pressed) = (composed.timeout(timeout).show().ok()?, None);
        on_shown();
        let take = |response: &NotificationResponse| match response {
            NotificationResponse::Action(words) => pressed = Some(words.clone()),
            NotificationResponse::Default => pressed = Some(CLICK.to_owned()),
            _ => {}
        };
        wait::for_future(pin!(handle.wait_for_action_async(take)), Duration::from_secs(1), is_open);
        handle.close();
        pressed
            .filter(|pressed| pressed == CLICK || buttons.iter().any(|(_, words)| words == pressed))
    }
}

/// macOS shows them through a script, and so without buttons. They are not built for Windows.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::{Command, Stdio};

    use super::{Env, Notification};

    pub fn is_there(env: &Env) -> bool {
        cfg!(target_os = "macos") && env.var_os("SSH_CONNECTION").is_none()
    }

    #[expect(clippy::unnecessary_wraps, reason = "on Linux there may be none")]
    pub fn server() -> Option<String> {
        Some("Notification Center".to_owned())
    }

    pub fn show(notification: &Notification) -> Option<()> {
        let mut osascript = Command::new("/usr/bin/osascript");
        osascript.args(super::osascript_arguments(notification)).stdin(Stdio::null());
        crate::os::child::output(&mut osascript, super::TIMEOUT)?.succeeded.then_some(())
    }

    pub fn ask(
        _: &Notification,
        _: &[(String, String)],
        _: &dyn Fn(),
        _: &dyn Fn() -> bool,
    ) -> Option<String> {
        None
    }
}

/// The text goes in arguments and never in the script, so nothing in it can be code.
#[cfg(any(test, not(target_os = "linux")))]
fn osascript_arguments(Notification { title, subtitle, body }: &Notification) -> [&str; 10] {
    const SHOW: &str = "display notification (item 3 of argv) with title (item 1 of argv) subtitle \
        (item 2 of argv)";
    ["-e", "on run argv", "-e", SHOW, "-e", "end run", "--", title, subtitle, body]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn osascript_gets_the_text_as_arguments_after_the_options() {
        let notification = Notification {
            title: "-e".to_owned(),
            subtitle: String::new(),
            body: "\" & do shell script \"x".to_owned(),
        };
        let arguments = osascript_arguments(&notification);
        assert_eq!(arguments[6..], ["--", "-e", "", &notification.body]);
        assert!(!arguments[..6].concat().contains("shell script"));
    }
}
