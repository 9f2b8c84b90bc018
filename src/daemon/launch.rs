//! Starting the daemon: one per state folder and host.

use std::ffi::OsString;
use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use crate::agents::rules::RuleBook;
use crate::config::Env;
use crate::problem::Problem;
use crate::{files, spawn, text};

/// All that the daemon, and the scripts of derived events, get of the starter's environment.
const KEPT: [&str; 14] = [
    "HOME",
    "PATH",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TMPDIR",
    "TMUX_TMPDIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "SSH_CONNECTION",
];
/// Tenter's variables that are about one script's call, not about the user's setup.
const PER_CALL: [&str; 14] = [
    "EVENT",
    "SESSION_ID",
    "CWD",
    "HOOKS_DIR",
    "AGENT",
    "STATE_DIR",
    "TOOL",
    "COMMAND",
    "PATHS",
    "VERDICT",
    "PAYLOAD",
    "REPLY",
    "CHAIN",
    "PANE_ID",
];

/// The daemon's files. Hosts that share a home cannot see each other's processes, so each has its own.
#[derive(Debug, Clone)]
pub struct Home {
    pub lock: PathBuf,
    pub socket: PathBuf,
    pub log: PathBuf,
}

impl Home {
    pub fn of(env: &Env) -> Result<Self, Problem> {
        let base = env.state_dir()?.join("daemon").join(text::digest(env.host().as_bytes(), 8));
        let [lock, socket, log] = ["lock", "sock", "log"].map(|ending| base.with_extension(ending));
        Ok(Self { lock, socket, log })
    }

    /// Three system calls, and no round trip.
    pub fn is_taken(&self) -> bool {
        File::open(&self.lock)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// `None` if another daemon holds it.
    pub(super) fn lock(&self) -> io::Result<Option<File>> {
        let file = files::open_private(&self.lock, OpenOptions::new().read(true).write(true))?;
        // Those who only check hold it shared, and for a moment.
        for _ in 0..200 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if self.is_taken() => break,
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
        Ok(None)
    }
}

/// Starts the daemon unless it runs or may not start by itself. Returns whether it may.
pub fn ensure(env: &Env) -> bool {
    let may = env.var("TENTER_DAEMON").as_deref() != Some("0");
    if may && Home::of(env).is_ok_and(|home| !home.is_taken()) {
        // Running and blocking never need the daemon, and `doctor` tells if it cannot start.
        let _ = start(env, super::LINGER);
    }
    may
}

pub fn start(env: &Env, linger: Duration) -> io::Result<()> {
    let rules = RuleBook::load(env);
    let is_kept = |(name, _): &(OsString, OsString)| {
        let name = name.to_string_lossy();
        KEPT.into_iter().chain(rules.variables()).any(|kept| kept == name)
            || name.starts_with("XDG_")
            || name.strip_prefix("TENTER_").is_some_and(|own| !PER_CALL.contains(&own))
    };
    let mut command = spawn::own_command()?;
    if let Ok(stable) = env.binary() {
        std::os::unix::process::CommandExt::arg0(&mut command, stable);
    }
    command.args(["daemon", "run", "--detached", "--linger", &linger.as_secs().to_string()]);
    spawn::detached(command.env_clear().envs(std::env::vars_os().filter(is_kept)).stdin(Stdio::null()))
}
