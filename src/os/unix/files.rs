//! Modes, links and locks.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, lchown};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{CWD, OFlags, RenameFlags, renameat_with};

use crate::os::files::{Identity, Stamp};

/// Creates a folder and its parents for the owner alone.
pub fn private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn for_owner(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

pub fn never_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(OFlags::NONBLOCK.bits().cast_signed())
}

pub fn following_no_link(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(OFlags::NOFOLLOW.bits().cast_signed())
}

/// If other users can open the folder: the command that stops that, for the folder's `name`.
pub fn how_to_make_private(folder: &Path, name: &str) -> Option<String> {
    (folder.metadata().ok()?.mode() & 0o077 != 0).then(|| format!("chmod 700 {name}"))
}

#[expect(clippy::disallowed_methods, reason = "here its lock is advisory")]
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

#[expect(clippy::disallowed_methods, reason = "here its lock is advisory")]
pub fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    file.try_lock_shared()
}

pub fn identity(file: &File) -> io::Result<Identity> {
    file.metadata().map(|file| (file.dev(), file.ino()))
}

pub fn identity_at(path: &Path) -> io::Result<Identity> {
    path.metadata().map(|file| (file.dev(), file.ino()))
}

/// It stays when the file is moved.
pub fn number(file: &Metadata) -> u64 {
    file.ino()
}

/// `file` is what was found at the path.
pub fn stamp(_: &Path, file: &Metadata) -> Stamp {
    (file.ino(), file.len(), file.mode(), file.ctime(), file.ctime_nsec())
}

/// The permission bits.
pub fn mode(file: &Metadata) -> u32 {
    file.mode()
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

/// Gives `draft` the owner and the mode of the file that it is to replace.
pub fn copy_access((_, old): (&Path, &Metadata), (_, draft): (&Path, &File)) -> io::Result<()> {
    // Only root may give a file away, and only root needs to.
    let _ = std::os::unix::fs::fchown(draft, Some(old.uid()), Some(old.gid()));
    draft.set_permissions(old.permissions())
}

pub fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)
}

pub fn make_link(target: &[u8], path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(path_of(target), path)
}

/// The path that git spells with these bytes.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes))
}

pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Puts `new` in the place of `old` in one step.
pub fn replace(new: &Path, old: &Path) -> io::Result<()> {
    fs::rename(new, old)
}

/// Gives each of two files the other's name in one step. Where that fails, `new` replaces `old`.
pub fn swap(new: &Path, old: &Path) -> io::Result<()> {
    renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE).or_else(|_| replace(new, old))
}

/// Fails if there is a file of the new name.
pub fn rename_if_free(from: &Path, to: &Path) -> io::Result<()> {
    // Some disks, such as those on a network, do not know the flag.
    renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).or_else(|_| {
        match to.symlink_metadata() {
            Ok(_) => Err(io::ErrorKind::AlreadyExists.into()),
            Err(_) => replace(from, to),
        }
    })
}

/// Here a file's own mode does not keep it from being removed or replaced.
pub fn even_if_read_only(_: &Path, remove: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    remove()
}

/// Whether it is in a container's layers, where a file of the image is born anew at its first
/// write.
pub fn is_on_an_overlay(path: &Path) -> bool {
    const OVERLAYFS: i128 = 0x794c_7630;
    cfg!(target_os = "linux")
        && rustix::fs::statfs(path).is_ok_and(|disk| i128::from(disk.f_type) == OVERLAYFS)
}

/// Its user and group.
pub fn owner(file: &Metadata) -> Option<(u32, u32)> {
    Some((file.uid(), file.gid()))
}

/// As far as this process may: only root can give a file away.
pub fn set_owner(path: &Path, (user, group): (u32, u32)) {
    let _ = lchown(path, Some(user), Some(group)).or_else(|_| lchown(path, None, Some(group)));
}

/// Whether reading it would download it.
#[cfg(target_os = "macos")]
pub fn is_in_the_cloud(file: &Metadata) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(file) & SF_DATALESS != 0
}

#[cfg(not(target_os = "macos"))]
pub fn is_in_the_cloud(_: &Metadata) -> bool {
    false
}

/// The time that a file gets if it is written now, which can lag behind the system's. It adds an
/// empty line to `file` to find out. Linux gives a finer stamp to a file whose last one was looked
/// at.
pub fn clock(mut file: &File) -> io::Result<SystemTime> {
    file.metadata()?;
    file.write_all(b"\n")?;
    file.metadata()?.modified()
}
