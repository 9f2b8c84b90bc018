//! Codex tells its hooks neither which shell the model has chosen for a line, nor the exit code.
//! Both are only in the transcript.

use std::path::Path;
use std::time::Duration;

use memchr::memmem;

use crate::connect::Version;
use crate::json::Object;
use crate::os::{files, wait};

/// Room for the other calls of the same reply, and for their results.
const TAIL_BYTES: u64 = 256 << 10;
/// Room for a command's end, which contains its output.
const LONG_TAIL_BYTES: u64 = 4 << 20;
const WRITTEN_WITHIN: Duration = Duration::from_secs(1);

/// That of the Codex which began the session.
pub fn version(json: &Object) -> Option<Version> {
    let start = files::read_regular(json.string("transcript_path")?.as_ref(), 4096).ok()?;
    Version::find_in(String::from_utf8_lossy(&start).split_once(r#""cli_version":"#)?.1)
}

/// That of the shell call which has just ended. Codex does not wait for it to be written before it
/// runs the hooks.
pub fn exit_code(json: &Object) -> Option<i64> {
    let (path, id) = (json.string("transcript_path")?, json.string("tool_use_id")?);
    let is_end = |line: &[u8]| memmem::find(line, br#""type":"item_completed""#).is_some();
    let code_in = |line: &[u8]| {
        let line = String::from_utf8_lossy(line);
        let item = Object::salvage(&line).0.object("payload").object("item");
        (item.text("id") == id).then(|| item.get("exit_code"))
    };
    let look = || {
        let mut tells_of_ends = false;
        for bytes in [TAIL_BYTES, LONG_TAIL_BYTES] {
            let Ok(tail) = files::read_tail(path.as_ref(), bytes) else { break };
            let mut ends =
                tail.rsplit(|byte| *byte == b'\n').filter(|line| is_end(line)).peekable();
            tells_of_ends = ends.peek().is_some();
            if let Some(code) =
                ends.filter(|line| memmem::find(line, id.as_bytes()).is_some()).find_map(code_in)
            {
                return Some(code);
            }
        }
        // An older Codex writes none, and there is nothing to wait for.
        (!tells_of_ends).then_some(None)
    };
    wait::until(WRITTEN_WITHIN, Duration::from_millis(20), look)?
}

/// The language of a shell call's line, if it is for no POSIX shell. A session that keeps no
/// transcript gives no answer.
pub fn foreign_shell(json: &Object) -> Option<&'static str> {
    let path = json.string("transcript_path")?;
    // The transcript escapes the line once more than the message does.
    let bytes = TAIL_BYTES + 2 * json.raw("tool_input")?.get().len() as u64;
    let tail = files::read_tail(path.as_ref(), bytes).ok()?;
    let tail = String::from_utf8_lossy(&tail);
    let (id, line) = (json.string("tool_use_id"), json.object("tool_input").text("command"));
    let mut calls = tail.lines().rev().filter(|entry| entry.contains(r#"_call","#));
    calls.find_map(|entry| {
        let call = Object::salvage(entry).0.object("payload");
        match call.text("name").as_str() {
            "exec_command" => {
                let arguments = call.text("arguments");
                let arguments = Object::salvage(&arguments).0;
                let is_this = if id.is_some() {
                    call.string("call_id") == id
                } else {
                    arguments.text("cmd") == line
                };
                is_this.then(|| language(&arguments.text("shell")))
            }
            // The calls that a script makes are not written down, so its text has to do.
            "exec" => Some(chosen_in_script(&call.text("input"))),
            _ => None,
        }
    })?
}

/// For a name that it does not know, Codex takes `sh`.
pub fn language(shell: &str) -> Option<&'static str> {
    match Path::new(shell).file_stem()?.to_str()? {
        "pwsh" | "powershell" => Some("PowerShell"),
        "cmd" => Some("for cmd.exe"),
        _ => None,
    }
}

fn chosen_in_script(script: &str) -> Option<&'static str> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    script.match_indices("shell").find_map(|(at, key)| {
        let after = script.split_at(at + key.len()).1;
        let value = after.trim_start_matches(QUOTES).trim_start().strip_prefix(':')?.trim_start();
        language(value.strip_prefix(QUOTES)?.split(QUOTES).next()?)
    })
}
