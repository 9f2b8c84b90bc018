//! A folder of events, with a file for each day, that keeps to the bounds of the history.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::config::HistorySettings;
use crate::event::Time;
use crate::facts::secrets::Hidden;
use crate::os::files;

/// A file contains at most this part of `max_size`, so little goes at a time.
const PARTS: u64 = 8;

/// Adds `line` to `DATE.jsonl`. A full one becomes `DATE-N.jsonl`.
pub fn append(folder: &Path, line: &Hidden<String>, bounds: HistorySettings) -> io::Result<()> {
    let (now, _lock) = (Time::now(), files::lock(&folder.join(".lock"))?);
    let path = folder.join(&now.to_string()[.."YYYY-MM-DD".len()]).with_extension("jsonl");
    if !bounds.is_off() {
        if path.metadata().is_ok_and(|file| file.len() > bounds.max_size.0 / PARTS) {
            fs::rename(&path, format!("{}-{}.jsonl", path.with_extension("").display(), now.0))?;
        }
        files::append_private(&path)?.write_all(format!("{}\n", line.trim_end()).as_bytes())?;
    }
    let mut total = 0;
    for (written, path) in
        files::newest_first(folder).into_iter().filter(|(_, path)| is_a_days(path))
    {
        total += path.metadata()?.len();
        if total > bounds.max_size.0 || written.elapsed().unwrap_or_default() >= bounds.keep {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// The folder may contain other files of the user's.
fn is_a_days(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl"));
    name.is_some_and(|name| {
        name.len() >= 10 && name.bytes().all(|c| c.is_ascii_digit() || c == b'-')
    })
}
