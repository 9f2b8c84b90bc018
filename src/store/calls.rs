//! The whole calls that a session's requests and blocks are about. One can be many megabytes, so
//! each is a file beside the record. Its secrets are hidden and its long texts cut, so while it
//! waits it may have a second file with its real text.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Record, Row, Store};
use crate::event::{Request, Tool};
use crate::facts::secrets::Secrets;
use crate::json::{self, Object};
use crate::os::files;
use crate::stored;

/// Of one text in a call, once that no longer waits.
const MAX_TEXT: usize = 256 << 10;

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

    fn whole_call_path(&self, record: &str, id: &str) -> PathBuf {
        self.calls_folder(record).join(Request::call_id(id)).with_extension("whole")
    }

    /// Also removes the calls that `record` no longer names. The caller has the record's lock.
    pub fn keep_call(
        &self,
        record: &Record,
        id: &str,
        (tool, cwd): (&Tool, &str),
        secrets: &Secrets,
    ) -> io::Result<()> {
        let (folder, session) = (self.calls_folder(&record.id), &record.session);
        let requests: Vec<_> = session.requests().map(|request| request.call_id.as_str()).collect();
        let blocked: Vec<_> = session.blocked_calls().map(|blocked| blocked.id.as_str()).collect();
        for (_, path) in files::newest_first(&folder) {
            let is_whole = |id: &&str| path == self.whole_call_path(&record.id, id);
            if !requests.iter().chain(&blocked).any(|id| path.ends_with(id))
                && !requests.iter().any(is_whole)
            {
                files::remove(&path)?;
            }
        }
        let cwd = Some(cwd).filter(|cwd| *cwd != record.cwd);
        let call = StoredCall { v: stored::VERSION, tool: Placed { tool, cwd } };
        let mut writer = secrets.writer().cutting(MAX_TEXT, usize::MAX);
        serde_json::to_writer(&mut writer, &call)?;
        let (is_cut, hidden) = (writer.is_cut, writer.finish());
        files::create_private(&folder.join(id))?.write_all(&hidden)?;
        if (hidden.has_marks || is_cut) && requests.contains(&id) {
            let mut out =
                BufWriter::new(files::create_private(&self.whole_call_path(&record.id, id))?);
            serde_json::to_writer(&mut out, &call)?;
            out.flush()?;
        }
        Ok(())
    }

    pub(super) fn drop_whole_call(&self, record: &str, id: &str) -> io::Result<()> {
        files::remove(&self.whole_call_path(record, id))
    }

    /// Has them look at the record now.
    pub fn wake_waiters(&self, record: &str) {
        // They also look by themselves, a moment later.
        let _ = fs::write(self.calls_folder(record).join(".wake"), ".");
    }

    /// With its secrets hidden. `id` is that of a request or of a blocked call.
    pub fn call(&self, record: &str, id: &str) -> Option<Arc<Value>> {
        read(&self.calls_folder(record).join(Request::call_id(id)))
    }

    /// `request` with its whole call. Who is to approve it must see the real text.
    pub fn with_call(&self, record: &str, request: Request) -> Request {
        match (read(&self.whole_call_path(record, &request.id)), self.call(record, &request.id)) {
            (None, tool) => Request { tool, ..request },
            (tool, tool_hidden) => Request { tool, tool_hidden, ..request },
        }
    }

    /// The record's row, with its request's whole call.
    pub fn whole_row(&self, record: &Record) -> Row {
        let row = record.row();
        Row { request: row.request.map(|request| self.with_call(&record.id, request)), ..row }
    }
}

/// As a tree, dense arguments would take fifty times their size, so they become the text of their
/// JSON.
fn read(path: &Path) -> Option<Arc<Value>> {
    let bytes = files::read_regular(path, u64::MAX).ok()?;
    if bytes.len() <= json::MAX_ITEMS {
        return Some(stored::parse::<StoredCall<_>>(&bytes).ok()?.tool);
    }
    let tool = stored::parse::<StoredCall<Box<RawValue>>>(&bytes).ok()?.tool;
    let value = |name: &str, raw: &RawValue| match name {
        "input" if json::is_dense(raw) => Some(json!({"json": raw.get()})),
        _ => serde_json::from_str(raw.get()).ok(),
    };
    let fields = Object::of(&tool);
    let fields =
        fields.fields().iter().filter_map(|(name, raw)| Some((name.clone(), value(name, raw)?)));
    Some(Arc::new(fields.collect()))
}
