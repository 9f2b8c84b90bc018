//! The whole calls that a session's requests and blocks are about. One can be many megabytes, so each
//! is a file beside the record.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Record, Row, Store};
use crate::event::{Request, Tool};
use crate::os::files;
use crate::stored;

#[derive(Serialize, Deserialize)]
struct StoredCall<T> {
    v: u32,
    tool: T,
}

#[derive(Serialize)]
struct Placed<'a> {
    #[serde(flatten)]
    tool: &'a Tool,
    /// Where the call is made, if that is not where the session started.
    #[serde(skip_serializing_if = "Option::is_none")]
    cwd: Option<&'a str>,
}

impl Store {
    /// Those who wait on one of its requests watch it.
    pub fn calls_folder(&self, record: &str) -> PathBuf {
        self.root().join("calls").join(record)
    }

    /// Also removes the calls that `record` no longer names. The caller has the record's lock.
    pub fn keep_call(&self, record: &Record, id: &str, tool: &Tool, cwd: &str) -> io::Result<()> {
        let (folder, session) = (self.calls_folder(&record.id), &record.session);
        let requests = session.requests().map(|request| &request.call_id);
        let named: Vec<_> = requests.chain(session.blocked_calls().map(|blocked| &blocked.id)).collect();
        for (_, path) in files::newest_first(&folder) {
            if !named.iter().any(|id| path.ends_with(id)) {
                files::if_present(fs::remove_file(path))?;
            }
        }
        let file = files::open_private(&folder.join(id), OpenOptions::new().write(true).truncate(true))?;
        let (mut out, tool) =
            (BufWriter::new(file), Placed { tool, cwd: Some(cwd).filter(|cwd| *cwd != record.cwd) });
        serde_json::to_writer(&mut out, &StoredCall { v: stored::VERSION, tool })?;
        out.flush()
    }

    /// Has them look at the record now.
    pub fn wake_waiters(&self, record: &str) {
        // They also look by themselves, a moment later.
        let _ = fs::write(self.calls_folder(record).join(".wake"), ".");
    }

    /// `id` is that of a request or of a blocked call.
    pub fn call(&self, record: &str, id: &str) -> Option<Arc<Value>> {
        let bytes = fs::read(self.calls_folder(record).join(Request::call_id(id))).ok()?;
        stored::parse::<StoredCall<_>>(&bytes).ok().map(|call| call.tool)
    }

    /// The record's row, with its request's whole call.
    pub fn whole_row(&self, record: &Record) -> Row {
        let mut row = record.row();
        if let Some(request) = &mut row.request {
            request.tool = self.call(&record.id, &request.id);
        }
        row
    }
}
