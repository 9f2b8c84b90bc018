//! File operations that are safe against a crash and against other processes.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

pub use super::paths::normalise;
pub use super::system::files::{
    clock, create_new, even_if_read_only, how_to_make_private, identity, identity_at,
    is_in_the_cloud, is_on_an_overlay, make_link, mode, number, owner, path_of, private_dir,
    real_path, rename_if_free, replace, set_mode, set_owner, stamp, swap, try_lock,
    try_lock_shared,
};
use super::system::files::{copy_access, following_no_link, for_owner, never_waiting};
use super::wait;

/// Tells a file from all others, under whatever name: its disk, and its number there.
pub type Identity = (u64, u64);
/// Differs once a file has been touched in any way: its number, size and mode, and the seconds and
/// nanoseconds of its change time, which no checkout or archive sets back.
pub type Stamp = (u64, u64, u32, i64, i64);

/// A lock's owner that was stopped with Ctrl-Z must not stall everyone else for good.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Turns "no such file" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if is_missing(&error) => Ok(None),
        other => other.map(Some),
    }
}

/// Removes a file, unless it is gone already.
pub fn remove(path: &Path) -> io::Result<()> {
    if_present(fs::remove_file(path)).map(drop)
}

/// Opens a file of the state folder, creating it and the folders above it as needed.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match for_owner(options.create(true)).open(path) {
        Err(error) if is_missing(&error) => {
            private_dir(path.parent().unwrap_or(path))?;
            options.open(path)
        }
        other => other,
    }
}

pub fn append_private(path: &Path) -> io::Result<File> {
    open_private(path, OpenOptions::new().append(true))
}

/// Opens such a file, and empties it.
pub fn create_private(path: &Path) -> io::Result<File> {
    open_private(path, OpenOptions::new().write(true).truncate(true))
}

/// Reads up to `limit` bytes of a regular file. A pipe or a device would hang the reader.
pub fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    Ok(read_part(path, |_| 0, limit)?.0)
}

pub fn read_tail(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    Ok(read_part(path, |length| length.saturating_sub(limit), limit)?.0)
}

pub fn open_regular(path: &Path) -> io::Result<(File, fs::Metadata)> {
    let file = never_waiting(OpenOptions::new().read(true)).open(path)?;
    let metadata = file.metadata()?;
    metadata
        .is_file()
        .then_some((file, metadata))
        .ok_or_else(|| io::Error::other("not a regular file"))
}

/// `start` gets the file's length.
pub fn read_part(
    path: &Path,
    start: impl Fn(u64) -> u64,
    limit: u64,
) -> io::Result<(Vec<u8>, fs::Metadata)> {
    let (mut file, metadata) = open_regular(path)?;
    let start = start(metadata.len());
    if start > 0 {
        file.seek(SeekFrom::Start(start))?;
    }
    let length = metadata.len().saturating_sub(start).min(limit);
    let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or(0));
    file.take(length).read_to_end(&mut bytes)?;
    Ok((bytes, metadata))
}

/// Takes the lock at `path`, which lasts until the file is dropped or its process dies.
pub fn lock(path: &Path) -> io::Result<File> {
    loop {
        let file = open_private(path, following_no_link(OpenOptions::new().write(true)))?;
        if !lock_within(&file, LOCK_TIMEOUT)? {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "another process keeps it locked"));
        }
        // The owner before may have moved or removed the file, which then locks nothing.
        if if_present(identity_at(path))? == Some(identity(&file)?) {
            return Ok(file);
        }
    }
}

/// Returns false if another process has had the file's lock for all of `timeout`.
pub fn lock_within(file: &File, timeout: Duration) -> io::Result<bool> {
    let attempt = || match try_lock(file) {
        Err(TryLockError::WouldBlock) => None,
        result => Some(result.map_err(io::Error::from)),
    };
    Ok(wait::until(timeout, Duration::from_millis(8), attempt).transpose()?.is_some())
}

/// The file at `path`, to be locked. Nothing is ever written to it.
pub fn lock_file(path: &Path) -> io::Result<File> {
    open_private(path, OpenOptions::new().read(true).write(true))
}

/// Whether `path` still names the open `file`.
pub fn is_at(file: &File, path: &Path) -> bool {
    identity_at(path).is_ok_and(|named| identity(file).is_ok_and(|own| own == named))
}

/// Takes the lock of a full log, so that one process alone moves it away from `path`. False if
/// another has it, or has just done so.
pub fn claim(file: &File, path: &Path) -> bool {
    try_lock(file).is_ok() && is_at(file, path)
}

/// Like [`write_atomic`], and creates the folders above the file for the owner alone.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    private_dir(path.parent().unwrap_or(path))
        .and_then(|()| write_atomic(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The file that `path` names once its links are followed, whether or not that file exists.
pub fn link_target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.parent().unwrap_or(Path::new("/")).join(target);
    }
    path
}

/// Replaces a file's content in one step. Its mode, its owner and links to it stay.
pub fn write_atomic(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = link_target(path);
    // One name for the draft, so that the next write takes over what a crash has left.
    let mut name = OsString::from(".tenter-");
    name.push(path.file_name().unwrap_or_default());
    name.push(".new");
    let draft_path = path.with_file_name(name);
    let mut draft = lock(&draft_path)?;
    let mut write = || {
        draft.set_len(0)?;
        draft.write_all(content)?;
        if let Some(old) = if_present(fs::metadata(&path))? {
            copy_access((&path, &old), (&draft_path, &draft))?;
        }
        draft.sync_all()?;
        replace(&draft_path, &path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft_path)))
}

/// The real path, as far as it exists, followed by the part that does not.
pub fn resolve(path: &Path) -> PathBuf {
    let below = |known| Some(real_path(known).ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(below).map_or_else(|| path.to_owned(), |real| normalise(&real))
}

/// The path that `path` was before it went through JSON, which allows only UTF-8.
pub fn respell(path: &Path) -> PathBuf {
    const STAND_INS: [char; 2] = ['\u{fffd}', '?'];
    if !path.to_string_lossy().contains(STAND_INS) || path.exists() {
        return path.to_owned();
    }
    let plain = |name: &OsStr| name.to_string_lossy().replace(STAND_INS, "");
    path.iter().fold(PathBuf::new(), |folder, name| {
        let names = entries(&folder).map(|entry| entry.file_name());
        let alike: Vec<OsString> =
            names.filter(|real| real.to_str().is_none() && plain(real) == plain(name)).collect();
        match alike.as_slice() {
            [real] if !folder.join(name).exists() => folder.join(real),
            _ => folder.join(name),
        }
    })
}

/// The entries of a folder, as far as it can be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).map(|entry| entry.path())
}

/// The entries of a folder, newest first, without those whose name starts with a dot.
pub fn newest_first(folder: &Path) -> Vec<(SystemTime, PathBuf)> {
    let visible =
        entries(folder).filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut dated: Vec<_> = visible
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    dated.sort_by(|a, b| b.cmp(a));
    dated
}

/// Removes all but the newest `count` of those, as far as it can.
pub fn keep_newest(folder: &Path, count: usize) {
    for (_, old) in newest_first(folder).into_iter().skip(count) {
        let _ = fs::remove_file(&old).or_else(|_| fs::remove_dir_all(&old));
    }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Whether the file was written less than `age` ago.
pub fn is_younger_than(path: &Path, age: Duration) -> bool {
    modified(path).and_then(|time| time.elapsed().ok()).is_some_and(|own| own < age)
}

/// The bytes that can still be written to the disk of `folder`.
pub fn free_space(folder: &Path) -> Option<u64> {
    Some(fs4::statvfs(folder).ok().filter(|disk| disk.total_space() > 0)?.available_space())
}

/// Nanoseconds since 1970, by the clock that stamps files.
pub type Nanos = i64;
pub const SECOND: Nanos = 1_000_000_000;

pub fn nanos(time: io::Result<SystemTime>) -> Nanos {
    let age = time.ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    age.and_then(|age| age.as_nanos().try_into().ok()).unwrap_or(0)
}
