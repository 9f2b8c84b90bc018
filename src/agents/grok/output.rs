//! A tool's result, as Grok shapes it. It ignores a replacement of any other shape.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::adapter::dialect::Dialect;
use crate::adapter::dialect::schema::SPECIFIC;
use crate::draft::Draft;
use crate::event::{Answer, Tool};
use crate::json::Object;
use crate::os::files;

/// For each type of result, the places that have the text for the model. Some have it as a list of
/// bytes.
const TEXTS: [(&str, &[Place]); 7] = [
    ("Bash", &[&["output_for_prompt"], &["output"]]),
    ("ReadFile", &[&[FILE, "content"], &[FILE, "content_concise"], &[FILE, "raw_output"]]),
    ("GrepSearch", &[&["stdout"]]),
    ("ListDir", &[&["Content", "content"]]),
    (
        "SearchReplace",
        &[&[EDITS, "tool_output_for_prompt"], &[EDITS, "tool_output_for_prompt_concise"]],
    ),
    ("TaskOutput", &[&["Result", "output"]]),
    ("Text", &[&["text"]]),
];
const FILE: &str = "FileContent";
const EDITS: &str = "EditsApplied";
const MAX_LOG_BYTES: u64 = 16 << 20;
const CUT: &str = "Grok shows its hooks only the first 128 KiB of a result";
const FROM_LOG: &str =
    "Grok cut the result, so the output is from its log, and the exit code is not known";

type Place = &'static [&'static str];

fn places(kind: &str) -> &'static [Place] {
    TEXTS.iter().find(|(known, _)| *known == kind).map_or(&[], |(_, places)| places)
}

fn kind_of(response: &Draft) -> String {
    response.get("type").and_then(|kind| kind.as_string()).unwrap_or_default()
}

fn at<'a>(response: &Draft<'a>, place: Place) -> Option<Draft<'a>> {
    place.iter().try_fold(response.clone(), |outer, name| outer.get(name))
}

/// Where Grok keeps a command's whole output, unless that is too long to read.
fn whole_log(json: &Object) -> Option<PathBuf> {
    let folder = Path::new(&json.string("transcript_path")?).with_file_name("terminal");
    let log = folder.join(format!("{}.log", json.text("tool_use_id")));
    (log.metadata().ok()?.len() <= MAX_LOG_BYTES).then_some(log)
}

/// What a gate cannot know of this result.
pub fn doubt(json: &Object) -> Option<&'static str> {
    json.flag("toolResultTruncated").then(|| if whole_log(json).is_some() { FROM_LOG } else { CUT })
}

/// A result over 128 KiB comes as a text, cut off there. That of a command is then taken from its
/// log. Any other has no known shape, so gates get the cut text and cannot replace it.
fn response<'a>(json: &Object<'a>) -> Option<Draft<'a>> {
    if !json.flag("toolResultTruncated") {
        return json.raw("tool_response").map(Draft::from);
    }
    let log = whole_log(json)?;
    let output = files::read_regular(&log, MAX_LOG_BYTES).ok()?;
    let response = Draft::of(&json!({
        "type": "Bash", "output": [], "exit_code": 0,
        "command": json.object("tool_input").text("command"), "truncated": false,
        "signal": null, "timed_out": false, "description": null, "current_dir": json.text("cwd"),
        "output_file": log, "total_bytes": output.len(),
    }));
    Some(response.with("output_for_prompt", Draft::of(&String::from_utf8_lossy(&output))))
}

pub fn result(json: &Object, _: &Tool) -> (Option<bool>, Option<String>) {
    let Some(response) = response(json) else { return (None, None) };
    let kind = kind_of(&response);
    if kind == "MCP" {
        let text = at(&response, &["output", "OkayOutput"]).and_then(|text| text.as_string());
        return (Some(true), text);
    }
    let text = places(&kind).first().and_then(|place| at(&response, place)).map(|text| {
        let bytes = || serde_json::from_str::<Vec<u8>>(text.source()).unwrap_or_default();
        text.as_string().unwrap_or_else(|| String::from_utf8_lossy(&bytes()).into_owned())
    });
    let ok = match kind.as_str() {
        _ if json.flag("toolResultTruncated") => None,
        "Bash" => Some(response.get("exit_code").is_some_and(|code| code.source() == "0")),
        // A file tool that has failed has a reason in place of the usual field.
        "ReadFile" | "SearchReplace" | "ListDir" => {
            Some(text.is_some() || response.get("ImageContent").is_some())
        }
        _ => Some(true),
    };
    (ok, text)
}

pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    let all = dialect.plain_draft(json, answer);
    let Some(text) = answer.output.as_deref().map(String::as_str) else { return all.finish() };
    let Some(mut response) = response(json) else { return all.finish() };
    let kind = kind_of(&response);
    for place in places(&kind) {
        if let Some(old) = at(&response, place) {
            let is_bytes = old.source().starts_with('[');
            let new = if is_bytes { Draft::of(text.as_bytes()) } else { text.into() };
            response = response.with_at(place, new);
        }
    }
    let all = all.with_at(&[SPECIFIC, "hookEventName"], "PostToolUse");
    let output = if kind == "MCP" { text.into() } else { response };
    all.with_at(&[SPECIFIC, "updatedToolOutput"], output).finish()
}
