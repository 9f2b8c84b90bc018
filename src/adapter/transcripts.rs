//! An agent's own session files, a line of JSON for each step.

use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use super::Origin;
use crate::config::Env;
use crate::json::Object;
use crate::os::files;

#[derive(Clone, Copy)]
pub struct Transcripts {
    /// They are the `.jsonl` files anywhere below these.
    pub folders: fn(&Env) -> Vec<PathBuf>,
    /// The calls in one line, or why it cannot be read. It keeps the cursor up to date.
    pub read: fn(&Object, &mut Cursor) -> Result<Vec<WrittenCall>, &'static str>,
}

/// What `find` makes of the last line that it has a use for, near the end of a file. It gets the
/// last line first.
pub fn last_of<T>(file: &Path, mut find: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    let tail = files::read_tail(file, 1 << 20).ok()?;
    String::from_utf8_lossy(&tail).lines().rev().find_map(|line| find(&Object::salvage(line).0))
}

/// What a file's lines have told so far.
#[derive(Debug, Default)]
pub struct Cursor {
    pub origin: Origin,
    /// The last call was a script, which may make calls of its own.
    pub is_in_a_script: bool,
}

/// A call under the name and with the arguments that a hook would have got.
#[derive(Debug)]
pub struct WrittenCall {
    pub id: Option<String>,
    pub name: String,
    pub input: Box<RawValue>,
    /// Seen from the session's folder.
    pub folder: String,
    /// Its command's language, if that is not for a POSIX shell.
    pub language: Option<&'static str>,
}

impl WrittenCall {
    pub fn new(id: Option<String>, name: String, input: Box<RawValue>) -> Self {
        Self { id, name, input, folder: String::new(), language: None }
    }
}
