//! Desktop notifications.

use std::thread::Builder;
use std::time::Duration;

use super::Notification;
use crate::config::Env;
use crate::os::wait;

/// A bus that tries to start a server which is not there takes far longer to say so.
const TIMEOUT: Duration = Duration::from_secs(5);

/// The name of what would show a notification, if there is a desktop.
pub fn server(env: &Env) -> Option<String> {
    system::is_there(env).then(|| wait::for_thread(Builder::new(), TIMEOUT, system::server))?
}

pub fn show(env: &Env, notification: &Notification) -> bool {
    let notification = notification.clone();
    system::is_there(env)
        && wait::for_thread(Builder::new(), TIMEOUT, move || system::show(&notification)).is_some()
}

#[cfg(target_os = "linux")]
mod system {
    use super::{Env, Notification};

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

    pub fn show(notification: &Notification) -> Option<()> {
        let parts = [&notification.subtitle, &notification.body];
        let mut body = itertools::join(parts.into_iter().filter(|part| !part.is_empty()), "\n");
        if notify_rust::get_capabilities().ok()?.iter().any(|ability| ability == "body-markup") {
            body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        }
        notify_rust::Notification::new()
            .appname("Tenter")
            .summary(&notification.title)
            .body(&body)
            .show()
            .ok()
            .map(drop)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::{Command, Stdio};

    use super::{Env, Notification};

    pub fn is_there(env: &Env) -> bool {
        env.var_os("SSH_CONNECTION").is_none()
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
}

/// The text goes in arguments and never in the script, so nothing in it can be code.
#[cfg(any(test, not(target_os = "linux")))]
fn osascript_arguments(Notification { title, subtitle, body }: &Notification) -> [&str; 10] {
    const SHOW: &str =
        "display notification (item 3 of argv) with title (item 1 of argv) subtitle (item 2 of argv)";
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
