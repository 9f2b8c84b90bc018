//! `kimi -p`, which since 2.11 exits without waiting for its `Stop` hooks.

use std::ffi::OsString;
use std::path::Path;

use serde_json::json;

use super::wire::{self, Wires};
use crate::adapter::{EarlyExit, Memory, Message};
use crate::os::process::{self, Process};

/// In a `Stop` that Tenter has made: whether the session can be resumed.
pub const CAN_RESUME: &str = "tenter_can_resume";

/// Those that a resumed session takes again. Each has a value.
const KEPT_OPTIONS: [&str; 5] = ["-m", "--model", "--output-format", "--skills-dir", "--add-dir"];

pub const EARLY_EXIT: EarlyExit = EarlyExit {
    applies: |args| {
        let mut words = args.iter().filter_map(|word| word.to_str());
        words.any(|word| word.starts_with("-p") || word.starts_with("--prompt"))
    },
    ends,
    resume,
};

fn holds(file: &Path, text: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|it| it.contains(text))
}

/// Kimi overwrites its arguments, so they do not tell.
pub fn is_in_editor(wires: &Wires) -> bool {
    holds(&wires.folder.with_file_name("state.json"), r#""clientKind":"acp""#)
}

/// This rules out its other modes: the UI, an editor and the web.
pub fn is_printing(message: &Message, wires: &Wires) -> bool {
    let session = message.json.text("session_id");
    let lock =
        wire::home(message).unwrap_or_default().join(format!("locks/sessions/{session}.lock"));
    let mut callers = Process::of(process::parent_id()).into_iter().flat_map(Process::lineage);
    let kimi = callers.find(|caller| !caller.is_shell(&caller.args()));
    message.json.text("client_type") == "kimi_code_cli"
        && kimi.is_some_and(|kimi| !kimi.reads_keys())
        && !is_in_editor(wires)
        && !holds(&lock, "Kimi Code Web")
}

fn ends((session, cwd): (&str, &str), memory: &Memory, can_resume: bool) -> Vec<String> {
    let stop = |(agent, reply): (String, String)| {
        let stop = json!({"hook_event_name": "Stop", "session_id": session, "cwd": cwd,
            "agent_id": agent, "response_text": reply, CAN_RESUME: can_resume});
        stop.to_string()
    };
    let ends = Wires::known(&mut memory.clone()).map(|wires| wires.unreported_ends());
    ends.into_iter().flatten().map(stop).collect()
}

fn resume(args: &[OsString], session: &str) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), args.iter().cloned());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        match text.split_once('=') {
            Some((name, _)) if KEPT_OPTIONS.contains(&name) => kept.push(word),
            None if KEPT_OPTIONS.contains(&&*text) => {
                kept.extend([word].into_iter().chain(words.next()));
            }
            _ => {}
        }
    }
    kept.extend(["--session", session, "-p", "--stdin"].map(OsString::from));
    kept
}
