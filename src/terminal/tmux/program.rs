//! Finds tmux for a process whose `PATH` lacks it, as that of an editor or a desktop launcher often
//! does.

use std::path::{Path, PathBuf};

use crate::config::Env;
use crate::os::files;

/// Where package managers put it.
const USUAL: [&str; 7] = [
    "/opt/homebrew/bin/tmux",
    "/usr/local/bin/tmux",
    "/opt/local/bin/tmux",
    "/home/linuxbrew/.linuxbrew/bin/tmux",
    "/run/current-system/sw/bin/tmux",
    "/snap/bin/tmux",
    "/usr/bin/tmux",
];

pub struct Program {
    on_path: Option<PathBuf>,
    note: Option<PathBuf>,
}

fn note_file(env: &Env) -> Option<PathBuf> {
    Some(env.state_dir().ok()?.join("daemon/tmux"))
}

impl Program {
    pub fn new(env: &Env) -> Self {
        Self { on_path: env.which("tmux"), note: note_file(env) }
    }

    /// That on `PATH`, else the one that a process inside tmux has noted, else one in a usual
    /// place.
    pub fn path(&self) -> Option<PathBuf> {
        let noted = || Some(PathBuf::from(std::fs::read_to_string(self.note.as_ref()?).ok()?));
        let usual =
            || USUAL.into_iter().map(Path::new).find(|path| path.is_file()).map(Path::to_owned);
        self.on_path.clone().or_else(|| noted().filter(|path| path.is_file())).or_else(usual)
    }

    /// Inside tmux, notes where that is. It costs one system call once there is a note.
    pub fn note(env: &Env) {
        if let Some(note) =
            env.var_os("TMUX").and_then(|_| note_file(env)).filter(|note| !note.exists())
            && let Some(program) = env.which("tmux")
        {
            // Without it, the usual places remain.
            let _ = files::write_private(&note, program.to_string_lossy().as_bytes());
        }
    }

    /// So that no note outlasts a daemon, and with it an upgrade of tmux.
    pub fn forget(env: &Env) {
        let _ = note_file(env).map(std::fs::remove_file);
    }
}
