//! Desktop notifications.

use std::sync::mpsc;
use std::time::Duration;

use super::Message;
use crate::config::Env;

/// A bus that tries to start a server which is not there takes far longer to say so.
const PATIENCE: Duration = Duration::from_secs(5);

fn within_patience<T: Send + 'static>(call: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(call()));
    receiver.recv_timeout(PATIENCE).ok().flatten()
}

/// The name of what would show a notification, if there is a desktop.
pub fn server(env: &Env) -> Option<String> {
    system::is_there(env).then(|| within_patience(system::server))?
}

pub fn show(env: &Env, message: &Message) -> bool {
    let message = message.clone();
    system::is_there(env) && within_patience(move || system::show(&message)).is_some()
}

#[cfg(target_os = "linux")]
mod system {
    use super::{Env, Message};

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

    pub fn show(message: &Message) -> Option<()> {
        let mut body = [&message.subtitle, &message.body]
            .into_iter()
            .filter(|part| !part.is_empty())
            .cloned()
            .collect::<Vec<_>>()
            .join("\n");
        if notify_rust::get_capabilities().ok()?.iter().any(|ability| ability == "body-markup") {
            body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        }
        notify_rust::Notification::new()
            .appname("Tenter")
            .summary(&message.title)
            .body(&body)
            .show()
            .ok()
            .map(drop)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::{Command, Stdio};

    use super::{Env, Message};

    pub fn is_there(env: &Env) -> bool {
        env.var_os("SSH_CONNECTION").is_none()
    }

    #[expect(clippy::unnecessary_wraps, reason = "on Linux there may be none")]
    pub fn server() -> Option<String> {
        Some("Notification Center".to_owned())
    }

    pub fn show(message: &Message) -> Option<()> {
        let mut osascript = Command::new("/usr/bin/osascript");
        osascript
            .args(super::osascript_arguments(message))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        osascript.status().ok()?.success().then_some(())
    }
}

/// The text goes in arguments and never in the script, so nothing in it can be code.
#[cfg(any(test, not(target_os = "linux")))]
fn osascript_arguments(message: &Message) -> [&str; 10] {
    const SHOW: &str =
        "display notification (item 3 of argv) with title (item 1 of argv) subtitle (item 2 of argv)";
    ["-e", "on run argv", "-e", SHOW, "-e", "end run", "--", &message.title, &message.subtitle, &message.body]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn osascript_gets_the_text_as_arguments_after_the_options() {
        let message = Message {
            title: "-e".to_owned(),
            subtitle: String::new(),
            body: "\" & do shell script \"x".to_owned(),
        };
        let arguments = osascript_arguments(&message);
        assert_eq!(arguments[6..], ["--", "-e", "", &message.body]);
        assert!(!arguments[..6].concat().contains("shell script"));
    }
}
