//! The spelling of paths. Windows has many for one file. Tenter's own is `C:/folder/file`, which
//! scripts of every kind can take apart as they do elsewhere.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// As scripts get it.
pub fn text(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// The same for all spellings of a real path, to name things after.
pub fn key(path: &Path) -> Cow<'_, [u8]> {
    if cfg!(windows) {
        text(path).to_lowercase().into_bytes().into()
    } else {
        path.as_os_str().as_encoded_bytes().into()
    }
}

/// A path as an agent or its shell has written it. Git's shell writes `C:\` as `/c/`.
pub fn read(text: &str) -> Cow<'_, Path> {
    match Some(text).filter(|_| cfg!(windows)).and_then(with_drive) {
        Some(path) => PathBuf::from(path).into(),
        None => Path::new(text).into(),
    }
}

fn with_drive(text: &str) -> Option<String> {
    let path = text.strip_prefix("/cygdrive").unwrap_or(text).strip_prefix('/')?;
    let (drive, rest) = path.split_once('/').unwrap_or((path, ""));
    matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic())
        .then(|| format!("{drive}:/{rest}"))
}

/// Resolves `.` and `..` without asking the file system.
#[cfg(unix)]
pub fn normalise(path: &Path) -> PathBuf {
    use std::path::Component;
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(clean.pop()),
            Component::CurDir => {}
            other => clean.push(other),
        }
    }
    clean
}

/// Resolves `.` and `..` without asking the file system, and drops what Windows ignores in a name:
/// `.env.` and `.env::$DATA` both open `.env`.
#[cfg(windows)]
pub fn normalise(path: &Path) -> PathBuf {
    use std::path::{Component, Prefix};
    let (mut root, mut names) = (String::new(), Vec::new());
    for component in path.components() {
        match component {
            Component::Prefix(prefix) => {
                root = match prefix.kind() {
                    Prefix::Disk(drive) | Prefix::VerbatimDisk(drive) => {
                        format!("{}:", char::from(drive))
                    }
                    Prefix::UNC(host, share) | Prefix::VerbatimUNC(host, share) => {
                        format!("//{}/{}", host.display(), share.display())
                    }
                    Prefix::DeviceNS(drive) if drive.as_encoded_bytes().ends_with(b":") => {
                        drive.to_string_lossy().to_uppercase()
                    }
                    _ => text(prefix.as_os_str().as_ref()),
                }
            }
            Component::RootDir => root.push('/'),
            Component::CurDir => {}
            Component::ParentDir => drop(names.pop()),
            Component::Normal(name) => {
                let name = name.to_string_lossy();
                let file = name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
                names.push(if file.is_empty() { &name } else { file }.to_owned());
            }
        }
    }
    (root + &names.join("/")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_is_one_letter_at_the_root() {
        let table = [
            ("/c/a b", Some("c:/a b")),
            ("/cygdrive/D", Some("D:/")),
            ("/cc/a", None),
            ("c/a", None),
        ];
        for (text, expected) in table {
            assert_eq!(with_drive(text).as_deref(), expected);
        }
    }
}
