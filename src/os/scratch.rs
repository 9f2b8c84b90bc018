//! A short-lived file that scripts can open by name. On Linux it lives in memory, so a full or
//! read-only disk stops no gate and a crash leaves nothing behind.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

#[derive(Debug)]
pub struct Scratch {
    file: Option<File>,
    path: PathBuf,
    on_disk: Option<TempPath>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::in_memory().map_or_else(|| Self::named_like(Path::new("")), Ok)
    }

    /// For a script to write. Windows' shells write to no file that another program holds open.
    pub fn for_a_script() -> io::Result<Self> {
        let mut scratch = Self::new()?;
        scratch.file.take_if(|_| scratch.on_disk.is_some());
        Ok(scratch)
    }

    /// On disk, with `model`'s file name as its ending, for interpreters that go by the extension.
    pub fn named_like(model: &Path) -> io::Result<Self> {
        let ending = model.file_name().unwrap_or_default();
        let (file, path) =
            tempfile::Builder::new().prefix("tenter-").suffix(ending).tempfile()?.into_parts();
        Ok(Self { file: Some(file), path: path.to_path_buf(), on_disk: Some(path) })
    }

    #[cfg(target_os = "linux")]
    fn in_memory() -> Option<Self> {
        use std::os::fd::AsRawFd;
        use std::sync::OnceLock;

        // Not `getpid`: in a container, /proc may count processes differently.
        static OWN: OnceLock<Option<PathBuf>> = OnceLock::new();
        let own = OWN.get_or_init(|| {
            Some(Path::new("/proc").join(std::fs::read_link("/proc/self").ok()?).join("fd"))
        });
        let file =
            File::from(rustix::fs::memfd_create("tenter", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
        let path = own.as_ref()?.join(file.as_raw_fd().to_string());
        Some(Self { file: Some(file), path, on_disk: None })
    }

    #[cfg(not(target_os = "linux"))]
    fn in_memory() -> Option<Self> {
        None
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A reader with a position of its own.
    pub fn open(&self) -> io::Result<File> {
        File::open(&self.path)
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(self.file.as_ref().map_or_else(|| self.path.metadata(), File::metadata)?.len())
    }
}

impl Write for Scratch {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_ref().ok_or(io::ErrorKind::Unsupported)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
