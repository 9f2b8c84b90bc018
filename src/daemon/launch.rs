//! Starts and stops the daemon: one per state folder and host.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};

use super::control::{self, Request, Response};
use crate::config::Env;
use crate::hooks::run::OCCASIONAL;
use crate::monitor::RuleBook;
use crate::os::process::Namespace;
use crate::os::{files, host, spawn, wait};
use crate::problem::Problem;
use crate::terminal::rules::Rules;
use crate::terminal::tmux;
use crate::text::{Names, lists};

/// One that was started by hand waits longer for its first session.
const FIRST_SESSION: Duration = Duration::from_mins(1);
const TIMEOUT: Duration = Duration::from_secs(40);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// All that the daemon, and the scripts of derived events, get of the starter's environment.
const KEPT: Names = "HOME PATH USER LOGNAME LANG LC_ALL LC_CTYPE TMPDIR TMUX_TMPDIR DISPLAY \
    WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS SSH_CONNECTION";
/// How curl, Node and Python reach the network: proxies and certificates. They count in any case.
const NETWORK: Names = "HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY \
    SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE \
    NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA OPENSSL_CONF CURL_HOME CURL_SSL_BACKEND";
/// The same as [`KEPT`] on Windows, where a name has no case.
const KEPT_ON_WINDOWS: Names = "PATH PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR TEMP TMP \
    USERNAME USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES PROGRAMDATA PSMODULEPATH";
/// With [`OCCASIONAL`], Tenter's variables that are about one script's call, not about the user's
/// setup.
const PER_CALL: Names =
    "EVENT SESSION_ID CWD HOOKS_DIR AGENT STATE_DIR PROJECT REHEARSAL PAYLOAD CHAIN PANE_ID SCRIPT";

/// The daemon's files. Hosts that share a home cannot see each other's processes, and neither can
/// sandboxes, so each has its own.
#[derive(Debug, Clone)]
pub struct DaemonFiles {
    pub lock: PathBuf,
    pub socket: PathBuf,
    pub log: PathBuf,
}

impl DaemonFiles {
    pub fn of(env: &Env) -> Result<Self, Problem> {
        Self::at(env, &env.host(), Namespace::own())
    }

    pub(super) fn at(env: &Env, host: &str, namespace: Namespace) -> Result<Self, Problem> {
        let base = env.state_dir()?.join("daemon").join(host::key(host, namespace));
        let [lock, socket, log] = ["lock", "sock", "log"].map(|ending| base.with_extension(ending));
        Ok(Self { lock, socket, log })
    }

    /// Three system calls, and no round trip.
    pub fn is_taken(&self) -> bool {
        File::open(&self.lock).is_ok_and(|file| {
            matches!(files::try_lock_shared(&file), Err(TryLockError::WouldBlock))
        })
    }

    /// `None` if another daemon has it.
    pub(super) fn lock(&self) -> io::Result<Option<File>> {
        let file = files::lock_file(&self.lock)?;
        // Those who only check take it shared, and for a moment.
        let attempt = || match files::try_lock(&file) {
            Err(TryLockError::WouldBlock) => self.is_taken().then_some(Ok(false)),
            result => Some(result.map(|()| true)),
        };
        let is_ours = wait::until(Duration::from_secs(1), POLL_INTERVAL, attempt).transpose()?;
        Ok((is_ours == Some(true)).then_some(file))
    }

    /// Where a daemon's own complaints go. Each start empties it.
    pub fn open_log(&self) -> io::Result<File> {
        files::create_private(&self.log)
    }
}

/// Starts the daemon unless it runs or may not start by itself. Returns whether it may.
pub fn ensure(env: &Env) -> bool {
    let may = env.var("TENTER_DAEMON").as_deref() != Some("0");
    if may && DaemonFiles::of(env).is_ok_and(|paths| !paths.is_taken()) {
        // Running and blocking never need the daemon, and `doctor` tells if it cannot start.
        let _ = spawn_daemon(env, super::LINGER);
    } else if may {
        tmux::Program::note(env);
    }
    may
}

fn spawn_daemon(env: &Env, linger: Duration) -> io::Result<()> {
    tmux::Program::forget(env);
    let rules = RuleBook::load(env);
    let is_kept = |(name, _): &(OsString, OsString)| {
        let name = name.to_string_lossy();
        let is_setup = |own| !lists(PER_CALL, own) && !lists(OCCASIONAL, &name);
        KEPT.split(' ').chain(rules.all.iter().filter_map(Rules::variable)).any(|kept| kept == name)
            || (cfg!(windows) && lists(KEPT_ON_WINDOWS, &name.to_uppercase()))
            || lists(NETWORK, &name.to_uppercase())
            || name.starts_with("XDG_")
            || name.strip_prefix("TENTER_").is_some_and(is_setup)
    };
    let mut command = spawn::own_command(env.binary().ok())?;
    command.args(["daemon", "run", "--detached", "--linger", &linger.as_secs().to_string()]);
    command.env_clear().envs(std::env::vars_os().filter(is_kept));
    spawn::detached(command.stdin(Stdio::null()))
}

/// Returns once it answers.
pub fn start(env: &Env) -> Result<Response> {
    let paths = DaemonFiles::of(env)?;
    if !paths.is_taken() {
        paths.open_log().with_context(|| format!("cannot write {}", paths.log.display()))?;
        spawn_daemon(env, FIRST_SESSION).context("cannot start the daemon")?;
    }
    tmux::Program::note(env);
    let complaint = || {
        std::fs::read_to_string(&paths.log).ok().filter(|log| !log.is_empty() && !paths.is_taken())
    };
    let outcome = wait::until(TIMEOUT, POLL_INTERVAL, || {
        let answer = control::ask(env, &Request::Watch { tmux: env.tmux_socket() }).ok();
        answer.map(Ok).or_else(|| complaint().map(Err))
    });
    let failed = |cause: String| {
        Problem::new(format!("the daemon did not start: {}", cause.trim()), "see `tenter doctor`")
    };
    Ok(outcome.unwrap_or_else(|| Err("it does not answer".to_owned())).map_err(failed)?)
}

/// Returns whether it was running.
pub fn stop(env: &Env) -> Result<bool> {
    let paths = DaemonFiles::of(env)?;
    let was_running = paths.is_taken();
    let has_stopped = || {
        if paths.is_taken() { control::ask(env, &Request::Stop).ok().and(None) } else { Some(()) }
    };
    let hint = format!("end the process that holds {}", paths.lock.display());
    wait::until(TIMEOUT, POLL_INTERVAL, has_stopped)
        .ok_or_else(|| Problem::new("the daemon does not stop", hint))?;
    Ok(was_running)
}
