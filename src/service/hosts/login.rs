//! Starts Tenter on another machine, by OpenSSH or by a command of the user's.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use itertools::{Itertools, chain};

use crate::config::{Env, Link};
use crate::os::process;
use crate::{json, text};

/// The line that ends what a login prints, on stdout and on stderr.
pub(super) const MARK: &str = "--tenter-starts-here--";
/// From this exit code on, it is not Tenter that has ended: a shell, `ssh` or a signal has.
pub(super) const NOT_FOUND: i32 = 127;
/// A session's line contains up to two whole calls.
const MAX_LINE: u64 = 3 * json::MAX_BYTES as u64;
/// A login without a terminal often lacks the folders that users install into.
const START: &str = concat!(
    r#"PATH="$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin:"#,
    "/opt/local/bin:/home/linuxbrew/.linuxbrew/bin:$HOME/.linuxbrew/bin:",
    r#"$HOME/.nix-profile/bin" TENTER_FROM_AFAR=$$ exec tenter "$@""#
);

/// Whether another machine has started this very process. It would not be told of a Ctrl-C there.
pub fn is_called_from_afar(env: &Env) -> bool {
    let pid = env.var("TENTER_FROM_AFAR").and_then(|pid| pid.parse().ok());
    pid.is_some_and(|pid| [std::process::id(), process::parent_id()].contains(&pid))
}

/// With both outputs piped. Without a terminal, `ssh` asks for no password.
pub(super) fn start(link: &Link, args: &[&str], stdin: Stdio) -> Result<Child, String> {
    let script = format!("echo {MARK}; echo {MARK} >&2; {START}");
    let mut command = command(link, &script, args, false);
    let started = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    started.map_err(|error| format!("cannot start {}: {error}", command.get_program().display()))
}

pub fn with_terminal(link: &Link, args: &[&str]) -> Command {
    command(link, START, args, true)
}

fn command(link: &Link, script: &str, args: &[&str], with_terminal: bool) -> Command {
    let words = chain(["sh", "-c", script, "sh"], args.iter().copied());
    if let Some((program, options)) = link.command.split_first() {
        // So docker, podman and kubectl give a terminal. The others leave this one in place.
        let is_exec = with_terminal && options.iter().any(|word| word == "exec");
        let options = options.iter().map(|word| if is_exec && word == "-i" { "-it" } else { word });
        let mut command = Command::new(program);
        command.args(options).args(words);
        return command;
    }
    let mut ssh = Command::new("ssh");
    ssh.args(if with_terminal { &["-t"][..] } else { &["-T", "-oBatchMode=yes"] });
    // What a host's entry adds to a login would replace the command, or clash with the user's own
    // connection.
    ssh.args(["-oRemoteCommand=none", "-oClearAllForwardings=yes", "-oPermitLocalCommand=no"]);
    ssh.args(["-oConnectTimeout=10", "-oServerAliveInterval=15", "--", &link.name]);
    // With `exec`, the login shell prints no goodbye.
    ssh.arg(format!("exec {}", words.map(text::shell_word).join(" ")));
    ssh
}

/// A login's last words may lack a line end.
pub(super) fn is_mark(line: &str) -> bool {
    line.trim_end().ends_with(MARK)
}

/// By the exit code, and by what was `said` on stderr.
pub(super) fn why_it_ended(code: Option<i32>, said: &[String]) -> String {
    let said = said.iter().filter(|line| !line.trim().is_empty() && !is_mark(line)).collect_vec();
    match said.iter().find(|line| line.starts_with("error:")).or(said.last()) {
        _ if code == Some(NOT_FOUND) => {
            "tenter is not on the PATH that remote commands get there".to_owned()
        }
        Some(complaint) => text::one_line(complaint, 200),
        None => "the connection was closed".to_owned(),
    }
}

pub fn lines_of(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        let mut reader = BufReader::new(pipe?);
        loop {
            let mut line = Vec::new();
            let read = reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line);
            read.ok().filter(|length| *length > 0)?;
            if sender.send(String::from_utf8_lossy(&line).into_owned()).is_err() {
                return Some(());
            }
        }
    });
    lines
}
