//! The log of script runs. It is a convenience: a log that cannot be written stops nothing.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::arguments::Arguments;
use super::output::OutputLine;
use crate::config::Env;
use crate::event::Time;
use crate::facts::secrets::Secrets;
use crate::hooks::tree::Layout;
use crate::hooks::tree::script::Script;
use crate::os::files;
use crate::os::folder::Folder;
use crate::text;

/// A larger log becomes `NAME.1`, in place of the one before.
const MAX_BYTES: u64 = 4 << 20;
/// How many sessions' logs a project keeps.
const MAX_SESSIONS: usize = 50;

/// The folders and the name of a log, below `.tenter` or the state folder.
fn place(session: Option<&str>) -> ([String; 2], &'static str) {
    match session {
        Some(session) => {
            (["sessions".to_owned(), text::safe_name(session).into_owned()], "hooks.log")
        }
        None => (["hooks".to_owned(), "logs".to_owned()], "hook.log"),
    }
}

/// The logs below `base`, newest first: one session's, or all.
pub fn find(base: &Path, session: Option<&str>) -> Vec<PathBuf> {
    let ([outer, inner], name) = place(session);
    let sessions = session.is_none().then(|| files::newest_first(&base.join("sessions")));
    let logs = sessions.into_iter().flatten().map(|(_, folder)| folder.join("hooks.log"));
    logs.chain([base.join(outer).join(inner).join(name)])
        .filter(|path| path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()))
        .collect()
}

#[derive(Debug)]
pub struct Log {
    file: Option<File>,
    /// The tree that it is for.
    owner: (Layout, PathBuf),
    secrets: Arc<Secrets>,
}

impl Log {
    /// A project's log is in the project, or in the state folder if it cannot safely be there.
    pub fn open(env: &Env, script: &Script, arguments: &Arguments) -> Self {
        let (owner, session) =
            ((script.layout, script.workdir.clone()), arguments.session.as_deref());
        let secrets = arguments.secrets.clone();
        if env.scratch.is_some() {
            return Self { file: None, owner, secrets };
        }
        let in_project = script
            .layout
            .folder()
            .and_then(|folder| open_below(&script.workdir.join(folder), session, true).ok());
        let file = in_project.or_else(|| {
            let state = env.state_dir().ok()?;
            files::private_dir(state).ok()?;
            open_below(&state.join("."), session, false).ok()
        });
        Self { file, owner, secrets }
    }

    pub fn serves(&self, script: &Script) -> bool {
        self.owner.0 == script.layout && self.owner.1 == script.workdir
    }

    /// One write, so that lines of different processes never mix.
    pub fn write(&self, who: &str, lines: &[OutputLine]) {
        let Some(mut file) = self.file.as_ref().filter(|_| !lines.is_empty()) else { return };
        let (now, mut text) = (Time::now().to_string(), String::new());
        // Together, since a private key takes many lines.
        for lines in lines.chunk_by(|one, other| one.0 == other.0) {
            let each = lines.iter().map(|(_, line)| String::from_utf8_lossy(line));
            let joined = each.map(|line| line.trim_end_matches(['\n', '\r']).to_owned()).join("\n");
            for line in self.secrets.hide(&joined).split('\n') {
                let _ = writeln!(text, "{now} {who} {}: {}", lines[0].0, text::printable(line));
            }
        }
        let _ = file.write_all(text.as_bytes());
    }
}

/// Follows no link, so that a project cannot point its log at a file elsewhere.
fn open_below(base: &Path, session: Option<&str>, in_project: bool) -> io::Result<File> {
    let ([outer_name, inner_name], name) = place(session);
    let (outer, _) = Folder::open(base)?.enter(&outer_name)?;
    let (inner, is_new) = outer.enter(&inner_name)?;
    if is_new && in_project {
        let ignored = if session.is_some() { &outer } else { &inner };
        if let Ok(mut ignore) = ignored.create_new(".gitignore") {
            ignore.write_all(b"*\n")?;
        }
        if session.is_some() {
            prune(&base.join(&outer_name));
        }
    }
    let open = || inner.append(name);
    let file = open()?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("the log is not a regular file"));
    }
    // Under the lock, a second look shows whether another process has just rotated it.
    if metadata.len() > MAX_BYTES
        && files::try_lock(&file).is_ok()
        && open()?.metadata()?.len() > MAX_BYTES
    {
        inner.rename(name, &format!("{name}.1"))?;
        return open();
    }
    Ok(file)
}

/// Removes only logs: SCORPIOX CODE keeps files of its own in these folders.
fn prune(sessions: &Path) {
    let mut folders = files::newest_first(sessions);
    folders.retain(|(_, folder)| !folder.is_symlink());
    folders.sort_by_cached_key(|(made, folder)| {
        std::cmp::Reverse(
            folder
                .join("hooks.log")
                .symlink_metadata()
                .and_then(|log| log.modified())
                .unwrap_or(*made),
        )
    });
    for (_, folder) in folders.into_iter().skip(MAX_SESSIONS) {
        let _ = fs::remove_file(folder.join("hooks.log"));
        let _ = fs::remove_file(folder.join("hooks.log.1"));
        let _ = fs::remove_dir(folder);
    }
}
