use std::ffi::{OsStr, OsString};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::files;
use crate::problem::Problem;

pub const SELF_NAME: &str = "tenter";

/// This process's surroundings. An empty variable counts as unset.
#[derive(Debug, Clone)]
pub struct Env {
    home: Option<PathBuf>,
    config_home: Option<PathBuf>,
    config: Option<PathBuf>,
    state: Option<PathBuf>,
    home_is_missing: OnceLock<bool>,
}

#[expect(clippy::disallowed_methods, reason = "the one place that reads the environment")]
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn homeless() -> Problem {
    Problem::new("HOME is not set", "set HOME, or both XDG_CONFIG_HOME and XDG_STATE_HOME")
}

impl Env {
    pub fn read() -> Self {
        let folder = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = folder("HOME");
        let base = |name, default| folder(name).or_else(|| home.as_ref().map(|home| home.join(default)));
        let config_home = base("XDG_CONFIG_HOME", ".config");
        let state = base("XDG_STATE_HOME", ".local/state").map(|base| base.join(SELF_NAME));
        Self {
            config: config_home.as_ref().map(|base| base.join(SELF_NAME)),
            config_home,
            state,
            home,
            home_is_missing: OnceLock::new(),
        }
    }

    pub fn var_os(&self, name: &str) -> Option<OsString> {
        variable(name)
    }

    pub fn var(&self, name: &str) -> Option<String> {
        self.var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    pub fn home(&self) -> Result<&Path, Problem> {
        self.home.as_deref().ok_or_else(homeless)
    }

    /// `$XDG_CONFIG_HOME`, or its default.
    pub fn config_home(&self) -> Result<&Path, Problem> {
        self.config_home.as_deref().ok_or_else(homeless)
    }

    pub fn config_dir(&self) -> Result<&Path, Problem> {
        self.config.as_deref().ok_or_else(homeless)
    }

    /// A home that is not mounted must not be made anew: its empty state would pass for one in
    /// which no project is trusted, and every gate would be skipped.
    pub fn state_dir(&self) -> Result<&Path, Problem> {
        let state = self.state.as_deref().ok_or_else(homeless)?;
        match &self.home {
            Some(home) if *self.home_is_missing.get_or_init(|| state.starts_with(home) && !home.exists()) => {
                Err(Problem::new(format!("HOME ({}) does not exist", home.display()), "create or mount it"))
            }
            _ => Ok(state),
        }
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> Result<PathBuf> {
        match self.var_os(variable) {
            Some(folder) => Ok(std::path::absolute(folder)?),
            None => Ok(self.home()?.join(default)),
        }
    }

    pub fn cwd(&self) -> Result<PathBuf> {
        std::env::current_dir().map_err(|error| {
            Problem::new(format!("the working folder is gone: {error}"), "`cd` to one that exists").into()
        })
    }

    pub fn host(&self) -> String {
        rustix::system::uname().nodename().to_string_lossy().into_owned()
    }

    /// The socket of the tmux server that `$TMUX` names.
    pub fn tmux_socket(&self) -> Option<PathBuf> {
        self.var("TMUX")?.rsplitn(3, ',').last().map(PathBuf::from)
    }

    /// The file whose presence means `tenter off`.
    pub fn off_switch(&self) -> Result<PathBuf, Problem> {
        Ok(self.state_dir()?.join("off"))
    }

    pub fn is_off(&self) -> bool {
        self.off_switch().is_ok_and(|path| path.exists())
    }

    pub fn which(&self, program: impl AsRef<Path>) -> Option<PathBuf> {
        let program = program.as_ref();
        let runs = |path: &PathBuf| {
            path.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
        };
        if program.components().count() > 1 {
            return Some(program.to_owned()).filter(runs);
        }
        let path = self.var_os("PATH")?;
        std::env::split_paths(&path)
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(program))
            .find(runs)
    }

    /// This program, by the name it was called with. A link is not followed, since an upgrade
    /// keeps the link and may remove its target.
    pub fn binary(&self) -> Result<PathBuf> {
        let real = std::env::current_exe().context("cannot find the tenter binary")?;
        let identity = |path: &Path| path.metadata().ok().map(|meta| (meta.dev(), meta.ino()));
        let called = std::env::args_os().next().and_then(|name| self.which(name));
        let called =
            called.and_then(|path| std::path::absolute(path).ok()).map(|path| files::normalise(&path));
        // An upgrade under a running process leaves only the name.
        Ok(called
            .filter(|path| identity(&real).is_none() || identity(path) == identity(&real))
            .unwrap_or(real))
    }

    /// `PATH`, with this program's folder last, so that it hides nothing of the user's.
    pub fn path_with_self(&self) -> OsString {
        let mut path = self.var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        let called = std::env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
        let named = called.filter(|path| path.file_name() == Some(OsStr::new(SELF_NAME)));
        let binary = named.or_else(|| std::env::current_exe().ok());
        if let Some(folder) = binary.as_deref().and_then(Path::parent)
            && !std::env::split_paths(&path).any(|known| known == folder)
        {
            path.push(":");
            path.push(folder);
        }
        path
    }

    /// A path as people write it, with `~` for the home folder.
    pub fn pretty(&self, path: &Path) -> String {
        match self
            .home
            .as_deref()
            .filter(|home| home.parent().is_some())
            .and_then(|home| path.strip_prefix(home).ok())
        {
            Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Some(rest) => format!("~/{}", rest.display()),
            None => path.display().to_string(),
        }
    }
}
