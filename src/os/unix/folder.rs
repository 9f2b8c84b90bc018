//! An open folder, below which no link is followed. What it creates is the owner's alone.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Mode, OFlags, mkdirat, openat, renameat};

const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);
const FILE: OFlags =
    OFlags::WRONLY.union(OFlags::CREATE).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);
const PRIVATE: Mode = Mode::RUSR.union(Mode::WUSR);

pub struct Folder(OwnedFd);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, FOLDER, Mode::empty())?))
    }

    /// The sub-folder, and whether it had to be made.
    pub fn enter(&self, name: &str) -> io::Result<(Self, bool)> {
        let open = || openat(&self.0, name, FOLDER, Mode::empty()).map(Self);
        if let Ok(folder) = open() {
            return Ok((folder, false));
        }
        let _ = mkdirat(&self.0, name, Mode::RWXU);
        Ok((open()?, true))
    }

    pub fn create_new(&self, name: &str) -> io::Result<File> {
        Ok(openat(&self.0, name, FILE | OFlags::EXCL, PRIVATE)?.into())
    }

    pub fn append(&self, name: &str) -> io::Result<File> {
        Ok(openat(&self.0, name, FILE | OFlags::APPEND | OFlags::NONBLOCK, PRIVATE)?.into())
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        Ok(renameat(&self.0, from, &self.0, to)?)
    }
}
