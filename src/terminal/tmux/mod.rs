//! The user's tmux servers. Only what `list-panes` and `capture-pane` tell is read: no option is
//! needed, and the one `pipe-pane` that a pane has stays the user's.

mod pane;
mod program;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;

use crate::config::Env;
use crate::event::Time;
use crate::os::child::{self, Printed};
use crate::os::socket::{self, Listener};
use crate::os::{self, files};
use crate::text;

pub use pane::TmuxPane;
pub use program::Program;

/// A server that was stopped, or is very busy, must not delay the others.
pub const TIMEOUT: Duration = Duration::from_secs(3);
/// tmux refuses a command line over 16 KiB.
const CAPTURES_PER_CALL: usize = 100;
const PANE_FORMAT: &str = "#{pane_id} #{window_id} #{pane_pid} #{pane_tty} #{window_activity} \
    #{session_id} #{window_active} #{pane_active} #{window_zoomed_flag} #{pane_title}";
const CLIENT_FORMAT: &str = "client #{session_id} #{client_activity} #{client_flags}";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PaneInfo {
    pub id: String,
    pub window_id: String,
    /// Its first process, usually a shell.
    pub pid: u32,
    pub tty: PathBuf,
    /// The last output in its window, to the second.
    pub activity: Time,
    /// When the user last typed into a client that shows it and has the focus, to the second.
    pub watched: Option<Time>,
    pub title: String,
}

/// By the pane's id.
type Screens = HashMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tmux {
    program: PathBuf,
    pub socket: PathBuf,
}

/// The sockets in the folder that tmux keeps for this user.
pub fn sockets(env: &Env) -> impl Iterator<Item = PathBuf> + use<> {
    let base = PathBuf::from(env.var_os("TMUX_TMPDIR").unwrap_or_else(|| "/tmp".into()));
    files::paths_in(&files::resolve(&base.join(format!("tmux-{}", os::user_id()))))
}

/// Text that tmux shows as it is, wherever it expands formats, styles and times.
pub fn literal(words: &str) -> String {
    literal_value(words).replace('%', "%%")
}

/// The same for an option's value or a command's output, in which tmux expands no times.
pub fn literal_value(words: &str) -> String {
    let line = text::one_line(words, 400).replace("#[", "# [").replace('#', "##");
    // A final semicolon would end the command.
    if line.ends_with(';') { line + " " } else { line }
}

impl Tmux {
    pub fn new(program: &Path, socket: &Path) -> Self {
        Self { program: program.to_owned(), socket: socket.to_owned() }
    }

    /// The server that this process is in.
    pub fn own(env: &Env) -> Option<Self> {
        Some(Self { socket: env.tmux_socket()?, program: Program::new(env).path()? })
    }

    /// Cheaper than starting a client.
    pub fn listener(&self) -> Listener {
        socket::listener(&self.socket)
    }

    /// Runs commands, separated by `;`. `None` if the server does not answer.
    pub fn run(&self, args: &[&str]) -> Option<Printed> {
        let mut tmux = Command::new(&self.program);
        child::output(
            tmux.args(["-u", "-S"]).arg(&self.socket).args(args).stdin(Stdio::null()),
            TIMEOUT,
        )
    }

    /// What the commands print, if all succeed.
    pub fn ask(&self, args: &[&str]) -> io::Result<String> {
        let printed = self.run(args).ok_or_else(|| io::Error::other("tmux does not answer"))?;
        let gone = || io::Error::other("its tmux pane is gone");
        printed.succeeded.then_some(printed.stdout).ok_or_else(gone)
    }

    /// All panes, and the screens of `wanted`, in one call. `None` if the server does not answer.
    pub fn snapshot(&self, wanted: &[String]) -> Option<(Vec<PaneInfo>, Screens)> {
        let (first, rest) = wanted.split_at(wanted.len().min(CAPTURES_PER_CALL));
        let lists =
            ["list-clients", "-F", CLIENT_FORMAT, ";", "list-panes", "-a", "-F", PANE_FORMAT];
        let (listing, mut screens) = self.capture_after(&lists, first)?;
        let clients = listing.lines().filter_map(parse_client).into_grouping_map().max();
        let mut panes: Vec<PaneInfo> = Vec::new();
        for pane in listing.lines().filter_map(|line| parse_pane(line, &clients)) {
            // A window that is linked into several sessions is listed for each.
            match panes.iter_mut().find(|known| known.id == pane.id) {
                Some(known) => known.watched = known.watched.max(pane.watched),
                None => panes.push(pane),
            }
        }
        screens.extend(self.capture(rest));
        (!panes.is_empty()).then_some((panes, screens))
    }

    pub fn capture(&self, panes: &[String]) -> Screens {
        let calls = panes.chunks(CAPTURES_PER_CALL).filter_map(|it| self.capture_after(&[], it));
        calls.flat_map(|(_, screens)| screens).collect()
    }

    fn capture_after(&self, lead: &[&str], panes: &[String]) -> Option<(String, Screens)> {
        // No screen can show this line ahead of time.
        let mark = format!("tenter-{:x}", RandomState::new().hash_one(0));
        let mut args = lead.to_vec();
        for pane in panes {
            args.extend((!args.is_empty()).then_some(";"));
            args.extend(["display-message", "-p", &mark, ";", "capture-pane", "-p", "-t", pane]);
        }
        let printed = self.run(&args)?.stdout;
        let separator = format!("{mark}\n");
        let mut parts = printed.split(&separator).map(str::to_owned);
        let listing = parts.next().unwrap_or_default();
        // A pane that has just closed ends the call early, with nothing printed for it.
        let screens = panes.iter().cloned().zip(parts);
        Some((listing, screens.filter(|(_, screen)| !screen.is_empty()).collect()))
    }

    pub fn tty_of(&self, pane: &str) -> Option<PathBuf> {
        let printed = self.ask(&["display-message", "-p", "-t", pane, "#{pane_tty}"]).ok()?;
        Some(printed.trim_end().into())
    }

    /// The terminals of the attached clients.
    pub fn clients(&self) -> Vec<String> {
        let printed = self.ask(&["list-clients", "-F", "#{client_tty}"]).unwrap_or_default();
        printed.lines().filter(|tty| tty.starts_with("/dev/")).map(str::to_owned).collect()
    }

    pub fn show_message(&self, client: &str, words: &str) -> bool {
        let words = literal(words);
        let show = |to: &[&str]| {
            self.ask(&[&["display-message", "-d", "5000"], to, &["--", &words]].concat())
        };
        // tmux 3.2 refuses a client after `-c`. Without one, it picks the client that was used
        // last.
        show(&["-c", client]).or_else(|_| show(&[])).is_ok()
    }
}

fn parse_time(seconds: &str) -> Option<Time> {
    Some(Time(seconds.parse::<i64>().ok()?.checked_mul(1000)?))
}

/// Its session and its last key.
fn parse_client(line: &str) -> Option<(&str, Time)> {
    let [session, activity, flags] = line.strip_prefix("client ")?.split(' ').collect_array()?;
    flags.contains("focused").then_some((session, parse_time(activity)?))
}

fn parse_pane(line: &str, clients: &HashMap<&str, Time>) -> Option<PaneInfo> {
    let [id, window_id, pid, tty, activity, session, window, active, zoomed, title] =
        line.splitn(10, ' ').collect_array()?;
    Some(PaneInfo {
        id: id.starts_with('%').then(|| id.to_owned())?,
        window_id: window_id.to_owned(),
        pid: pid.parse().ok()?,
        tty: tty.into(),
        activity: parse_time(activity)?,
        watched: clients
            .get(session)
            .copied()
            .filter(|_| window == "1" && (active == "1" || zoomed != "1")),
        title: title.to_owned(),
    })
}
