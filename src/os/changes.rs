//! Tells which of some results rest on files that have changed. Unlike a watcher's thread, it knows
//! of every change that was made before it is asked. Only Linux offers that.

use std::path::Path;

/// Each result has a key. A method that gives `None` cannot tell of that path's changes.
#[derive(Default)]
pub struct Changes {
    #[cfg(target_os = "linux")]
    inner: Option<linux::Watches>,
}

impl Changes {
    /// Follows the name `path`, and each name above it.
    pub fn follow_name(&mut self, key: &str, path: &Path) -> Option<()> {
        let names: Vec<&Path> = path.ancestors().collect();
        // From the top, so that no folder can appear unseen.
        names.into_iter().rev().skip(1).try_for_each(|it| self.add(key, it.parent()?, Some(it)))
    }

    /// The same, and the folder's entries. Those that it `enters` are followed in turn.
    pub fn follow(&mut self, key: &str, path: &Path, enters: fn(&Path) -> bool) -> Option<()> {
        self.follow_name(key, path)?;
        let mut folders = vec![path.to_owned()];
        while let Some(folder) = folders.pop() {
            self.add(key, &folder, None)?;
            for entry in super::files::entries(&folder) {
                let kind = entry.file_type().ok().filter(|kind| !kind.is_symlink())?;
                folders.extend(Some(entry.path()).filter(|path| kind.is_dir() && enters(path)));
            }
        }
        Some(())
    }
}

#[cfg(not(target_os = "linux"))]
#[expect(clippy::unused_self, reason = "it has nothing to follow with")]
impl Changes {
    fn add(&mut self, _: &str, _: &Path, _: Option<&Path>) -> Option<()> {
        None
    }

    pub fn take(&mut self) -> Option<Vec<String>> {
        None
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{HashMap, HashSet};
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    const EVENTS: WatchFlags = WatchFlags::CREATE
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE)
        .union(WatchFlags::MODIFY)
        .union(WatchFlags::ATTRIB)
        .union(WatchFlags::ONLYDIR)
        .union(WatchFlags::DONT_FOLLOW);

    pub struct Watches {
        queue: OwnedFd,
        /// By a folder's watch and a name in it. The empty name stands for all.
        keys: HashMap<(i32, Vec<u8>), HashSet<String>>,
    }

    impl super::Changes {
        pub(super) fn add(&mut self, key: &str, folder: &Path, entry: Option<&Path>) -> Option<()> {
            if self.inner.is_none() {
                let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
                self.inner = Some(Watches { queue, keys: HashMap::new() });
            }
            let Watches { queue, keys } = self.inner.as_mut()?;
            let watch = match inotify::add_watch(queue, folder, EVENTS) {
                // The folder above tells when it comes.
                Err(Errno::NOENT | Errno::NOTDIR) if !folder.is_symlink() => return Some(()),
                watch => watch.ok()?,
            };
            let name = entry.and_then(Path::file_name).unwrap_or_default().as_bytes().to_vec();
            keys.entry((watch, name)).or_default().insert(key.to_owned());
            Some(())
        }

        /// The keys that have changed since the last call. `None` if any may have.
        pub fn take(&mut self) -> Option<Vec<String>> {
            let Watches { queue, keys } = self.inner.as_mut()?;
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(&*queue, &mut buffer);
            let (mut changed, mut is_whole) = (Vec::new(), true);
            loop {
                let event = match reader.next() {
                    Ok(event) => event,
                    Err(error) => return (is_whole && error == Errno::AGAIN).then_some(changed),
                };
                is_whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                for name in [event.file_name().unwrap_or_default().to_bytes(), b""] {
                    changed.extend(keys.remove(&(event.wd(), name.to_vec())).into_iter().flatten());
                }
            }
        }
    }
}
