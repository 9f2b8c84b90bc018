//! Access lists, links and locks. A file has no mode here, so it is given one: any file may be run.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS,
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandle, GetFileInformationByHandleEx,
    LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx,
};
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::access::{self, Access};
use super::{as_buffer, check};
use crate::os::files::{Identity, Stamp};
use crate::os::{paths, wait};

/// How long a virus scanner, an indexer or a reader may keep a file from being replaced.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub fn private_dir(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    path.parent().filter(|parent| *parent != Path::new("")).map_or(Ok(()), private_dir)?;
    access::create_private_folder(path)
        .or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// A file has its folder's access list. It is opened to read too, since one that only appends
/// cannot be locked.
pub fn for_owner(options: &mut OpenOptions) -> &mut OpenOptions {
    options.read(true)
}

/// No pipe can stand in a file's place.
pub fn never_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub fn following_no_link(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
}

pub fn how_to_make_private(folder: &Path, _: &str) -> Option<String> {
    let is_open = Access::of(folder).and_then(Access::admits_all).ok()?;
    is_open.then(|| {
        format!(r#"icacls "{}" /inheritance:r /grant:r "%USERNAME%:(OI)(CI)F""#, folder.display())
    })
}

pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    lock_beyond_the_end(file, LOCKFILE_EXCLUSIVE_LOCK)
}

pub fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    lock_beyond_the_end(file, 0)
}

/// A lock keeps everyone else from the bytes that it covers, so it covers one that no file has.
fn lock_beyond_the_end(file: &File, kind: u32) -> Result<(), TryLockError> {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = 1 << 30;
    // SAFETY: the handle is open, and the call does not outlast `place`.
    let locked = unsafe {
        LockFileEx(file.as_raw_handle(), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &raw mut place)
    };
    match check(locked) {
        Err(error) if is(&error, ERROR_LOCK_VIOLATION) => Err(TryLockError::WouldBlock),
        result => result.map_err(TryLockError::Error),
    }
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

fn open_to_ask(path: &Path, flags: u32) -> io::Result<File> {
    OpenOptions::new()
        .access_mode(FILE_READ_ATTRIBUTES)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags)
        .open(path)
}

pub fn identity(file: &File) -> io::Result<Identity> {
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and `about` is the struct that the call fills.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut about) })?;
    let number = u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow);
    Ok((about.dwVolumeSerialNumber.into(), number))
}

pub fn identity_at(path: &Path) -> io::Result<Identity> {
    identity(&open_to_ask(path, 0)?)
}

/// Only an open file tells its real number.
pub fn number(file: &Metadata) -> u64 {
    file.creation_time()
}

pub fn stamp(path: &Path, file: &Metadata) -> Stamp {
    const TICKS: i64 = 10_000_000;
    const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
    let ask = || {
        let flags = if file.is_symlink() { FILE_FLAG_OPEN_REPARSE_POINT } else { 0 };
        let (open, mut times) = (open_to_ask(path, flags).ok()?, FILE_BASIC_INFO::default());
        let (buffer, size) = as_buffer(&mut times);
        // SAFETY: the handle is open, and `times` is the struct of this class.
        let asked = unsafe {
            GetFileInformationByHandleEx(open.as_raw_handle(), FileBasicInfo, buffer, size)
        };
        check(asked).ok()?;
        Some((identity(&open).ok()?.1, times.ChangeTime))
    };
    // FAT has no change time.
    let (number, changed) = ask().unwrap_or_default();
    let changed = if changed == 0 { file.last_write_time().cast_signed() } else { changed };
    (number, file.len(), mode(file), changed / TICKS - SECONDS_BEFORE_1970, changed % TICKS * 100)
}

pub fn mode(file: &Metadata) -> u32 {
    if file.permissions().readonly() && !file.is_dir() { 0o555 } else { 0o755 }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    if permissions.readonly() == (mode & 0o200 == 0) {
        return Ok(());
    }
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// Runs what removes or replaces the file, which Windows refuses while that is read-only.
pub fn even_if_read_only(path: &Path, remove: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|file| file.is_file() && file.permissions().readonly()) {
        return remove();
    }
    set_mode(path, 0o755)?;
    remove().inspect_err(|_| drop(set_mode(path, 0o555)))
}

/// Gives the draft the access list of the file that it is to replace, where the disk has such
/// lists.
pub fn copy_access((old, _): (&Path, &Metadata), (draft, _): (&Path, &File)) -> io::Result<()> {
    Access::of(old).map_or(Ok(()), |access| access.give_to(draft))
}

/// The mode is left out: a file that is read-only could not be removed everywhere.
pub fn create_new(path: &Path, _: u32) -> io::Result<File> {
    File::create_new(path)
}

pub fn make_link(target: &[u8], path: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(path_of(target), path)
}

/// The path that git spells with these bytes, which here are UTF-8.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::new(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())))
}

pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(|real| paths::normalise(&real))
}

pub fn replace(new: &Path, old: &Path) -> io::Result<()> {
    let is_busy = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied || is(error, ERROR_SHARING_VIOLATION)
    };
    let attempt =
        || Some(fs::rename(new, old)).filter(|result| !result.as_ref().is_err_and(is_busy));
    wait::until(BUSY_TIMEOUT, Duration::from_millis(50), attempt)
        .unwrap_or_else(|| fs::rename(new, old))
}

/// Two files cannot swap names here.
pub use replace as swap;

pub fn rename_if_free(from: &Path, to: &Path) -> io::Result<()> {
    if to.symlink_metadata().is_ok() {
        Err(io::ErrorKind::AlreadyExists.into())
    } else {
        replace(from, to)
    }
}

pub fn is_on_an_overlay(_: &Path) -> bool {
    false
}

/// A file takes its access from its folder.
pub fn owner(_: &Metadata) -> Option<(u32, u32)> {
    None
}

pub fn set_owner(_: &Path, _: (u32, u32)) {}

/// Whether reading it would download it.
pub fn is_in_the_cloud(file: &Metadata) -> bool {
    file.file_attributes() & (FILE_ATTRIBUTE_OFFLINE | FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS) != 0
}

/// The time that a file gets if it is written now. An open file's own time may not be up to date
/// here.
pub fn clock(_: &File) -> io::Result<SystemTime> {
    Ok(SystemTime::now())
}
