use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::event::Time;
use crate::os::standard_folders::{HOME_VARIABLE, StandardFolders};
use crate::os::{self, files, paths};
use crate::problem::Problem;
use crate::stored;
use crate::text::short_duration;

pub const SELF_NAME: &str = "tenter";

/// What the off switch says after `tenter off --for`. Otherwise it is empty.
#[derive(Serialize, Deserialize)]
pub struct TimedOff {
    pub v: u32,
    pub until: Time,
}

/// This process's surroundings. An empty variable counts as unset.
#[derive(Debug, Clone)]
pub struct Env {
    folders: StandardFolders,
    config: Option<PathBuf>,
    state: Option<PathBuf>,
    home_is_missing: OnceLock<bool>,
    /// Set in a replay: scripts keep their state there, and no log is written.
    pub scratch: Option<PathBuf>,
}

#[expect(clippy::disallowed_methods, reason = "the one place that reads the environment")]
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn homeless() -> Problem {
    let hint = format!("set {HOME_VARIABLE}, or both XDG_CONFIG_HOME and XDG_STATE_HOME");
    Problem::new(format!("{HOME_VARIABLE} is not set"), hint)
}

impl Env {
    pub fn read() -> Self {
        let folders = StandardFolders::read(|name| {
            variable(name).is_some_and(|path| Path::new(&path).is_absolute())
        });
        let [config, state] =
            [&folders.config, &folders.state].map(|base| Some(base.as_ref()?.join(SELF_NAME)));
        Self { folders, config, state, home_is_missing: OnceLock::new(), scratch: None }
    }

    pub fn var_os(&self, name: &str) -> Option<OsString> {
        variable(name)
    }

    pub fn var(&self, name: &str) -> Option<String> {
        self.var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    pub fn home(&self) -> Result<&Path, Problem> {
        self.folders.home.as_deref().ok_or_else(homeless)
    }

    /// `$XDG_CONFIG_HOME`, or its default.
    pub fn config_home(&self) -> Result<&Path, Problem> {
        self.folders.xdg_config.as_deref().ok_or_else(homeless)
    }

    pub fn config_dir(&self) -> Result<&Path, Problem> {
        self.config.as_deref().ok_or_else(homeless)
    }

    /// A home that is not mounted must not be made anew: its empty state would pass for one in
    /// which no project is trusted, and every gate would be skipped.
    pub fn state_dir(&self) -> Result<&Path, Problem> {
        let state = self.state.as_deref().ok_or_else(homeless)?;
        let Some(home) = &self.folders.home else { return Ok(state) };
        if *self.home_is_missing.get_or_init(|| state.starts_with(home) && !home.exists()) {
            let cause = format!("{HOME_VARIABLE} ({}) does not exist", home.display());
            return Err(Problem::new(cause, "create or mount it"));
        }
        Ok(state)
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> Result<PathBuf> {
        match self.var_os(variable) {
            Some(folder) => Ok(std::path::absolute(folder)?),
            None => Ok(self.home()?.join(default)),
        }
    }

    pub fn cwd(&self) -> Result<PathBuf> {
        let cwd = std::env::current_dir().map_err(|error| {
            Problem::new(format!("the working folder is gone: {error}"), "`cd` to one that exists")
        })?;
        // Windows keeps it as it was typed: in any case, and with short names.
        Ok(if cfg!(windows) { files::resolve(&cwd) } else { cwd })
    }

    pub fn host(&self) -> String {
        os::host::name()
    }

    /// The socket of the tmux server that `$TMUX` names.
    pub fn tmux_socket(&self) -> Option<PathBuf> {
        self.var("TMUX")?.rsplitn(3, ',').last().map(PathBuf::from)
    }

    /// The file whose presence means `tenter off`.
    pub fn off_switch(&self) -> Result<PathBuf, Problem> {
        Ok(self.state_dir()?.join("off"))
    }

    /// When Tenter comes on again, while it is off.
    fn off_until(&self) -> Option<Time> {
        let path = self.off_switch().ok().filter(|path| path.exists())?;
        let until = stored::read(&path).map_or(Time::NEVER, |timed: TimedOff| timed.until);
        (Time::now() < until).then_some(until)
    }

    pub fn is_off(&self) -> bool {
        self.off_until().is_some()
    }

    /// Why no script runs, while Tenter is off.
    pub fn off_problem(&self) -> Option<Problem> {
        let left = self.off_until()?.time_left().map(short_duration);
        let length = left.map(|left| format!(" for another {left}")).unwrap_or_default();
        Some(Problem::new(format!("Tenter is off{length}, so no script runs"), "run `tenter on`"))
    }

    /// A relative folder on `PATH` does not count, since it would let a project bring its own
    /// programs.
    pub fn which(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        which::which_all_global(program).ok()?.find(|path| path.is_absolute())
    }

    /// This program, by the name it was called with. A link is not followed, since an upgrade
    /// keeps the link and may remove its target.
    pub fn binary(&self) -> Result<PathBuf> {
        let real = std::env::current_exe().context("cannot find the tenter binary")?;
        let identity = |path: &Path| files::identity_at(path).ok();
        let name = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let called =
            if name.components().count() > 1 { std::path::absolute(name).ok() } else { Some(name) };
        let called = called.and_then(|name| self.which(name)).map(|path| files::normalise(&path));
        // An upgrade under a running process leaves only the name.
        let is_it = |path: &PathBuf| identity(&real).is_none() || identity(path) == identity(&real);
        Ok(called.filter(is_it).unwrap_or(real))
    }

    /// `PATH`, with this program's folder last, so that it hides nothing of the user's.
    pub fn path_with_self(&self) -> OsString {
        let mut path = self.var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        let called =
            std::env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
        let named = called.filter(|path| path.file_name() == Some(OsStr::new(SELF_NAME)));
        let binary = named.or_else(|| std::env::current_exe().ok());
        let Some(folder) = binary.as_deref().and_then(Path::parent) else { return path };
        // npm's launcher is a batch file, and a batch file that starts another never gets control
        // back.
        let is_batch =
            |it: PathBuf| it.extension().is_none_or(|it| !it.eq_ignore_ascii_case("exe"));
        if cfg!(windows) && self.which(SELF_NAME).is_some_and(is_batch) {
            return [folder.as_os_str(), &path].join(OsStr::new(";"));
        }
        if !std::env::split_paths(&path).any(|known| known == folder) {
            path.push(if cfg!(windows) { ";" } else { ":" });
            path.push(folder);
        }
        path
    }

    /// A path as seen from the working folder, where that is shorter.
    pub fn relative(&self, path: &Path) -> String {
        let cwd = self.cwd().ok().filter(|cwd| cwd.parent().is_some());
        let rest = cwd.and_then(|cwd| path.strip_prefix(cwd).ok());
        let near = rest.map(paths::text).filter(|rest| !rest.is_empty());
        crate::text::one_line(&near.unwrap_or_else(|| self.pretty(path)), 4096)
    }

    /// The last part of a folder's path, or `~`.
    pub fn folder_name(&self, path: &Path) -> String {
        let pretty = self.pretty(path);
        pretty.rsplit('/').find(|name| !name.is_empty()).unwrap_or(&pretty).to_owned()
    }

    /// A path as people write it, with `~` for the home folder.
    pub fn pretty(&self, path: &Path) -> String {
        let home = self.home().ok().filter(|home| home.parent().is_some());
        match home.and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Some(rest) => format!("~/{}", paths::text(rest)),
            None => paths::text(path),
        }
    }
}
