//! The user's tmux servers. Only what `list-panes` and `capture-pane` tell is read: no option is
//! needed, and the one `pipe-pane` that a pane has stays the user's.

use std::collections::HashMap;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::event::Time;
use crate::text;

/// A server that was stopped, or is very busy, must not hold up the others.
const PATIENCE: Duration = Duration::from_secs(3);
/// tmux refuses a command line over 16 KiB.
const CAPTURES_PER_CALL: usize = 100;
const PANE_FORMAT: &str = "#{pane_id} #{window_id} #{pane_pid} #{window_activity} \
    #{session_attached} #{window_active} #{pane_active} #{window_zoomed_flag} #{pane_title}";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PaneInfo {
    pub id: String,
    pub window_id: String,
    /// Its first process, usually a shell.
    pub pid: u32,
    /// The last output in its window, to the second.
    pub activity: Time,
    /// An attached client shows it.
    pub visible: bool,
    pub title: String,
}

#[derive(Debug, Default)]
pub struct Snapshot {
    pub panes: Vec<PaneInfo>,
    pub screens: HashMap<String, String>,
}

#[derive(Debug, Clone)]
pub struct Tmux {
    program: PathBuf,
    pub socket: PathBuf,
}

/// The sockets in the user's own tmux folder, below `TMUX_TMPDIR` or `/tmp`.
pub fn sockets_below(base: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = base.join(format!("tmux-{}", rustix::process::getuid().as_raw()));
    std::fs::read_dir(crate::files::resolve(&folder))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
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

    /// Whether this user's server listens on the socket. Cheaper than starting a client.
    pub fn is_up(&self) -> bool {
        let is_own = self.socket.metadata().is_ok_and(|meta| {
            meta.file_type().is_socket() && meta.uid() == rustix::process::getuid().as_raw()
        });
        is_own && std::os::unix::net::UnixStream::connect(&self.socket).is_ok()
    }

    /// Runs commands, separated by `;`. Returns what they printed, and whether all succeeded.
    pub fn run(&self, args: &[&str]) -> Option<(String, bool)> {
        let mut command = Command::new(&self.program);
        command.args(["-u", "-S"]).arg(&self.socket).args(args).current_dir("/");
        let mut client =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let printed = client.stdout.take().and_then(|pipe| read_within(&pipe, PATIENCE));
        if printed.is_none() {
            let _ = client.kill();
        }
        let succeeded = client.wait().is_ok_and(|status| status.success());
        Some((String::from_utf8_lossy(&printed?).into_owned(), succeeded))
    }

    /// All panes, and the screens of `wanted`, in one call. `None` if the server does not answer.
    pub fn snapshot(&self, wanted: &[&str]) -> Option<Snapshot> {
        let (first, rest) = wanted.split_at(wanted.len().min(CAPTURES_PER_CALL));
        let (listing, mut screens) = self.capture_after(&["list-panes", "-a", "-F", PANE_FORMAT], first)?;
        let mut panes: Vec<PaneInfo> = Vec::new();
        for pane in listing.lines().filter_map(parse_pane) {
            // A window that is linked into several sessions is listed for each.
            match panes.iter_mut().find(|known| known.id == pane.id) {
                Some(known) => known.visible |= pane.visible,
                None => panes.push(pane),
            }
        }
        screens.extend(self.capture(rest));
        (!panes.is_empty()).then_some(Snapshot { panes, screens })
    }

    pub fn capture(&self, panes: &[&str]) -> HashMap<String, String> {
        panes
            .chunks(CAPTURES_PER_CALL)
            .filter_map(|chunk| self.capture_after(&[], chunk))
            .flat_map(|(_, screens)| screens)
            .collect()
    }

    fn capture_after(&self, lead: &[&str], panes: &[&str]) -> Option<(String, HashMap<String, String>)> {
        // No screen can show this line ahead of time.
        let mark =
            format!("tenter-{:x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0));
        let mut args = lead.to_vec();
        for pane in panes {
            args.extend((!args.is_empty()).then_some(";"));
            args.extend(["display-message", "-p", &mark, ";", "capture-pane", "-p", "-t", pane]);
        }
        let (printed, _) = self.run(&args)?;
        let separator = format!("{mark}\n");
        let mut parts = printed.split(&separator).map(str::to_owned);
        let listing = parts.next().unwrap_or_default();
        // A pane that has just closed ends the call early, with nothing printed for it.
        Some((
            listing,
            panes
                .iter()
                .map(|pane| (*pane).to_owned())
                .zip(parts)
                .filter(|(_, screen)| !screen.is_empty())
                .collect(),
        ))
    }

    /// The terminal of a pane.
    pub fn tty_of(&self, pane: &str) -> Option<PathBuf> {
        let (printed, _) = self.run(&["display-message", "-p", "-t", pane, "#{pane_tty}"])?;
        Some(printed.trim_end().into())
    }

    /// The terminals of the attached clients.
    pub fn clients(&self) -> Vec<String> {
        let (printed, _) = self.run(&["list-clients", "-F", "#{client_tty}"]).unwrap_or_default();
        printed.lines().filter(|tty| tty.starts_with("/dev/")).map(str::to_owned).collect()
    }

    pub fn show_message(&self, client: &str, words: &str) -> bool {
        self.run(&["display-message", "-d", "5000", "-c", client, "--", &literal(words)])
            .is_some_and(|(_, succeeded)| succeeded)
    }
}

fn parse_pane(line: &str) -> Option<PaneInfo> {
    let [id, window_id, pid, activity, attached, window, active, zoomed, title] =
        line.splitn(9, ' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(PaneInfo {
        id: id.starts_with('%').then(|| id.to_owned())?,
        window_id: window_id.to_owned(),
        pid: pid.parse().ok()?,
        activity: Time(activity.parse::<i64>().ok()?.checked_mul(1000)?),
        visible: attached != "0" && window == "1" && (active == "1" || zoomed != "1"),
        title: title.to_owned(),
    })
}

fn read_within(pipe: &impl std::os::fd::AsFd, patience: Duration) -> Option<Vec<u8>> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let (mut bytes, limit) = (Vec::new(), Timespec::try_from(patience).ok()?);
    loop {
        bytes.reserve(16 << 10);
        let ready =
            rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&limit))).ok()?;
        if ready == 0 {
            return None;
        }
        if rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut bytes)).ok()? == 0 {
            return Some(bytes);
        }
    }
}
