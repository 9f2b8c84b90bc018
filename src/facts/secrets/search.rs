//! Finds a project's secret files, at any depth. What was found is kept for each project, so that a
//! later search reads only the folders that have changed.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::files::{KEYS, READ_AT_HOME, is_among, is_secret_name};
use crate::facts::made;
use crate::os::{files, paths};
use crate::stored;
use crate::text;

const MAX_FOLDERS: usize = 100_000;
const MAX_FILES: usize = 1000;
/// For folders that must be read. The next search goes on from there.
const PATIENCE: Duration = Duration::from_secs(1);
/// A second change within one tick of the file system's clock leaves the same time.
const TICK: Duration = Duration::from_millis(50);
const MAX_PROJECTS: usize = 200;

#[derive(Debug, Default)]
pub struct Found {
    /// Those that have values to be read.
    pub files: Vec<PathBuf>,
    /// The projects that were not searched to the end.
    pub unfinished: Vec<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Known {
    v: u32,
    folders: BTreeMap<String, Folder>,
}

/// Its stamp, its folders and its secret files.
type Folder = (Option<u64>, Vec<String>, Vec<String>);

/// `state` is the state folder, and whether a search may leave something there.
pub fn search(projects: &[&Path], home: Option<&Path>, state: Option<(&Path, bool)>) -> Found {
    let mut found = Found::default();
    for (place, root) in projects.iter().enumerate().filter(|(_, root)| root.is_absolute()) {
        if home.is_some_and(|home| home.starts_with(root)) || root.parent().is_none() {
            // The home folder is no project, so only its own files count.
            found.files.extend(files_in(root));
        } else if !projects[..place].contains(root) {
            search_project(root, state, &mut found);
        }
    }
    let at_home =
        home.into_iter().flat_map(|home| READ_AT_HOME.split(' ').map(|name| home.join(name)));
    found.files.extend(at_home.filter(|file| file.is_file()));
    found.files.sort();
    found.files.dedup();
    found
}

fn search_project(root: &Path, state: Option<(&Path, bool)>, found: &mut Found) {
    let store = state
        .map(|(state, _)| state.join("secret-files").join(text::digest(&paths::key(root), 16)));
    let bytes = store.as_ref().and_then(|store| fs::read(store).ok()).unwrap_or_default();
    let mut before: Known = stored::parse(&bytes).unwrap_or_default();
    let mut now = Known { v: stored::VERSION, ..Known::default() };
    let (mut waiting, began) = (VecDeque::from([String::new()]), Instant::now());
    let (mut has_changed, mut is_cut) = (false, false);
    while let Some(name) = waiting.pop_front() {
        let path = root.join(&name);
        let stamp = settled_stamp(&path);
        let folder = match before
            .folders
            .remove(&name)
            .filter(|known| stamp.is_some() && known.0 == stamp)
        {
            _ if now.folders.len() == MAX_FOLDERS => None,
            None if began.elapsed() < PATIENCE => {
                has_changed = true;
                Some(read(&path, stamp))
            }
            known => known,
        };
        let Some(folder) = folder else {
            is_cut = true;
            continue;
        };
        waiting.extend(folder.1.iter().map(|inner| format!("{name}{inner}/")));
        found.files.extend(folder.2.iter().map(|file| path.join(file)));
        now.folders.insert(name, folder);
    }
    is_cut |= found.files.len() > MAX_FILES;
    found.files.truncate(MAX_FILES);
    found.unfinished.extend(is_cut.then(|| root.to_owned()));
    let may_write = state.is_some_and(|(_, may_write)| may_write);
    if let Some(store) = store.filter(|_| has_changed && may_write && stored::check(&bytes).is_ok())
    {
        // It only saves time, so it may be lost or torn, and needs no flush.
        let _ = files::create_private(&store)
            .map(|file| serde_json::to_writer(std::io::BufWriter::new(file), &now));
        if let Some(all) = store.parent().filter(|_| bytes.is_empty()) {
            files::keep_newest(all, MAX_PROJECTS);
        }
    }
}

/// Differs once an entry of the folder was added, renamed or removed.
pub fn stamp(folder: &Path) -> Option<u64> {
    Some(text::fingerprint(&files::stamp(folder, &folder.metadata().ok()?)))
}

/// The same, but `None` while such a change could go unseen.
fn settled_stamp(folder: &Path) -> Option<u64> {
    let metadata = folder.metadata().ok()?;
    let is_settled = metadata.modified().is_ok_and(|time| time + TICK < SystemTime::now());
    is_settled.then(|| text::fingerprint(&files::stamp(folder, &metadata)))
}

/// Those right in `folder`.
pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    read(folder, None).2.into_iter().take(MAX_FILES).map(|name| folder.join(name))
}

fn read(path: &Path, stamp: Option<u64>) -> Folder {
    let (mut folders, mut secret, mut is_made) = (Vec::new(), Vec::new(), false);
    for entry in files::entries(path) {
        let Ok(name) = entry.file_name().into_string() else { continue };
        if made::is_marker(&name) {
            is_made = true;
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_a_tools = made::is_made_folder(&name) || made::is_version_control(&name);
            folders.extend((!is_a_tools).then_some(name));
        } else if is_secret_name(&name.to_lowercase()) && !is_among(KEYS, &name) {
            secret.push(name);
        }
    }
    // Nothing below a cache or a venv is the user's own.
    folders.retain(|_| !is_made);
    (stamp, folders, secret)
}
