use std::cell::OnceCell;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;

use super::command::{self, Shell};
use super::{Entry, alarm};
use crate::config::Env;
use crate::os::{child, files, paths};
use crate::problem::Problem;
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The first `1.2.3` in a text.
    pub fn find_in(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let mut parts = word.split('.').map(|part| part.parse().ok());
            Some(Self(parts.next()??, parts.next()??, parts.next()??))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Runs the program, so it must not be one that a project names.
pub(super) fn ask_version(program: &Path) -> Option<child::Printed> {
    let mut command = Command::new(program);
    child::output(command.arg("--version").stdin(Stdio::null()), Duration::from_secs(30))
}

/// How to start an agent with the hooks attached.
#[derive(Debug, Default)]
pub struct Launch {
    /// All arguments, the user's included.
    pub args: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    /// What the user must still do.
    pub note: Option<String>,
}

pub trait Setup: Sync {
    /// Tenter's part of each file that connects the agent. None if it reads no hooks from such a
    /// site.
    fn entries(&self, site: &Site) -> Result<Vec<Entry>>;
}

/// One agent, and where it is to be connected.
pub struct Site<'a> {
    pub env: &'a Env,
    pub name: &'static str,
    pub program: &'static str,
    pub title: &'static str,
    pub setup: &'static dyn Setup,
    /// What the entries call.
    pub binary: &'a Path,
    /// Set for the project's own files; otherwise the user's are meant.
    pub project: Option<&'a Path>,
    pub installed: OnceCell<Option<Version>>,
}

impl Site<'_> {
    /// Asks the installed agent, once.
    pub fn version(&self) -> Option<Version> {
        *self
            .installed
            .get_or_init(|| Version::find_in(&ask_version(&self.env.which(self.program)?)?.stdout))
    }

    /// Whether its entries are there, and call a program that exists.
    pub fn is_working(&self) -> bool {
        matches!(self.connected_to(), Ok(Some(binary)) if self.env.which(&binary).is_some())
    }

    /// A problem for each of these `variables` that is switched on.
    pub fn switched_off_by(&self, variables: &[&str]) -> Vec<Problem> {
        let is_on = |value: String| value == "1" || value.eq_ignore_ascii_case("true");
        let set = variables.iter().filter(|name| self.env.var(name).is_some_and(is_on));
        let cause = |name| format!("{name} keeps {} from loading Tenter's entry", self.title);
        set.map(|name| Problem::new(cause(name), "unset it")).collect()
    }

    /// The command of a shell entry, for an agent that runs it with `windows_shell` on Windows.
    pub fn shell_command(&self, windows_shell: Shell, extra: &[&str]) -> String {
        let words = [&["hook", self.name], extra].concat().join(" ");
        windows_shell.or_posix().command(&paths::text(self.binary), &words)
    }

    /// The binary in a [`Self::shell_command`], whichever it is.
    pub fn binary_in(&self, command: &str) -> Option<PathBuf> {
        command::binary_in(command, self.name)
    }

    /// Whether a command of Tenter's is the [`alarm`], and so calls no hook.
    pub fn is_alarm(&self, command: &str) -> bool {
        alarm::binary_in(command, self.name).is_some()
    }

    /// A file for `tenter run`, in the state folder, named after its content.
    pub fn launch_file(&self, name: &str, content: &str) -> Result<PathBuf> {
        const KEPT: usize = 50;
        let all = self.env.state_dir()?.join("launch");
        let path =
            all.join(format!("{}-{}", self.name, text::digest(content.as_bytes(), 12))).join(name);
        files::write_private(&path, content.as_bytes())?;
        files::keep_newest(&all, KEPT);
        Ok(path)
    }
}
