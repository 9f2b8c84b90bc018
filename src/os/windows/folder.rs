//! A folder, below which no link is followed.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use super::files;

pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        // A junction is no folder to this test either.
        if !fs::symlink_metadata(path)?.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self(path.to_owned()))
    }

    pub fn enter(&self, name: &str) -> io::Result<(Self, bool)> {
        let path = self.0.join(name);
        if let Ok(folder) = Self::open(&path) {
            return Ok((folder, false));
        }
        let _ = files::private_dir(&path);
        Ok((Self::open(&path)?, true))
    }

    pub fn create_new(&self, name: &str) -> io::Result<File> {
        File::create_new(self.0.join(name))
    }

    pub fn append(&self, name: &str) -> io::Result<File> {
        files::following_no_link(files::for_owner(OpenOptions::new().append(true).create(true)))
            .open(self.0.join(name))
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.0.join(from), self.0.join(to))
    }
}
